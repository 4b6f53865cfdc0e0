"""The demodulator: symbols in, bits out, learning as it goes.

Deciding and learning take turns. Symbols are decided by a fixed rule and written to a tape; at the
end of each stretch a teacher says which of them are known, and the learner brings the rule up to
date. Where a stretch ends follows from the stream alone, so calls can be cut anywhere.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.arrays import Floats, Labels
from pfdemod.core.decision.decisions import NOTHING, Decisions
from pfdemod.core.decision.delay import Delay
from pfdemod.core.decision.fitting.calibration import histogram_of
from pfdemod.core.decision.fitting.two_layers import dense_area
from pfdemod.core.decision.gauges import Picture
from pfdemod.core.decision.inputs import as_labels, as_labels_if_any, as_reals, usable
from pfdemod.core.decision.learning.adaptive import AdaptiveLearner
from pfdemod.core.decision.learning.learner import Learner, LiteralLearner
from pfdemod.core.decision.memory.keeper import Memory
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.settings import Method, Settings
from pfdemod.core.decision.status import Status, Totals
from pfdemod.core.decision.tape import LENGTH, Stretch, Tape, up_to_quota
from pfdemod.core.decision.teachers.blind import BlindTeacher
from pfdemod.core.decision.teachers.sync import SyncTeacher
from pfdemod.core.decision.teachers.teacher import Teacher
from pfdemod.core.decision.window import Known, joined
from pfdemod.core.errors import DataError

__all__ = ["Decisions", "Demodulator", "Picture", "warm_up"]

_ZERO = np.zeros((), np.float32)  # numpy would convert a plain 0 anew for each call


class Demodulator:
    """Decides bits with a potential function learned from a sliding window of known symbols.

    channels: real values in each symbol; a complex channel counts as two
    window:   the most known symbols that it remembers
    method:   "field", the fast potential; "exact", the literal sum; "knn", the vote alone
    alpha:    a number gives the literal rule, exp(-alpha d^2); None learns the metric and the width
    k:        neighbours in a vote; odd
    sync:     a hex word, most significant bit first, that starts every `frame` symbols
    blind:    learn from its own decisions; which class is 1 is then arbitrary
    memory:   let "field" use earlier samples and decisions, where they say something of a symbol
    lookahead: answer each symbol this many symbols late, and use those too; `flush` gives the rest
    """

    def __init__(
        self,
        *,
        channels: int = Settings.channels,
        window: int = Settings.window,
        method: Method = Settings.method,
        alpha: float | None = None,
        k: int = Settings.k,
        sync: str | None = None,
        frame: int | None = None,
        blind: bool = False,
        memory: bool = True,
        lookahead: int = 0,
    ) -> None:
        self.settings = Settings(
            channels=channels,
            window=window,
            method=method,
            alpha=alpha,
            k=k,
            sync=sync,
            frame=frame,
            blind=blind,
            memory=memory,
            lookahead=lookahead,
        )
        self._tape, self._score = Tape(self.settings.channels), Score()
        self._teacher = BlindTeacher() if blind else Teacher()
        if frame is not None:
            self._teacher = SyncTeacher(
                np.array(self.settings.sync_bits, np.uint8), int(frame), int(channels), self._score
            )
        self._learner: Learner
        self._memory: Memory | None = None
        self._in_preamble: AdaptiveLearner | None = None  # the learner, while every symbol has been known
        if self.settings.is_adaptive:
            self._learner = AdaptiveLearner(self.settings, self._score, self._tape)
            self._memory = Memory(self._learner, self._tape) if memory else None
            if not (blind or sync):
                self._in_preamble = self._learner
                self._learner.expect_preamble()
        else:
            self._learner = LiteralLearner(self.settings)
        self._delay, self._totals = Delay(self.settings), Totals()
        self._status = Status(
            self._totals, self._tape, self._score, self._learner, self._teacher, self._memory
        )
        self._plan()

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Decisions:
        """Decide (n, channels) samples. A label is 0 or 1 where the bit is known, and -1 elsewhere."""
        reals = as_reals(samples, self.settings.channels)
        given = None if labels is None else as_labels_if_any(labels, len(reals))
        if not self.settings.lookahead:
            return self._answer(reals, given)
        return self._delay.release(self._answer(*self._delay.push(reals, given)))

    def flush(self) -> Decisions:
        """Decide the symbols that `lookahead` still holds back."""
        self._break_off(0)
        return self._delay.release(NOTHING)

    def learn(self, samples: ArrayLike, bits: ArrayLike) -> None:
        """Learn symbols that were decided earlier and have since become known. They never count in P*."""
        reals = as_reals(samples, self.settings.channels).astype(np.float64, order="C")
        labels = as_labels(bits, len(reals))
        known = (labels >= 0) & usable(reals)
        self._end_preamble()
        # The literal rules go by the exact order of known symbols, and a memory by their places.
        if self.settings.method != "field" or (self._memory and self._memory.is_recording):
            self._review()
        self._learn(Known(reals[known], labels[known].view(np.uint8)))
        if self._memory:
            self._memory.label(reals, labels)

    def skip(self, n: int) -> None:
        """n symbols were lost. It keeps its place in the frame."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise DataError(f"cannot skip {n!r} symbols: give a whole number, 0 or more")
        if n:
            self._break_off(int(n))
        if n and self.settings.sync:
            self._review()
            self._tape.position += int(n)
            self._plan()

    def restart(self) -> None:
        """The sender began again: the place in the frame is unknown, and the training stands."""
        self._break_off(LENGTH)
        if self.settings.sync:
            self._review()
            self._teacher.restart()
            self._plan()

    @property
    def state(self) -> str:
        """As in `stats`, but cheap enough for every message: it may be a few thousand symbols old."""
        return self._status.state()

    @property
    def p_star(self) -> float | None:
        return self._status.p_star()

    def stats(self) -> dict[str, Any]:
        """The map that a stats message carries."""
        return self._status.stats()

    def picture(self) -> Picture | None:
        """The field with the newest symbols on it; None while untrained."""
        return self._status.picture()

    def training(self) -> dict[str, NDArray[Any]]:
        """A copy of the window, oldest first: `samples` (n, channels) float64 and `bits` (n,) uint8.

        While it uses the past, also the consecutive symbols that taught it to: `run_samples` and `run_bits`.
        """
        window = self._learner.window
        parts = [window.newest()]
        if self._teacher.labels_are_certain:
            parts.append(self._tape.unread().known())
        samples, bits = joined(parts)
        training: dict[str, NDArray[Any]] = {
            "samples": samples[-window.capacity :],
            "bits": bits[-window.capacity :],
        }
        if run := self._memory and self._memory.recall():
            training |= {"run_samples": run[0], "run_bits": run[1]}
        return training

    def restore(self, training: Mapping[str, NDArray[Any]]) -> None:
        """Take up what `training` gave, perhaps in another process."""
        has_run = bool({"run_samples", "run_bits"} & set(training))
        if missing := {"samples", "bits", *["run_samples", "run_bits"] * has_run} - set(training):
            raise DataError(f"the training has no {' and no '.join(sorted(missing))}")
        run = as_reals(training["run_samples"] if has_run else [], self.settings.channels)
        run_bits = as_labels(training["run_bits"] if has_run else [], len(run))
        self.learn(training["samples"], training["bits"])
        if self._memory and len(run):
            self._review()
            self._memory.restore(run.astype(np.float64, order="C"), run_bits)
            self._review()

    def _answer(self, reals: NDArray[Any], given: Labels | None) -> Decisions:
        """Decide all but the last `lookahead` symbols."""
        ahead = self.settings.lookahead
        count = max(len(reals) - ahead, 0)
        llr, starts, done = np.empty(count, np.float32), [], 0
        preamble = min(self._preamble_in(given), count) if self._in_preamble else 0
        while done < count:
            if self._in_preamble and done >= preamble:
                self._end_preamble()
            end = min(done + self._symbols_left, preamble if self._in_preamble else count)
            position = self._tape.position
            labels = None if given is None else given[done:end]
            used = self._decide(reals[done : end + ahead], labels, llr[done:end])
            if self.settings.sync:
                starts.append(done + self._teacher.frame_starts(position, used))
            done += used
            if not (self._symbols_left and self._known_left) or self._score.alarmed:
                self._review()
        return Decisions((llr > _ZERO).view(np.uint8), llr, np.concatenate(starts) if starts else NO_ROWS)

    def _preamble_in(self, given: Labels | None) -> int:
        """How many of these symbols go on with the known ones that opened the stream, up to a full window."""
        if given is None:
            return 0
        known = given[: self.settings.window - self._totals.symbols] >= 0
        return len(known) if known.all() else int(known.argmin())

    def _end_preamble(self) -> None:
        if learner := self._in_preamble:
            self._in_preamble = None
            self._review()
            learner.end_preamble()
            self._plan()

    def _break_off(self, lost: int) -> None:
        """Decide what is held without waiting for what follows, since this many symbols do not come."""
        if held := self._delay.drain():
            self._delay.keep(self._answer(*held))
        if (held or lost) and self._memory and self._memory.is_recording:
            self._review()
            self._memory.skip(lost)

    def _decide(self, reals: NDArray[Any], given: Labels | None, llr: Floats) -> int:
        """Decide symbols up to the end of the stretch. Returns how many those were."""
        tape, count = self._tape, len(llr)
        labels = tape.labels[tape.head : tape.head + count]
        self._teacher.label(tape.position, given, labels)
        if self._quota_binds:
            span, known = up_to_quota(labels, self._known_left)
            self._known_left -= known
            if span < count:
                count, labels, llr = span, labels[:span], llr[:span]
        rows = slice(tape.head, tape.head + count)
        samples = tape.samples[rows]
        samples[:] = reals[:count]

        if self._memory and self._memory.rule:
            self._score.disarm()  # an alarm would have symbols decided again, and a trellis cannot go back
            self._memory.rule.decide(reals[: count + self.settings.lookahead], llr)
            unanswered = np.flatnonzero(~usable(samples))
        else:
            unanswered = self._learner.rule.decide(samples, labels, llr)
        broken = unanswered[~usable(samples.take(unanswered, 0))] if len(unanswered) else NO_ROWS
        if len(broken):
            llr[broken], labels[broken] = 0, -1
        tape.llr[rows] = llr

        # An alarm ends the stretch at once. The symbols after it are decided again.
        tested = labels if given is not None or self.settings.sync else None
        used, last = self._score.add(tested, llr, self._learner.plane is not None)
        if last >= 0:
            self._totals.last_known = self._totals.symbols + last
        if len(unanswered):
            invalid = int(broken.searchsorted(used))
            self._totals.invalid += invalid
            self._totals.fallback += int(unanswered.searchsorted(used)) - invalid
        self._totals.symbols += used
        self._symbols_left -= used
        tape.advance(used)
        return used

    def _review(self) -> None:
        stretch = self._tape.take()
        if len(stretch.llr):
            lesson = self._teacher.review(stretch)
            if self._memory:
                self._memory.record(stretch)
            if lesson.afresh:
                self._learner.start_afresh()
            self._learn(lesson.known, len(stretch.llr))
            if self._score.alarmed:  # on labels that the teacher then struck out
                self._score.disarm()
            if self._memory:
                self._review_memory(self._memory, stretch, lesson.afresh)
        self._plan()

    def _review_memory(self, memory: Memory, stretch: Stretch, afresh: bool) -> None:
        if afresh and not self.settings.blind:  # a blind teacher starts afresh whenever a tone has moved on
            memory.forget()
        if memory.review(stretch):
            self._score.reset()
        self._teacher.resting = memory.holds

    def _learn(self, known: Known, symbols: int = 0) -> None:
        self._totals.learned += len(known.bits)
        self._learner.learn(known, symbols)

    def _plan(self) -> None:
        symbols, self._known_left = self._teacher.plan(self._tape.position, self._learner.quota)
        self._symbols_left = min(
            symbols, LENGTH - self._tape.head, self._memory.due if self._memory else LENGTH
        )
        self._quota_binds = self._known_left < self._symbols_left


