"""One narrow stream of which nothing need be known: it is surveyed, and each guess gets a link of its own.

A valid frame settles the matter. From then on only what that link leaves unexplained is surveyed.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.survey.guess import LIKELY, Guess
from pfdemod.core.survey.novelty import SLICE
from pfdemod.receiver.early import EarlyFrames
from pfdemod.receiver.link import Link
from pfdemod.receiver.output import Frame, Reception, Signal, nothing
from pfdemod.receiver.past import Past
from pfdemod.receiver.scout import Scout, is_mode
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.trial import Trial
from pfdemod.receiver.trials import Trials
from pfdemod.receiver.tuner import Tuner

# In seconds.
STRETCH = 4 / 3  # that is surveyed at once; a quarter of it is shared with the last
KEPT = 16  # of the past
BRIDGED = 0.003  # the longest gap that is filled in

SURE = 0.9  # the chance that a guess needs, where another signal is known to be
PREAMBLE = 512  # symbols before a frame, and a quarter as many after it, that belong to it


class Finder:
    """Has a link's methods. Its receptions carry frames, and no bits. Places count input samples."""

    def __init__(self, settings: ReceiverSettings, index: int) -> None:
        if not settings.sample_rate:
            raise SettingsError("searching for a signal needs a sample_rate")
        self._channels, self._rate = settings.channels, settings.sample_rate
        self._input = Tuner(self._rate, self._rate, settings.channels)  # at this baud it only makes floats
        self._length = SLICE * max(4 * round(STRETCH * self._rate / SLICE / 4), 4)
        self._step = self._length * 3 // 4
        self._scout = Scout(settings, self._rate)
        self._trials = Trials(settings, self._rate, self._scout)
        self._early = EarlyFrames(self._length // 8)  # those that were seen before any link had proven itself
        self._least_chance, self._has_surveyed = 0.0, False
        self._waiting: list[Frame] = []
        self._begin(index)

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, self._channels)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but this input is searched for a signal")
        self._push(reals)
        return self._reception()

    def peek(self) -> list[Frame]:
        if self._trials.proven:
            self._trials.peek(list(self._trials))
        elif self._early.looked_to < self._past.stop:
            twin = deepcopy(self)
            twin._least_chance, twin._waiting = LIKELY, []
            self._waiting += self._early.offer(twin.flush().frames, self._past.stop)
        return self._reception().frames

    def flush(self) -> Reception:
        self._drain()
        return self._reception()

    def skip(self, n: int) -> None:
        if n <= BRIDGED * self._rate:
            self._push(np.zeros((n, self._channels), np.float32))
            return
        self._drain()
        for trial in self._trials:
            trial.link.skip(n)
        self._begin(self._past.stop + n)

    def restart(self, index: int) -> None:
        self._drain()
        self._trials.restart(index - self._past.stop)
        self._begin(index)

    @property
    def lead(self) -> Link | None:
        """The link that gave the last frame; or else one that hears a signal."""
        hearing = [trial for trial in self._trials if trial.link.state == "locked"]
        return next((trial.link for trial in self._trials.proven[-1:] + hearing), None)

    @property
    def state(self) -> str:
        if (self._early.waiting and not self._trials.proven) or any(
            trial.link.state == "locked" for trial in self._trials
        ):
            return "locked"
        return "no-signal" if self._has_surveyed else "untrained"

    def stats(self) -> dict[str, Any]:
        return (self.lead.stats() if self.lead else {}) | {"invalid": self._input.invalid, "hint": None}

    def signals(self) -> list[Signal]:
        return self._trials.signals(self._past.stop)

    def _begin(self, index: int) -> None:
        self._past, self._surveyed, self._due = Past(index), index, index + self._length
        self._early.begin(index)

    def _push(self, reals: NDArray[Any]) -> None:
        while len(reals):
            part, reals = np.split(reals, [self._due - self._past.stop])
            self._past.extend(floats := self._input.floats(part))
            self._trials.process(floats)
            if self._past.stop == self._due:
                self._review()

    def _drain(self) -> None:
        self._trials.peek(self._trials.proven)
        while self._surveyed < self._past.stop:
            self._survey()
        self._trials.flush(self._past)
        self._collect()
        self._begin(self._past.stop)

    def _review(self) -> None:
        """A stretch is surveyed only once the proven links have had their say on it."""
        now, delay = self._past.stop, max((trial.delay for trial in self._trials.proven), default=0)
        while self._next_stop + min(delay, KEPT * self._rate) <= now:
            self._survey()
        self._due = now + self._step
        self._trials.review(self._past, self._due + 1)
        self._past.forget(min(now - round(KEPT * self._rate), self._surveyed - self._length))

    @property
    def _next_stop(self) -> int:
        return max(self._surveyed + self._step, self._past.start + self._length)

    def _survey(self) -> None:
        self._surveyed = stop = min(self._next_stop, self._past.stop)
        start, self._has_surveyed = max(stop - self._length, self._past.start), True
        unexplained = self._unexplained(start, stop)
        if not unexplained.any():
            return
        is_stranger = any(trial.is_settled and trial.hears_a_stranger(start) for trial in self._trials)
        found = self._scout.look(self._first_antenna(start, stop), unexplained, is_stranger)
        # A signal that a framing knows has harmonics, and long preambles, which pass for other signals.
        is_known = any(trial.recognises(start) for trial in self._trials)
        found = [guess for guess in found if guess.chance > max(self._least_chance, SURE * is_known)]
        if all(guess.chance <= LIKELY or self._scout.has_worked(guess) for guess in found):
            self._scout.dismiss()
        self._try(found, start, stop + self._length, may_clean=not is_known)

    def _try(self, found: list[Guess], start: int, wanted_until: int, may_clean: bool) -> None:
        """One after another, until a framing knows the signal."""
        opened: list[Trial] = []
        for guess, mode in self._scout.affordable(self._untried(found, wanted_until)):
            cleans = may_clean and self._is_worth_cleaning(guess, max(found))
            trial = self._trials.open(mode, self._past, start - self._length // 2, wanted_until, cleans)
            if trial.recognises(start):
                self._trials.close(opened)
                break
            if guess.chance > LIKELY or trial.link.heard_at or self._scout.has_recurred(guess):
                opened.append(trial)
            else:
                self._trials.close([trial])

    def _is_worth_cleaning(self, guess: Guess, best: Guess) -> bool:
        """Trouble misleads the classifier about the modulation, but seldom about the baud."""
        return best.chance > LIKELY and (
            guess == best or (self._scout.saw_trouble and guess.baud == best.baud)
        )

    def _untried(self, found: list[Guess], wanted_until: int) -> list[Guess]:
        """The others' trials are prolonged. But a signal that a settled link leaves has another framing."""
        untried: list[Guess] = []
        for guess in found:
            running = self._trials.that_hear(guess)
            for trial in running:
                trial.wanted_until = max(trial.wanted_until, wanted_until + trial.link.delay)
            is_foreign = guess.chance > SURE and all(each.is_settled for each in running)
            is_repeat = any(is_mode(guess, each.modulation, each.baud) for each in untried)
            if (is_foreign or not running) and not is_repeat:
                untried.append(guess)
        return untried

    def _first_antenna(self, start: int, stop: int) -> NDArray[Any]:
        samples = self._past.between(start, stop)
        return np.ascontiguousarray((samples.view(np.complex64) if self._channels > 1 else samples)[:, 0])

    def _unexplained(self, start: int, stop: int) -> NDArray[np.bool_]:
        """For each slice, whether no frame touches it."""
        unexplained = np.ones((stop - start) // SLICE, bool)
        for frame in reversed(self._trials.recent):
            if frame.input_stop < start - 2 * self._length:
                break
            lead = round(PREAMBLE * self._rate / (frame.baud or 1))
            first, last = frame.input_index - lead - start, frame.input_stop + lead // 4 - start
            unexplained[max(first // SLICE, 0) : max(last // SLICE + 1, 0)] = False
        return unexplained

    def _collect(self) -> None:
        self._waiting += self._early.commit(self._trials.take_frames(), self._past.start)

    def _reception(self) -> Reception:
        self._collect()
        reception = nothing(0, self._past.stop)
        reception.frames.extend(self._waiting)
        self._waiting = []
        return reception
