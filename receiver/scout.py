"""Which modes to try on a stretch of signal, and how many can be afforded."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning.excision import excised
from pfdemod.core.survey.guess import LIKELY, Guess, guesses, is_near
from pfdemod.core.survey.novelty import SLICE, Novelty
from pfdemod.protocols.framings.registry import candidates
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.settings import BAUD_TOLERANCE, ReceiverSettings

POSSIBLE = 0.004  # a chance
# A jittery clock or a faint burst shows no line, so the commonest modes are tried on anything new in audio.
COMMONEST = Guess(0.01, "afsk", 1200), Guess(0.01, "fsk", 9600)
TROUBLED = 0.25  # of a chance that was judged under a tone or clicks
HEAD_START = 0.5  # of a mode that has worked
MOST_AT_ONCE = 5
# Trials that come to nothing are rationed, or speech would cost as much as many signals.
MOST_SAVED, KEPT_FOR_THE_LIKELY, EARNED = 24.0, 10.0, 0.1
PRICE_IN_IQ = 5  # of FSK and AFSK, where sequence detection labours over a wrong guess
BARRED = 30  # stretches
ROUTINE = 16  # stretches, after which it looks although nothing is new


class Scout:
    def __init__(self, settings: ReceiverSettings, rate: float) -> None:
        self._settings, self._rate = settings, rate
        self._transmitters = settings.modes  # of a satellite; if there are any, nothing else is tried
        self._novelty, self._price = Novelty(), 1 if settings.channels == 1 else PRICE_IN_IQ
        self._new: list[Floats] = []
        self._saved, self._spared = MOST_SAVED, 0
        self._stretches = 0
        self.saw_trouble = False  # in the last look
        self._barred: deque[tuple[Guess, int]] = deque(maxlen=32)  # and until which stretch
        self._tried: deque[Guess] = deque(maxlen=2 * MOST_AT_ONCE)
        self._worked: list[Guess] = []

    def look(self, samples: NDArray[Any], unexplained: NDArray[np.bool_], insist: bool) -> list[Guess]:
        """The likeliest first. `unexplained` has an item for each of `Novelty`'s slices."""
        self._stretches += 1
        self._saved = min(self._saved + EARNED * self._price, MOST_SAVED)
        self._new, self._spared = self._novelty.unknown(samples, unexplained), self._spared + 1
        if not (insist or self._new or (self._spared >= ROUTINE and unexplained.all())):
            return []
        self._spared = 0
        if not unexplained.all():  # zeros in their place would cost time, and make false lines
            samples = samples[: len(unexplained) * SLICE].reshape(-1, SLICE)[unexplained].ravel()
        found = [guess for guess in self._guesses(samples) if guess.chance > POSSIBLE]
        found += self._blind_guesses() if self._new else []
        return sorted(
            filter(self._is_allowed, found),
            key=lambda each: (each.chance + self.has_worked(each) * HEAD_START, each),
            reverse=True,
        )

    def affordable(self, found: list[Guess]) -> Iterator[tuple[Guess, Mode]]:
        """Each is paid for as it is taken. The less likely it is, the more of the reserve it must leave."""
        for guess in found[:MOST_AT_ONCE]:
            doubt = 0 if self.has_worked(guess) else max(1 - guess.chance / LIKELY, 0)
            price = 1 if guess.modulation == "bpsk" else self._price
            if self._saved >= doubt * KEPT_FOR_THE_LIKELY + price:
                self._saved -= price
                yield guess, self._mode(guess)
                self._tried.append(guess)

    def has_recurred(self, guess: Guess) -> bool:
        """Whether it was tried before. False lines seldom come twice."""
        return any(is_mode(guess, each.modulation, each.baud) for each in self._tried)

    def dismiss(self) -> None:
        """What was new in the last look needs no further trial."""
        self._novelty.learn(self._new)

    def reward(self, mode: Mode) -> None:
        self._saved = min(self._saved + MOST_AT_ONCE * self._price, MOST_SAVED)
        guess = Guess(LIKELY, mode.modulation, mode.baud)
        self._worked = [guess, *(each for each in self._worked if each != guess)][:MOST_AT_ONCE]

    def rebuke(self, mode: Mode) -> None:
        """It heard only a known signal, or its harmonic. Each time it is barred for twice as long."""
        self._worked = [each for each in self._worked if not is_mode(each, mode.modulation, mode.baud)]
        earlier = sum(is_mode(each, mode.modulation, mode.baud) for each, _ in self._barred)
        self._barred.append((Guess(0, mode.modulation, mode.baud), self._stretches + BARRED * 2**earlier))

    def has_worked(self, guess: Guess) -> bool:
        return any(is_mode(guess, each.modulation, each.baud) for each in self._worked)

    def _guesses(self, samples: NDArray[Any]) -> list[Guess]:
        """Tones and clicks hide a signal's lines and make false ones. But they may be the signal's own."""
        found = guesses(samples, self._rate)
        rest = excised(samples)
        self.saw_trouble = rest is not None
        if rest is None:
            return found
        doubted = [guess._replace(chance=TROUBLED * guess.chance) for guess in found]
        return guesses(rest, self._rate) + doubted

    def _blind_guesses(self) -> list[Guess]:
        if self._transmitters:
            return [Guess(LIKELY, each.modulation, each.baud) for each in self._transmitters]
        if baud := self._settings.baud:
            return [Guess(LIKELY, modulation, baud) for modulation in ("fsk", "bpsk", "afsk")]
        commonest = COMMONEST if self._settings.channels == 1 else ()
        return [each._replace(chance=COMMONEST[0].chance) for each in self._worked or commonest]

    def _is_allowed(self, guess: Guess) -> bool:
        given, barred = self._settings, (each for each, until in self._barred if until > self._stretches)
        return (
            not any(is_mode(guess, each.modulation, each.baud) for each in barred)
            and given.modulation in (None, "auto", guess.modulation, "d" + guess.modulation)
            and is_near(guess.baud, given.baud or guess.baud, BAUD_TOLERANCE)
            and given.carries(Mode(guess.modulation, guess.baud))
            and (not self._transmitters or self._transmitter(guess) is not None)
        )

    def _transmitter(self, guess: Guess) -> Mode | None:
        return next((each for each in self._transmitters if is_mode(guess, each.modulation, each.baud)), None)

    def _mode(self, guess: Guess) -> Mode:
        if transmitter := self._transmitter(guess):
            return transmitter
        given = self._settings
        framings = given.framings_to_try or candidates(guess.modulation)
        return Mode("dbpsk" if given.modulation == "dbpsk" else guess.modulation, guess.baud, framings)


def is_mode(guess: Guess | Mode, modulation: str, baud: float) -> bool:
    """Whether a link for one would hear the other."""
    return guess.modulation == modulation and is_near(guess.baud, baud, BAUD_TOLERANCE * 3 / 4)
