"""One narrow stream of which nothing need be known: it is surveyed, and each guess gets a link of its own.

A valid frame settles the matter. From then on only what that link leaves unexplained is surveyed.
"""

from collections import deque
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.survey.guess import Guess
from pfdemod.core.survey.novelty import SLICE
from pfdemod.receiver.band_log import FrameLog
from pfdemod.receiver.early import EarlyFrames
from pfdemod.receiver.link import Link
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception, Signal, nothing
from pfdemod.receiver.past import Past
from pfdemod.receiver.scout import LIKELY, Scout, is_mode
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.signal_log import SignalLog
from pfdemod.receiver.trial import Trial, mode_of
from pfdemod.receiver.tuner import Tuner

# In seconds.
STRETCH = 4 / 3  # that is surveyed at once; a quarter of it is shared with the last
KEPT = 16  # of the past
IDLE = 30  # after which a proven link is closed, unless it gave the last frame
SETTLING = 10  # for which a proven link goes on trying every framing
BRIDGED = 0.003  # the longest gap that is filled in

SURE = 0.9  # the chance that a guess needs, where another signal is known to be
PREAMBLE = 512  # symbols before a frame, and a quarter as many after it, that belong to it
RUN_UP = 6000  # symbols before a stretch, from which a new link listens
MOST_TRIALS = 6
RECENT_FRAMES = 1024


