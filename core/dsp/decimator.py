"""Narrowing a wide stream to the band in which the signal is sought."""

from functools import lru_cache

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.jit import summing_kernel

REACH = 6  # output samples that the filter spans each way: flat over two thirds of the output's band
KAISER_BETA = 6.5  # about 68 dB against aliases


class Decimator:
    """Keeps the band about `centre` (cycles a sample) where it is. Output k lies on input k·factor."""

    def __init__(self, factor: int, channels: int, centre: float = 0) -> None:
        self._factor, self._weights = factor, _weights(factor, channels, centre)
        self._silence = np.zeros((REACH * factor, channels), np.float32)
        self._held = self._silence

    def push(self, samples: Floats) -> Floats:
        if self._factor == 1:
            return samples
        samples = np.concatenate((self._held, samples))
        out = _filter(samples.ravel(), self._weights, self._factor * samples.shape[1])
        self._held = samples[len(out) * self._factor :].copy()
        return out

    def silence(self, count: int) -> Floats:
        """As if that many zeros were pushed. Once the filter has emptied, they need no filtering."""
        spared = max(0, count // self._factor - 2 * REACH - 1)
        ringing = self.push(np.zeros((count - spared * self._factor, self._held.shape[1]), np.float32))
        return np.pad(ringing, ((0, spared), (0, 0)))

    def flush(self) -> Floats:
        """What the filter still holds. It then starts afresh."""
        out = self.push(self._silence if self._factor > 1 else self._silence[:0])
        self._held = self._silence
        return out


@lru_cache(maxsize=16)
def _weights(factor: int, channels: int, centre: float) -> Floats:
    offsets = np.arange(-REACH * factor, REACH * factor + 1)
    taps = np.sinc(offsets / factor) * np.kaiser(len(offsets), KAISER_BETA) / factor
    turned = taps * np.exp(-2j * np.pi * centre * offsets)
    # A complex product as a real matrix, for each antenna: I and Q stay interleaved as they came.
    times_j = np.kron(np.eye(channels // 2), [[0, -1], [1, 0]]) if channels > 1 else np.zeros((1, 1))
    return (np.kron(turned.real, np.eye(channels)) + np.kron(turned.imag, times_j)).astype(np.float32)


@summing_kernel
def _filter(interleaved: Floats, weights: Floats, stride: int) -> Floats:
    channels, length = weights.shape
    out = np.empty((max(0, (len(interleaved) - length) // stride + 1), channels), np.float32)
    for k in range(len(out)):
        window = interleaved[k * stride : k * stride + length]
        for channel in range(channels):
            total = np.float32(0)
            for n in range(length):
                total += window[n] * weights[channel, n]
            out[k, channel] = total
    return out
