"""Finds a sync word in samples, with no rule to decide them by.

Frames are laid on top of each other and summed, so that the word adds up and the data averages
out. What is summed is not the samples alone but their products too: then classes that differ only
in power show as well. The sums are correlated with the word at every offset.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import fft

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.tape import LENGTH
from pfdemod.core.teachers.clusters import fold, whitened

_SHORTEST_BLOCK = 256
_MEMORY = 0.9  # of the long sum, from one block to the next
_ODDS_AGAINST_NOISE = 1e8
_LEAST_FIT = 0.5  # data that repeats adds up too, but does not have the word's shape


class Find(NamedTuple):
    position: int  # where one of the words starts
    samples: Doubles  # of whole words, one after another
    llr: Floats


class SyncSearch:
    def __init__(self, word: Bits, frame: int, channels: int) -> None:
        self._frame = frame
        centred = word - word.mean()
        self._word = centred / np.linalg.norm(centred)
        self._spectrum = np.conj(fft.rfft(self._word, frame)).astype(np.complex64)
        self._frames = -(-_SHORTEST_BLOCK // frame)  # in the next block
        self._samples = np.empty((max(frame, LENGTH), channels))
        self._llr = np.empty(len(self._samples), np.float32)
        self._end = self._held = self._looks = 0
        self._long_sum: Doubles | float = 0.0
        self._long_weight = 0.0

    def awaited(self, position: int) -> int:
        """Symbols until the next look. A gap before `position` starts the block again."""
        if position != self._end:
            self._end, self._held = position, 0
        return self._frames * self._frame - self._held

    def add(self, samples: Doubles, llr: Floats) -> Find | None:
        """Take at most the symbols awaited."""
        rows = slice(self._held, self._held + len(llr))
        self._samples[rows], self._llr[rows] = samples, llr
        self._end, self._held = self._end + len(llr), rows.stop
        if self.awaited(self._end):
            return None
        find = self._look(whitened(self._samples[: self._held]), self._end - self._held)
        self._held = 0
        # Quick looks find a strong signal at once; long ones cost less for each symbol.
        self._looks += 1
        if self._looks % 2 == 0 and 2 * self._frames * self._frame <= LENGTH:
            self._frames *= 2
        return find

    def _look(self, rows: Doubles, start: int) -> Find | None:
        folded, moments = fold(rows, self._frame)
        means = folded.sum(1) / rows.shape[1]
        covariance = moments - np.outer(means, means) + 1e-3 * np.eye(len(means))
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        short_sum = np.roll(whitener @ (folded - self._frames * means[:, None]), start % self._frame, 1)
        self._long_sum = _MEMORY * self._long_sum + short_sum
        self._long_weight = _MEMORY**2 * self._long_weight + self._frames
        scaled = short_sum / math.sqrt(self._frames), self._long_sum / math.sqrt(self._long_weight)
        sums = np.array(scaled, np.float32)
        correlations = fft.irfft(fft.rfft(sums) * self._spectrum, self._frame)

        # In noise each strength is chi-squared; this bound on its tail is Laurent and Massart's.
        strengths, rarity = (correlations**2).sum(1), math.log(_ODDS_AGAINST_NOISE * self._frame)
        which, offset = divmod(int(np.argmax(strengths)), self._frame)
        strength = strengths[which, offset]
        if strength < len(means) + 2 * math.sqrt(len(means) * rarity) + 2 * rarity:
            return None
        direction, places = correlations[which, :, offset], offset + np.arange(len(self._word))
        seen = direction @ sums[which][:, places % self._frame]
        if (seen @ self._word) ** 2 < _LEAST_FIT * len(seen) * seen.var():
            return None

        # The signal may have filled only part of the block: keep the words that show it.
        words = (places - start % self._frame) % self._frame + self._frame * np.arange(self._frames)[:, None]
        features = fold(rows.take(words.ravel(), 1), words.size)[0]
        matches = (direction @ whitener @ features).reshape(words.shape) @ self._word
        usual = strength / math.sqrt(self._long_weight if which else self._frames)
        kept = words[matches >= 0.5 * max(matches.max(), usual)].ravel()
        return Find(offset, self._samples[kept], self._llr[kept]) if len(kept) else None