class Finder:
    """Has a link's methods. Its receptions carry frames, and no bits. Places count input samples."""

    def __init__(self, settings: ReceiverSettings, index: int) -> None:
        if not settings.sample_rate:
            raise SettingsError("searching for a signal needs sample_rate")
        self._settings, self._rate = settings, settings.sample_rate
        self._input = Tuner(self._rate, self._rate, settings.channels)  # at this baud it only makes floats
        self._length = SLICE * max(4 * round(STRETCH * self._rate / SLICE / 4), 4)
        self._scout, self._log = Scout(settings, self._rate), SignalLog(self._rate)
        self._trials: list[Trial] = []
        self._given, self._recent = FrameLog(self._rate), deque[Frame](maxlen=RECENT_FRAMES)
        self._has_surveyed = False
        self._waiting: list[Frame] = []
        self._early, self._least_chance = EarlyFrames(self._length // 8), 0.0
        self._begin(index)

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, self._settings.channels)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but this input is searched for a signal")
        while len(reals):
            part, reals = np.split(reals, [self._due - self._past.stop])
            floats = self._input.floats(part)
            self._past.extend(floats)
            for trial in self._trials:
                self._give(trial, trial.process(floats))
            if self._past.stop == self._due:
                self._review()
        return self._reception()

    def peek(self) -> list[Frame]:
        if self._proven:
            for trial in self._trials:
                self._give(trial, trial.peek())
        elif self._early.looked_to < self._past.stop:
            twin = deepcopy(self)
            twin._least_chance, twin._waiting = LIKELY, []
            early = self._early.offer(twin.flush().frames, self._past.stop)
            self._waiting += self._given.fresh(early)
        return self._reception().frames

    def flush(self) -> Reception:
        self._drain()
        return self._reception()

    def skip(self, n: int) -> None:
        if n <= BRIDGED * self._rate:
            self._waiting = self.process(np.zeros((n, self._settings.channels), np.float32), None).frames
            return
        self._drain()
        for trial in self._trials:
            trial.link.skip(n)
        self._begin(self._past.stop + n)

    def restart(self, index: int) -> None:
        self._drain()
        for trial in self._trials:
            trial.link.restart(index)
            trial.wanted_until += index - self._past.stop
        self._log.move(index - self._past.stop)
        self._given = FrameLog(self._rate)
        self._recent.clear()
        self._begin(index)

    @property
    def lead(self) -> Link | None:
        """The link that gave the last frame; or else one that hears a signal."""
        hearing = (trial for trial in self._trials if trial.link.state == "locked")
        trial = self._proven[-1] if self._proven else next(hearing, None)
        return trial.link if trial else None

    @property
    def state(self) -> str:
        if self._early.waiting or any(trial.link.state == "locked" for trial in self._trials):
            return "locked"
        return "no-signal" if self._has_surveyed else "untrained"

    def stats(self) -> dict[str, Any]:
        return (self.lead.stats() if self.lead else {}) | {"invalid": self._input.invalid, "hint": None}

    def signals(self) -> list[Signal]:
        for trial in self._trials:
            self._log.see(trial)
        return self._log.signals(self._past.stop)

    @property
    def _proven(self) -> list[Trial]:
        """The one that gave the last frame comes last."""
        proven = (trial for trial in self._trials if trial.is_proven)
        return sorted(proven, key=lambda trial: max(frame.input_stop for frame in trial.frames))

    def _begin(self, index: int) -> None:
        self._past, self._surveyed, self._due = Past(index), index, index + self._length
        self._early.begin(index)

    def _drain(self) -> None:
        for trial in self._proven:
            self._give(trial, trial.peek())
        while self._surveyed < self._past.stop:
            self._survey()
        for trial in self._trials:
            if not trial.cleans:
                self._give(trial, trial.peek())
                self._promote(trial)
        for trial in self._trials:
            self._give(trial, trial.flush())
        self._keep(self._proven)
        self._begin(self._past.stop)

    def _review(self) -> None:
        """A stretch is surveyed only once the proven links have had their say on it."""
        now, step = self._past.stop, self._length * 3 // 4
        delay = max((trial.link.delay for trial in self._proven), default=0)
        while max(self._surveyed + step, self._past.start + self._length) + delay <= now:
            self._survey()
        for trial in self._trials:
            if trial.link.state == "locked" and not trial.is_proven:
                trial.wanted_until = max(trial.wanted_until, now + step)
        self._keep([each for each in self._trials if each.wanted_until > now or each in self._proven[-1:]])
        for trial in self._trials:
            self._promote(trial)
        self._past.forget(min(now - round(KEPT * self._rate), self._surveyed - self._length))
        self._early.commit([], now - self._length - delay)
        self._due = now + step

    def _survey(self) -> None:
        stop = min(
            max(self._surveyed + self._length * 3 // 4, self._past.start + self._length), self._past.stop
        )
        start, self._surveyed = max(stop - self._length, self._past.start), stop
        if stop - start < SLICE:
            return
        unexplained, self._has_surveyed = self._unexplained(start, stop), True
        found = self._scout.look(self._first_antenna(start, stop), unexplained) if unexplained.any() else []
        # A signal that a framing knows has harmonics, and long preambles, which pass for other signals.
        is_known = any((trial.link.recognised_at or 0) > start for trial in self._trials)
        found = [guess for guess in found if guess.chance > max(self._least_chance, SURE * is_known)]
        untried = self._without_those_on_trial(found, stop)
        if not any(guess.chance > LIKELY and not self._has_worked(guess) for guess in found):
            self._scout.dismiss()
        opened: list[Trial] = []
        for guess, mode in self._scout.affordable(untried):
            cleans = guess == max(found) and guess.chance > LIKELY and not is_known
            opened.append(trial := self._open(mode, start - self._length // 2, stop, cleans))
            self._give(trial, trial.peek())
            if (trial.link.recognised_at or 0) > start:
                self._keep([each for each in self._trials if each is trial or each not in opened])
                break
            if not (guess.chance > LIKELY or trial.link.heard_at or self._scout.has_recurred(guess)):
                self._trials.remove(trial)
        newest_last = sorted(self._trials, key=lambda each: (each.is_proven, each.wanted_until))
        self._keep(newest_last[-MOST_TRIALS:])

    def _first_antenna(self, start: int, stop: int) -> NDArray[Any]:
        samples = self._past.between(start, stop)
        return np.ascontiguousarray((samples.view(np.complex64) if samples.shape[1] > 1 else samples)[:, 0])

    def _unexplained(self, start: int, stop: int) -> NDArray[np.bool_]:
        """For each slice, whether no frame touches it."""
        unexplained = np.ones((stop - start) // SLICE, bool)
        for frame in reversed(self._recent):
            if frame.input_stop < start - KEPT * self._rate:
                break
            lead = round(PREAMBLE * self._rate / (frame.baud or 1))
            first, last = (
                (index - start) // SLICE for index in (frame.input_index - lead, frame.input_stop + lead // 4)
            )
            unexplained[max(first, 0) : max(last + 1, 0)] = False
        return unexplained

    def _without_those_on_trial(self, found: list[Guess], stop: int) -> list[Guess]:
        """Their trials are prolonged. But a signal that a settled link does not know has another framing."""
        untried: list[Guess] = []
        for guess in found:
            running = [each for each in self._trials if is_mode(guess, each.mode.modulation, each.mode.baud)]
            for trial in running:
                trial.wanted_until = max(trial.wanted_until, stop + self._length + trial.link.delay)
            is_foreign = guess.chance > SURE and all(each.is_settled for each in running)
            is_repeat = any(is_mode(guess, each.modulation, each.baud) for each in untried)
            if (is_foreign or not running) and not is_repeat:
                untried.append(guess)
        return untried

    def _has_worked(self, guess: Guess) -> bool:
        return any(is_mode(guess, each.mode.modulation, each.mode.baud) for each in self._proven)

    def _open(self, mode: Mode, start: int, stop: int, cleans: bool) -> Trial:
        """For a signal between these places. The link first hears what it missed."""
        start = max(start - round(RUN_UP * self._rate / mode.baud), self._past.start)
        self._trials.append(trial := Trial(self._settings, mode, start, stop + self._length, cleans))
        trial.wanted_until += trial.link.delay
        self._give(trial, trial.process(self._past.between(start, self._past.stop)))
        return trial

    def _promote(self, trial: Trial) -> None:
        """A guess that a framing bears out gets cleaning. Once it has given frames for a while, it gets a
        link for just their framings, which costs less, and is shared with any earlier trial of its modem.
        """
        replaced, frames = [trial], trial.frames
        if trial.link.recognised_at and not trial.cleans:
            successor = Trial(
                self._settings, trial.mode, max(trial.opened_at, self._past.start), trial.wanted_until
            )
        elif (
            trial.proven_at
            and not trial.is_settled
            and self._past.stop > trial.proven_at + SETTLING * self._rate
        ):
            modem = trial.mode.modulation, trial.mode.baud
            replaced += [each for each in self._trials if each.is_settled and is_mode(each.mode, *modem)]
            frames = list(
                {frame.framing_full: frame for each in replaced[::-1] for frame in each.frames}.values()
            )
            start = max(max(frame.input_index for frame in frames) - trial.link.delay, self._past.start)
            successor = Trial(self._settings, mode_of(trial.mode, frames), start, trial.wanted_until)
            successor.is_settled = True
        else:
            return
        successor.frames, successor.proven_at = frames, trial.proven_at
        self._trials = [*(each for each in self._trials if each not in replaced), successor]
        self._give(successor, successor.process(self._past.between(successor.opened_at, self._past.stop)))

    def _keep(self, kept: list[Trial]) -> None:
        for trial in self._trials:
            if trial not in kept:
                self._give(trial, trial.flush() if trial.is_proven or trial.link.heard_at else [])
                self._log.see(trial)
        self._trials = [trial for trial in self._trials if trial in kept]

    def _give(self, trial: Trial, frames: list[Frame]) -> None:
        for frame in frames:
            self._waiting += (fresh := self._given.fresh([frame]))
            if fresh or any(map(frame.repeats, self._early.waiting)):
                self._recent.append(frame)
                self._log.count(frame, trial.mode)
            trial.wanted_until = max(trial.wanted_until, frame.input_stop + round(IDLE * self._rate))
            if trial.proven_at is None:
                trial.proven_at = frame.input_stop
                self._scout.reward(trial.mode)

    def _reception(self) -> Reception:
        reception = nothing(0, self._past.stop)
        reception.frames.extend(self._waiting)
        self._waiting = []
        return reception
