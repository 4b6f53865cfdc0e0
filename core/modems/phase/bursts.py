"""When a signal is on the air, judged by its power alone. Frequencies are in bauds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.smoothing import TINY, smooth

FRAME = 4  # symbols to a transform, and so bins to the baud
ROW = 4  # frames that are summed
SEED = 12  # rows in which a burst must show: 192 symbols
RISE = 0.45  # over the noise, in one baud and one seed. That is six deviations
FADE = 1 / 3  # of the seed's power, at which a burst ends
STOP_BAND = 1 / 60  # of the highest power. Less is no noise that could matter, but a filter's doing


class Burst(NamedTuple):
    start: int  # samples
    stop: int
    strongest: float


def find_bursts(samples: IQ, period: float, reach: float) -> Iterator[Burst]:
    """The strongest first. Each is followed from its loudest stretch, by the spectrum that it has there.

    A signal may `reach` this far from its strongest frequency.
    """
    length = fft.next_fast_len(round(FRAME * period))
    count = len(samples) // (ROW * length)
    if count < SEED:
        return
    frames = fft.fft(samples[: count * ROW * length].reshape(count, ROW, length))
    rows = fft.fftshift(np.square(np.abs(frames)).sum(1), 1)
    frequencies = fft.fftshift(fft.fftfreq(length, 1 / period))
    seeds = _means(_means(np.pad(rows, ((0, 0), (FRAME // 2, FRAME // 2 - 1)), "wrap").T, FRAME).T, SEED)
    heights, free = seeds.max(1), np.ones(count, bool)
    while heights[first := int(heights.argmax())] > 0:
        strongest = float(frequencies[seeds[first].argmax()])
        near = np.abs(frequencies - strongest) < reach
        noise = noise_floor(seeds[first, near])
        if heights[first] < (1 + RISE) * noise:
            return
        weights = np.maximum(seeds[first] - (1 + RISE / 2) * noise, 0) * near
        power = (rows - noise) @ weights
        faded = np.flatnonzero((smooth(power, ROW) < FADE * np.median(power[first : first + SEED])) | ~free)
        middle = first + SEED // 2
        start, stop = faded[faded < middle].max(initial=-1) + 1, faded[faded > middle].min(initial=count)
        free[start:stop], heights[max(start - SEED, 0) : stop + 1] = False, 0
        if stop - start > SEED // 2:
            yield Burst(
                start * ROW * length, len(samples) if stop == count else stop * ROW * length, strongest
            )


def noise_floor(power: Floats) -> float:
    """Of a smooth spectrum, of which the signal may fill three quarters."""
    passed = np.sort(power[power >= STOP_BAND * power.max()])
    quiet = passed[passed <= (1 + RISE) * passed[len(passed) // 4]]
    return float(quiet[len(quiet) // 2]) + TINY


def _means(rows: Floats, count: int) -> Floats:
    """Of each `count` rows in a run."""
    sums = np.cumsum(rows, 0, np.float64)
    sums[count:] -= sums[:-count].copy()
    return (sums[count - 1 :] / count).astype(np.float32)
