"""Notices that the samples, or the labels, no longer go as a model foretells."""

import math

import numpy as np

from pfdemod.core.arrays import Floats, Labels

_BLOCK = 128
_FEWEST = 8 * _BLOCK  # samples to judge by
_SHIFT = 0.06  # nats a symbol: about 0.25 dB of noise
_DEVIATIONS = 5.0
_FEWEST_LABELS = 48
_FAILING = 0.25  # the share of errors, beyond those that the llr values imply


def level_of(evidence: Floats) -> float:
    """The usual log density of a sample. Medians pass over both impulses and bursts."""
    blocks = evidence[len(evidence) % _BLOCK :].reshape(-1, _BLOCK)
    blocks = np.sort(blocks[:: len(blocks) // 32 + 1], 1)[:, _BLOCK // 2]
    return math.log(float(np.fmax(np.sort(blocks)[len(blocks) // 2], 1e-30)))


def is_outdone(llr: Floats, field: Floats, labels: Labels) -> bool:
    """Whether the field makes clearly fewer errors where it reads the labels at all (McNemar's test).

    Losses alone would not tell: on a signal that comes and goes, the pauses rule them.
    """
    rows = np.flatnonzero(labels >= 0)
    known = rows[len(rows) % _FEWEST_LABELS :].reshape(-1, _FEWEST_LABELS)
    ours, theirs = ((each[known] > 0) != labels[known] for each in (llr, field))
    read = theirs.mean(1, keepdims=True) < _FAILING / 2
    worse, better = np.count_nonzero(read & ours & ~theirs), np.count_nonzero(read & theirs & ~ours)
    return bool(worse - better > 4 * math.sqrt(worse + better))


class ModelWatch:
    def __init__(self, evidence: Floats) -> None:
        """`evidence` is that of the symbols to which the model was fitted."""
        self._usual = self._level = level_of(evidence)
        self._fitted = min(len(evidence), 32 * _BLOCK)
        self._unseen: list[Floats] = []
        self._labels, self._excess = 0, 0.0
        self._misreads = False
        self.holds = True

    @property
    def is_surpassed(self) -> bool:
        """The noise has fallen, so that the llr values are too modest."""
        return self._level > self._usual

    def see(self, evidence: Floats) -> None:
        self._unseen.append(evidence)

    def shifted(self, llr: Floats, labels: Labels) -> bool:
        """Call it after each stretch. True if things have changed since it last said so."""
        shifted = self._labels_shifted(llr, labels)
        count = sum(map(len, self._unseen))
        if count >= _FEWEST:
            level, self._unseen = level_of(np.concatenate(self._unseen)), []
            tolerance = _SHIFT + _DEVIATIONS * math.sqrt(1 / min(count, 32 * _BLOCK) + 1 / self._fitted)
            if abs(level - self._level) > tolerance:
                shifted, self._level = True, level if abs(level - self._usual) > tolerance else self._usual
        self.holds = self._level >= self._usual and not self._misreads
        return shifted

    def _labels_shifted(self, llr: Floats, labels: Labels) -> bool:
        """A flip of polarity shows in nothing else."""
        known = np.flatnonzero(labels >= 0)[-256:]
        margins = llr[known] * (2 * labels[known] - 1)
        self._labels += len(known)
        self._excess += float(np.count_nonzero(margins < 0) - (1 / (1 + np.exp(np.abs(margins)))).sum())
        if self._labels < _FEWEST_LABELS:
            return False
        before, self._misreads = self._misreads, self._excess > _FAILING * self._labels
        self._labels, self._excess = 0, 0.0
        return self._misreads != before