def warm_up(settings: Settings | None = None) -> None:
    """Compile, or load from the cache, every kernel that a stream with these settings will call."""
    settings = settings or Settings()
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, 1024).astype(np.int8)
    sync = frame = None
    if settings.sync:
        sync, frame = "1ACFFC1D", 64
        word = np.array(Settings(sync=sync, frame=frame).sync_bits)
        bits.reshape(-1, frame)[:, : len(word)] = word
    samples = rng.normal(size=(len(bits), 2)) + 8 * bits[:, None]
    samples[-1] = 1e3
    demodulator = Demodulator(
        window=128,
        memory=False,
        method=settings.method,
        alpha=settings.alpha,
        sync=sync,
        frame=frame,
        blind=settings.blind,
    )
    demodulator.process(samples, None if sync else bits)
    demodulator.stats()
    demodulator.picture()
    # Only a search for two layers needs these.
    histogram_of(NO_ROWS.copy(), NO_ROWS.copy(), np.empty(0))
    dense_area(np.empty((2, 0)), np.empty(0, np.float32), 0.0)
    if settings.memory and settings.is_adaptive:
        samples[1:, 0] += 5 * bits[:-1]  # an echo
        samples[:, 1] += 9 * rng.integers(0, 2, len(bits))  # and a neighbour
        samples = np.c_[samples, rng.normal(size=(len(bits), settings.channels))][
            :, : max(settings.channels, 2)
        ]
        for labels in bits, None:
            Demodulator(channels=samples.shape[1], window=128, blind=labels is None).process(samples, labels)
