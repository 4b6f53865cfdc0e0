"""Finds a sync word in samples, with no rule to decide them by.

Frames are laid on top of each other and summed, so that the word adds up and the data averages
out. What is summed is not the samples alone but their products too: then classes that differ only
in power show as well. The sums are correlated with the word at every offset.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.tape import LENGTH
from pfdemod.core.teachers.clusters import whiten

_SHORTEST_BLOCK = 256
_PAIRED_CHANNELS = 8  # beyond these, products would be too many
_MEMORY = 0.9  # of the long sum, from one block to the next
_ODDS_AGAINST_NOISE = 1e8
_LEAST_FIT = 0.5  # data that repeats adds up too, but does not have the word's shape


class Find(NamedTuple):
    position: int  # where one of the words starts
    rows: Doubles  # (words, word length, channels + 1): samples, each followed by its llr


class SyncSearch:
    def __init__(self, word: Bits, frame: int) -> None:
        self._frame = frame
        centred = word - word.mean()
        self._word = centred / np.linalg.norm(centred)
        self._spectrum = np.conj(fft.rfft(self._word, frame)).astype(np.complex64)
        self._frames = -(-_SHORTEST_BLOCK // frame)  # in the next block
        self._parts: list[Doubles] = []
        self._end = self._held = self._looks = 0
        self._long_sum: Floats | float = 0.0
        self._long_weight = 0.0

    @property
    def awaited(self) -> int:
        """Symbols until the next look."""
        return self._frames * self._frame - self._held

    def add(self, position: int, samples: Doubles, llr: Floats) -> Find | None:
        """Take at most `awaited` symbols."""
        if position != self._end:
            self._parts, self._held = [], 0
        self._parts.append(np.vstack([samples.T, llr]))
        self._end, self._held = position + len(llr), self._held + len(llr)
        if self.awaited:
            return None
        block, start = np.hstack(self._parts), self._end - self._held
        self._parts, self._held = [], 0
        find = self._look(block, start)
        # Quick looks find a strong signal at once; long ones cost less for each symbol.
        self._looks += 1
        if self._looks % 2 == 0 and 2 * self._frames * self._frame <= LENGTH:
            self._frames *= 2
        return find

    def _look(self, block: Doubles, start: int) -> Find | None:
        features = _features(block[:-1]).reshape(-1, self._frames, self._frame)
        short_sum = np.roll(features.sum(1), start, 1)
        self._long_sum = _MEMORY * self._long_sum + short_sum
        self._long_weight = _MEMORY**2 * self._long_weight + self._frames
        sums = np.stack([short_sum / math.sqrt(self._frames), self._long_sum / math.sqrt(self._long_weight)])
        correlations = fft.irfft(fft.rfft(sums) * self._spectrum, self._frame)

        # In noise each strength is chi-squared; this bound on its tail is Laurent and Massart's.
        strengths, rarity = (correlations**2).sum(1), math.log(_ODDS_AGAINST_NOISE * self._frame)
        which, offset = np.unravel_index(np.argmax(strengths), strengths.shape)
        if strengths[which, offset] < len(features) + 2 * math.sqrt(len(features) * rarity) + 2 * rarity:
            return None
        direction, places = correlations[which, :, offset], offset + np.arange(len(self._word))
        seen = direction @ sums[which][:, places % self._frame]
        if (seen @ self._word) ** 2 < _LEAST_FIT * len(seen) * seen.var():
            return None

        # The signal may have filled only part of the block: keep the words that show it.
        places = (places - start) % self._frame
        matches = np.tensordot(direction, features[:, :, places], 1) @ self._word
        frames = np.flatnonzero(
            matches >= 0.5 * max(matches.max(), strengths[which, offset] / self._long_weight)
        )
        words = block.T.reshape(self._frames, self._frame, -1)[frames][:, places]
        return Find(int(offset), words) if len(frames) else None


def _features(channels: Doubles) -> Floats:
    """The whitened channels and their products, all uncorrelated and of unit variance."""
    rows = np.where(np.isfinite(channels), channels, 0.0)
    whiten(rows)
    paired = rows[:_PAIRED_CHANNELS].astype(np.float32)
    products = [row * paired[i:] for i, row in enumerate(paired)]
    features = np.vstack([rows, *products], dtype=np.float32)
    features -= features.mean(1, keepdims=True)
    covariance = features @ features.T / features.shape[1] + 1e-3 * np.eye(len(features))
    return np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32) @ features
