"""Which modes to try on an emission: those that its looks suggest, as far as the settings allow."""

from collections.abc import Iterable

from pfdemod.core.detect.emission import Emission
from pfdemod.protocols.framings.registry import candidates
from pfdemod.receiver.families.family import EXPECTED, Guess
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.settings import BAUD_TOLERANCE, ReceiverSettings, is_carried

POSSIBLE = 0.04  # the least chance that is tried
MOST_GUESSES = 6


def is_same(one: Guess | Mode, other: Guess | Mode, within: float = BAUD_TOLERANCE / 2) -> bool:
    """Whether a link for one would hear the other."""
    return one.modulation == other.modulation and abs(one.baud / other.baud - 1) < within


class Repertoire:
    def __init__(self, settings: ReceiverSettings) -> None:
        self.settings, self._transmitters = settings, settings.modes  # a satellite's
        self._named = [*self._transmitters] or [
            Mode(name, settings.baud) for name in FAMILIES if settings.baud
        ]
        self._implied = [Mode(*met) for each in settings.framings for met in each.met_on if not self._named]

    def __deepcopy__(self, memo: object) -> "Repertoire":
        return self

    def known(self, modes: Iterable[Mode], emission: Emission, rate: float) -> list[Guess]:
        """Those of a source's own modes that the emission's width does not deny."""
        fitting = (mode for mode in modes if FAMILIES[mode.modulation].fit(emission, mode.baud))
        return self.best((Guess(1, mode.modulation, mode.baud) for mode in fitting), rate)

    def named(self, emission: Emission) -> list[Guess]:
        """The modes that the user has named, unless the emission's width denies them.

        A framing's own modes need not have their family's usual width: a pager's is many times its baud.
        """
        fits = ((mode, FAMILIES[mode.modulation].fit(emission, mode.baud)) for mode in self._named)
        implied = ((mode, 1) for mode in self._implied if FAMILIES[mode.modulation].fit(emission, mode.baud))
        return [Guess(EXPECTED * fit**0.5, mode.modulation, mode.baud) for mode, fit in (*fits, *implied)]

    def is_implied(self, guess: Guess) -> bool:
        """By a framing that the user has named."""
        return any(is_same(guess, mode) for mode in self._implied)

    def best(self, guesses: Iterable[Guess], rate: float) -> list[Guess]:
        """The likeliest first, and each mode once. No family is crowded out by another's harmonics."""
        best: list[Guess] = []
        for guess in sorted(guesses, reverse=True):
            is_possible = guess.chance > POSSIBLE and is_carried(Mode(guess.modulation, guess.baud), rate)
            if is_possible and not any(is_same(guess, each) for each in best):
                best.append(guess)
        firsts = {guess.modulation: guess for guess in reversed(best)}.values()
        return sorted(sorted(best, key=lambda guess: guess not in firsts)[:MOST_GUESSES], reverse=True)

    def mode(self, guess: Guess | Mode) -> Mode:
        """One that the settings rule out has no framings: it is listened to only so that it can be named."""
        given, bare = self.settings, Mode(guess.modulation, guess.baud)
        if self._transmitters:
            return next((each for each in self._transmitters if is_same(each, guess)), bare)
        if given.modulation not in (None, "auto", guess.modulation, "d" + guess.modulation):
            return bare
        if abs(guess.baud / (given.baud or guess.baud) - 1) > BAUD_TOLERANCE:
            return bare
        framings = given.framings_to_try or candidates(guess.modulation, guess.baud)
        return Mode("dbpsk" if given.modulation == "dbpsk" else guess.modulation, guess.baud, framings)
