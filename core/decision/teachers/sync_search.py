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
from pfdemod.core.decision.tape import LENGTH
from pfdemod.core.decision.teachers.clusters import fold, whitened

_SHORTEST_BLOCK = 256
_MEMORY = 0.9  # of the long sum, from one block to the next
_ODDS_AGAINST_NOISE = 1e8
_LEAST_FIT = 0.5  # data that repeats adds up too, but does not have the word's shape


class Find(NamedTuple):
    position: int  # where one of the words starts
    samples: Doubles  # of whole words, one after another
    llr: Floats


class FoldingSearch:
    def __init__(self, word: Bits, frame: int, channels: int) -> None:
        self._frame = frame
        centred = word - word.mean()
        self._word = centred / np.linalg.norm(centred)
        self._spectrum = np.conj(fft.rfft(self._word, frame)).astype(np.complex64)
        self._fewest_frames = self._frames = -(-_SHORTEST_BLOCK // frame)  # in the next block
        self._samples = np.empty((max(frame, LENGTH), channels))
        self._llr = np.empty(len(self._samples), np.float32)
        self._end = self._held = self._looks = 0
        self._long_sum: Doubles | float = 0.0
        self._long_weight = 0.0

    def awaited(self, position: int) -> int:
        """Symbols until the next look. A gap before `position` starts again with a short block."""
        if position != self._end:
            self._end, self._held, self._frames = position, 0, self._fewest_frames
        return self._frames * self._frame - self._held

    def add(self, samples: Doubles, llr: Floats) -> Find | None:
        """Take at most the symbols awaited."""
        rows = slice(self._held, self._held + len(llr))
        self._samples[rows], self._llr[rows] = samples, llr
        self._end, self._held = self._end + len(llr), rows.stop
        if self.awaited(self._end):
            return None
        find = self._look(whitened(self._samples[: self._held]), (self._end - self._held) % self._frame)
        self._held = 0
        # Quick looks find a strong signal at once; long ones cost less for each symbol.
        self._looks += 1
        if self._looks % 2 == 0 and 2 * self._frames * self._frame <= LENGTH:
            self._frames *= 2
        return find

    def _look(self, rows: Doubles, start: int) -> Find | None:
        whitener, sums, depths = self._accumulate(rows, start)
        correlations = fft.irfft(fft.rfft(sums) * self._spectrum, self._frame)
        strengths = (correlations**2).sum(1)
        span, offset = divmod(int(np.argmax(strengths)), self._frame)
        strength, direction = float(strengths[span, offset]), correlations[span, :, offset]
        places = (offset + np.arange(len(self._word))) % self._frame
        if not (
            self._beyond_noise(strength, len(direction)) and self._fits(direction @ sums[span][:, places])
        ):
            return None

        # The signal may have filled only part of the block: keep the words that show it.
        words = (places - start) % self._frame + self._frame * np.arange(self._frames)[:, None]
        features = fold(rows.take(words.ravel(), 1), words.size)[0]
        matches = (direction @ whitener @ features).reshape(words.shape) @ self._word
        kept = words[matches >= 0.5 * max(matches.max(), strength / depths[span])].ravel()
        return Find(offset, self._samples[kept], self._llr[kept]) if len(kept) else None

    def _accumulate(self, rows: Doubles, start: int) -> tuple[Doubles, Floats, list[float]]:
        """The features' whitener; their sums over this block and over many, with unit variance in noise;
        and what each sum was divided by for that.
        """
        folded, moments = fold(rows, self._frame)
        means = folded.sum(1) / rows.shape[1]
        covariance = moments - np.outer(means, means) + 1e-3 * np.eye(len(means))
        whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        short_sum = np.roll(whitener @ (folded - self._frames * means[:, None]), start, 1)
        self._long_sum = _MEMORY * self._long_sum + short_sum
        self._long_weight = _MEMORY**2 * self._long_weight + self._frames
        depths = [math.sqrt(self._frames), math.sqrt(self._long_weight)]
        return whitener, np.array([short_sum / depths[0], self._long_sum / depths[1]], np.float32), depths

    def _beyond_noise(self, strength: float, features: int) -> bool:
        """In noise a strength is chi-squared; this bound on its tail is Laurent and Massart's."""
        rarity = math.log(_ODDS_AGAINST_NOISE * self._frame)
        return strength > features + 2 * math.sqrt(features * rarity) + 2 * rarity

    def _fits(self, seen: Floats) -> bool:
        return bool((seen @ self._word) ** 2 >= _LEAST_FIT * len(seen) * seen.var())
