"""Publishes the spectrum of one stream's input, for a waterfall, while someone subscribes."""

import time
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.dsp.spectrogram import frequencies_of, power_of
from pfdemod.daemon.outlet import Outlet
from pfdemod.protocols import messages
from pfdemod.receiver.settings import ReceiverSettings

BINS = 512
ROW_SECONDS = 0.25
# The cost does not grow with the sample rate: only so many slices of each second are transformed.
SLICES_A_SECOND = 128
MOST_SLICES = 128  # in one row, where input comes in long messages or faster than real time
LOWEST_DB = -200


class Spectra:
    """Welch's method, on slices that are spread evenly over the input."""

    def __init__(self, stream: str, outlet: Outlet) -> None:
        self._stream, self._outlet = stream, outlet
        self._topic = messages.topic("spectrum", stream)
        self._slices: deque[NDArray[Any]] = deque(maxlen=MOST_SLICES)
        self._begun: NDArray[Any] | None = None  # a slice that the next samples complete
        self._ahead = 0  # samples before the next slice
        self._form: object = None
        self._due = 0.0

    def see(self, samples: NDArray[Any], settings: ReceiverSettings) -> None:
        """Take (n, channels) samples as they came in."""
        rate, channels = settings.sample_rate, samples.shape[1]
        if not (rate and (settings.takes_signal or settings.framing) and self._outlet.wants(self._topic)):
            self._form = None
            return
        if (form := (rate, channels, samples.dtype)) != self._form:
            self._form, self._begun, self._ahead = form, None, 0
            self._slices.clear()
        length = 2 * BINS if channels % 2 else BINS  # half of a real signal's spectrum mirrors the other
        self._cut(samples, length, max(length, int(rate / SLICES_A_SECOND)))
        if self._slices and (now := time.monotonic()) >= self._due:
            self._due = now + ROW_SECONDS
            self._send(rate)

    def _cut(self, samples: NDArray[Any], length: int, stride: int) -> None:
        if self._begun is not None:
            samples, self._begun = np.concatenate([self._begun, samples]), None
        starts = range(self._ahead, len(samples) - length + 1, stride)
        self._slices.extend(samples[start : start + length].copy() for start in starts[-MOST_SLICES:])
        following = self._ahead + len(starts) * stride
        if following < len(samples):
            self._begun = samples[following:].copy()
        self._ahead = max(following - len(samples), 0)

    def _send(self, rate: float) -> None:
        with np.errstate(all="ignore"):  # a sample may be huge, or no number
            slices = _as_signal(np.stack(self._slices))
            decibels = 10 * np.log10(power_of(slices).mean(0))
        self._slices.clear()
        decibels = np.maximum(np.nan_to_num(decibels, nan=LOWEST_DB, posinf=LOWEST_DB), LOWEST_DB)
        low, high = rate * frequencies_of(slices)[[0, -1]]
        self._outlet.send(messages.encode_spectrum(self._stream, messages.SpectrumData(decibels, low, high)))


def _as_signal(slices: NDArray[Any]) -> NDArray[Any]:
    """From (slices, length, channels) to (antennas, slices, length). Channels in pairs are I and Q."""
    floats = np.nan_to_num(slices.astype(np.float32), posinf=0, neginf=0, copy=False)
    if slices.dtype.kind == "u":
        floats -= np.iinfo(slices.dtype).max / 2
    return np.moveaxis(floats if slices.shape[2] % 2 else floats.view(np.complex64), 2, 0)
