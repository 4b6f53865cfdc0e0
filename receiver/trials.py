"""The links that listen to one stream: opened on a guess, promoted by their frames, and closed when idle."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from pfdemod.core.survey.guess import Guess
from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Signal
from pfdemod.receiver.past import Past
from pfdemod.receiver.scout import Scout, is_mode
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.signal_log import SignalLog
from pfdemod.receiver.trial import Trial, mode_of

IDLE = 30  # seconds, after which a proven link is closed, unless it gave the last frame
SETTLING = 10  # seconds for which a proven link goes on trying every framing
RUN_UP = 6000  # symbols before a signal was seen, from which a new link listens
MOST_TRIALS = 6
RECENT_FRAMES = 1024


def _rank(frame: Frame) -> tuple[float, bool]:
    """Both `afsk` and `fsk` read two tones, and may do so alike."""
    return frame.snr_db or 0, frame.modulation == "afsk"


class Trials:
    """Gathers their frames, each once, and tells the `scout` how its guesses fare."""

    def __init__(self, settings: ReceiverSettings, rate: float, scout: Scout) -> None:
        self._settings, self._rate, self._scout = settings, rate, scout
        self._open: list[Trial] = []
        self._log, self._given = SignalLog(rate), FrameLog(rate)
        self.recent: deque[Frame] = deque(maxlen=RECENT_FRAMES)
        self._waiting: list[Frame] = []

    def __iter__(self) -> Iterator[Trial]:
        return iter(self._open)

    @property
    def proven(self) -> list[Trial]:
        """The one that gave the last frame comes last."""
        proven = (trial for trial in self._open if trial.is_proven)
        return sorted(proven, key=lambda trial: max(frame.input_stop for frame in trial.frames))

    def that_hear(self, guess: Guess | Mode) -> list[Trial]:
        return [each for each in self._open if is_mode(guess, each.mode.modulation, each.mode.baud)]

    def take_frames(self) -> list[Frame]:
        frames, self._waiting = self._waiting, []
        return frames

    def signals(self, now: int) -> list[Signal]:
        for trial in self._open:
            self._log.see(trial)
        return self._log.signals(now)

    def process(self, samples: NDArray[Any]) -> None:
        for trial in self._open:
            self._gather(trial, trial.process(samples))

    def peek(self, trials: list[Trial]) -> None:
        for trial in trials:
            self._gather(trial, trial.peek())

    def open(self, mode: Mode, past: Past, start: int, wanted_until: int, cleans: bool) -> Trial:
        """For a signal from `start` on. The link hears at once all that it missed."""
        start = max(start - round(RUN_UP * self._rate / mode.baud), past.start)
        trial = Trial(self._settings, mode, start, wanted_until, cleans)
        trial.wanted_until += trial.link.delay
        self._add(trial, past)
        self.peek([trial])
        return trial

    def close(self, trials: list[Trial]) -> None:
        for trial in trials:
            if trial.is_proven or trial.link.heard_at:
                self._gather(trial, trial.flush())
                self._log.see(trial)
        self._open = [trial for trial in self._open if trial not in trials]

    def review(self, past: Past, next_review: int) -> None:
        for trial in self._open:
            if trial.link.state == "locked" and not trial.is_proven:
                trial.wanted_until = max(trial.wanted_until, next_review)
        idle = [
            each for each in self._open if each.wanted_until <= past.stop and each not in self.proven[-1:]
        ]
        self.close(idle)
        self.close(outdone := [each for each in self._open if self._is_outdone(each, past.stop)])
        for trial in outdone:
            self._scout.rebuke(trial.mode)
        self.close(sorted(self._open, key=lambda each: (each.is_proven, each.wanted_until))[:-MOST_TRIALS])
        for trial in self._open:
            if trial.link.recognised_at and not trial.cleans:
                self._give_cleaning(trial, past)
            elif (
                trial.proven_at
                and not trial.is_settled
                and past.stop > trial.proven_at + SETTLING * self._rate
            ):
                self._settle(trial, past)

    def flush(self, past: Past) -> None:
        """Only the proven ones stay."""
        self.peek(without_cleaning := [trial for trial in self._open if not trial.cleans])
        for trial in without_cleaning:
            if trial.link.recognised_at:
                self._give_cleaning(trial, past)
        for trial in self._open:
            self._gather(trial, trial.flush())
        self.close([trial for trial in self._open if not trial.is_proven])

    def restart(self, moved_by: int) -> None:
        """The input is counted afresh."""
        self.close(self._open)
        self._log.move(moved_by)
        self._given = FrameLog(self._rate)
        self.recent.clear()

    def _is_outdone(self, trial: Trial, now: int) -> bool:
        """Another modem reads the same frames better, or has long given frames where this one gives none."""
        rivals = [each for each in self.proven if each not in self.that_hear(trial.mode)]
        if not trial.is_proven:
            is_old = now > trial.opened_at + SETTLING * self._rate
            return is_old and any(each.recognises(trial.opened_at) for each in rivals)
        theirs = [frame for each in rivals for frame in each.frames]
        return any(a.repeats(b) and _rank(a) < _rank(b) for a in trial.frames for b in theirs)

    def _give_cleaning(self, trial: Trial, past: Past) -> None:
        """A framing has borne the guess out."""
        successor = Trial(self._settings, trial.mode, max(trial.opened_at, past.start), trial.wanted_until)
        successor.frames, successor.proven_at = trial.frames, trial.proven_at
        self._open = [each for each in self._open if each is not trial]
        self._add(successor, past)

    def _settle(self, trial: Trial, past: Past) -> None:
        """One link for just the framings that this modem has found costs less."""
        replaced = [*(each for each in self.that_hear(trial.mode) if each.is_settled), trial]
        frames = list({frame.framing_full: frame for each in replaced for frame in each.frames}.values())
        start = max(max(frame.input_index for frame in frames) - trial.link.delay, past.start)
        successor = Trial(self._settings, mode_of(trial.mode, frames), start, trial.wanted_until)
        successor.frames, successor.proven_at, successor.is_settled = frames, trial.proven_at, True
        self._open = [each for each in self._open if each not in replaced]
        self._add(successor, past)

    def _add(self, trial: Trial, past: Past) -> None:
        self._open = [*self._open, trial]
        self._gather(trial, trial.process(past.between(trial.opened_at, past.stop)))

    def _gather(self, trial: Trial, frames: list[Frame]) -> None:
        """A link that only repeats what another gives earns nothing by it."""
        for frame in self._given.fresh(frames):
            self._waiting.append(frame)
            self.recent.append(frame)
            self._log.count(frame, trial.mode)
            trial.wanted_until = max(trial.wanted_until, frame.input_stop + round(IDLE * self._rate))
            if trial.proven_at is None:
                trial.proven_at = frame.input_stop
                self._scout.reward(trial.mode)
