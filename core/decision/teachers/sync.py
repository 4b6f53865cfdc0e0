"""Takes known symbols from a sync word, and only from those words that are really there."""

import numpy as np

from pfdemod.core.arrays import Bits, Doubles, Floats, Indices, Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.tape import LENGTH, Stretch
from pfdemod.core.decision.teachers.sync_search import Find, FoldingSearch
from pfdemod.core.decision.teachers.teacher import Lesson, Teacher
from pfdemod.core.decision.window import Known, joined
from pfdemod.core.jit import kernel

# Evidence is the log ratio of a word's likelihood under the rule to its likelihood in noise.
_ABSENT = -1.0
_SUREST_LLR = 3.0  # one wild symbol must not outweigh a word
# Doubt grows with each word that fails to prove itself; three absent ones in a row lose the lock.
_DOUBT_PER_WORD, _MOST_PER_WORD = 0.3, 4.0
_UNEASY, _LOST = 1.0, 11.0


class SyncTeacher(Teacher):
    labels_are_certain = False

    def __init__(self, word: Bits, frame: int, channels: int, score: Score) -> None:
        self._score = score
        self._word, self._frame, self._channels = word, frame, channels
        # Ones and zeros weigh the same, or a rule stuck on one bit would match a lopsided word.
        self._weights = 0.5 / np.array([1 - word.mean(), word.mean()])
        self._pattern = np.resize(np.r_[word, np.full(frame - len(word), -1)], frame + LENGTH).astype(np.int8)
        self.restart()

    def restart(self) -> None:
        self._search: FoldingSearch | None = FoldingSearch(self._word, self._frame, self._channels)
        self._start, self._doubt, self.state = 0, 0.0, "acquiring"

    def plan(self, position: int, quota: int) -> tuple[int, int]:
        if self._search:
            return self._search.awaited(position), LENGTH
        words = 1 if self._doubt > _UNEASY else -(-quota // len(self._word))
        to_end_of_word = (self._start + len(self._word) - position - 1) % self._frame + 1
        return to_end_of_word + (words - 1) * self._frame, LENGTH

    def label(self, position: int, given: Labels | None, labels: Labels) -> None:
        if self._search:
            super().label(position, given, labels)
            return
        phase = (position - self._start) % self._frame
        labels[:] = self._pattern[phase : phase + len(labels)]
        if given is not None:
            np.copyto(labels, given, where=given >= 0)

    def review(self, stretch: Stretch) -> Lesson:
        if self._search:
            find = self._search.add(stretch.samples, stretch.llr)
            return self._lock(find, stretch.known()) if find else Lesson(stretch.known())
        phase = (stretch.position - self._start) % self._frame
        self._doubt = _verify(
            stretch.labels, stretch.llr, -phase, len(self._word), self._frame, self._weights, self._doubt
        )
        # Errors on words that may not have been there say nothing of the channel.
        if self._doubt > _UNEASY:
            self._score.stand_down()
        if self._doubt > _LOST:
            self.sync_losses += 1
            self._score.reset()
            self.restart()
        return Lesson(stretch.known())

    def frame_starts(self, position: int, count: int) -> Indices:
        return (
            NO_ROWS if self._search else np.arange((self._start - position) % self._frame, count, self._frame)
        )

    def _lock(self, find: Find, given: Known) -> Lesson:
        self._search, self._start, self.state = None, find.position, None
        good = usable(find.samples)
        bits = np.resize(self._word, len(find.llr))[good]
        # After a slip the old training still reads the word; after a change of channel it does not.
        afresh = _evidence(bits.view(np.int8), find.llr[good], self._weights) < _ABSENT
        return Lesson(joined([given, Known(find.samples[good], bits)]), afresh)


@kernel
def _evidence(labels: Labels, llr: Floats, weights: Doubles) -> float:
    total, surest = 0.0, np.log(2 / (1 + np.exp(-_SUREST_LLR)))
    for i in range(len(labels)):
        if labels[i] >= 0:
            margin = max(llr[i] if labels[i] else -llr[i], -_SUREST_LLR)
            gain = surest if margin >= _SUREST_LLR else np.log(2 / (1 + np.exp(-margin)))
            total += weights[labels[i]] * gain
    return total


@kernel
def _verify(
    labels: Labels, llr: Floats, first: int, length: int, frame: int, weights: Doubles, doubt: float
) -> float:
    """Strike out the labels of words that seem absent. Returns the doubt after the last word."""
    for start in range(first, len(labels), frame):
        begin, end = max(start, 0), min(start + length, len(labels))
        if begin < end:
            share = (end - begin) / length
            evidence = _evidence(labels[begin:end], llr[begin:end], weights)
            if doubt <= _LOST:
                doubt = max(doubt + min(share * _DOUBT_PER_WORD - evidence, share * _MOST_PER_WORD), 0.0)
            if evidence < _ABSENT or doubt > _MOST_PER_WORD:
                labels[begin:end] = -1
    return doubt
