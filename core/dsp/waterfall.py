"""A spectrogram of a stream of any length, in a fixed amount of memory."""

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.spectrogram import frames_of, power_of

LENGTH = 1024  # samples to a transform
HOP = LENGTH // 2
COLUMNS = 2048


class Waterfall:
    """Takes (n, channels) samples: audio or I/Q. When its columns are used up, they are joined in pairs."""

    def __init__(self, channels: int) -> None:
        self.span = 1  # transforms in a column
        self._sums = np.zeros((COLUMNS, LENGTH if channels > 1 else HOP + 1))
        self._counts = np.zeros(COLUMNS)
        self._held = np.zeros((0, channels), np.float32)
        self.samples = 0  # with those that were lost

    def push(self, samples: Floats) -> None:
        first = (self.samples - len(self._held)) // HOP
        self.samples += len(samples)
        held = self._held = np.concatenate((self._held, samples))
        if len(held) < LENGTH:
            return
        power = power_of(frames_of((held.view(np.complex64) if held.shape[1] > 1 else held).T, LENGTH))
        self._held = held[len(power) * HOP :].copy()
        self._make_room()
        columns, starts, counts = np.unique(
            (first + np.arange(len(power))) // self.span, return_index=True, return_counts=True
        )
        self._sums[columns] += np.add.reduceat(power, starts)
        self._counts[columns] += counts

    def skip(self, n: int) -> None:
        if n:
            self._held, self.samples = self._held[:0], self.samples + n
            self._make_room()

    def decibels(self) -> Doubles:
        """(columns, bins), the lowest frequency first. NaN where no sample came."""
        used = max(-(-self.samples // (HOP * self.span)), 1)
        with np.errstate(all="ignore"):
            levels: Doubles = 10 * np.log10(self._sums[:used] / self._counts[:used, None] + 1e-30)
        return levels

    def _make_room(self) -> None:
        while self.samples > COLUMNS * self.span * HOP:
            for table in self._sums, self._counts:
                table[: COLUMNS // 2], table[COLUMNS // 2 :] = table[::2] + table[1::2], 0
            self.span *= 2
