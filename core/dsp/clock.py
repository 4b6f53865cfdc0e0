"""Symbol timing. A signal's two band edges carry the same data, so they beat at the baud."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.lines import follow
from pfdemod.core.dsp.smoothing import TINY, local_power
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.jit import summing_kernel

MAX_CLOCK_ERROR = 0.062  # all that a line of one sample for each GROUP can tell
GROUP = 8  # symbols to one sample of the line
LEVEL_SPAN = 32  # symbols
HOP, SPANS = 32, (512, 128, 32, 8)  # samples of the line
SURE = 16  # a prominence that noise does not reach
EDGE_WIDTH = 0.25  # bauds
EDGE_RATE = 0.5  # samples a symbol


def clock_line(spectrum: Spectrum, centre: float) -> IQ:
    """The beat of the two edges of a sharply filtered band, one sample for each `GROUP` symbols."""
    upper, lower = (spectrum.band(centre + side, 0, EDGE_WIDTH, EDGE_RATE) for side in (0.5, -0.5))
    return _levelled(_grouped(upper * lower.conj(), round(GROUP * EDGE_RATE)))


def baseband_clock_line(band: Floats, reach: int) -> IQ:
    """The same for two levels with long skirts, from the squared change over `reach` samples each way.

    This is Oerder and Meyr's estimate. The change leaves out the lows, which say nothing of the time.
    """
    return _levelled(_squared_changes(band, reach))


def _levelled(beat: IQ) -> IQ:
    """Or the loud noise beside an FM burst would rule."""
    return beat * (1 / local_power(np.abs(beat), LEVEL_SPAN // GROUP))


def _grouped(x: IQ, count: int) -> IQ:
    return x[: len(x) // count * count].reshape(-1, count) @ np.ones(count, np.complex64)


@summing_kernel
def _squared_changes(band: Floats, reach: int) -> IQ:
    length = GROUP * OVERSAMPLING
    squares, later = np.zeros(len(band), np.float32), band[2 * reach :]
    inside = squares[reach:]
    for n in range(len(later)):
        inside[n] = (later[n] - band[n]) * (later[n] - band[n])
    beat = np.empty(len(band) // length, np.complex64)
    for k in range(len(beat)):
        part, real, imag = squares[k * length : (k + 1) * length], np.float32(0), np.float32(0)
        for n in range(0, length, OVERSAMPLING):
            real, imag = real + part[n + 2] - part[n], imag + part[n + 1] - part[n + 3]
        beat[k] = complex(real, imag)
    return beat


def prominence(line: IQ) -> float:
    """How far the line's strongest frequency stands above the average one, in power."""
    power = np.abs(fft.fft(line, 2 * fft.next_fast_len(len(line)))) ** 2
    return float(power.max() / (power.mean() + TINY))


def symbol_times(line: IQ, expected: float = 0) -> Doubles:
    """Where the middle of each symbol lies, in nominal symbols, if the baud is about `expected` higher."""
    turns = follow(line, MAX_CLOCK_ERROR * GROUP, HOP, SPANS, expected * GROUP)
    return ticks(np.arange(len(line), dtype=np.float64) * GROUP + (GROUP - 1) / 2, turns)


def ticks(places: Doubles, ahead: Doubles) -> Doubles:
    """When a clock ticks that is so many symbols `ahead` of time at these evenly spaced places."""
    # A point beyond each end carries the clock on to the first and last symbol.
    places, ahead = (np.concatenate(([2 * x[0] - x[1]], x, [3 * x[-1] - 2 * x[-2]])) for x in (places, ahead))
    count = places + ahead
    times: Doubles = np.interp(np.arange(np.ceil(count[0]), count[-1]), count, places)
    return times


@summing_kernel
def sample_at(x: NDArray[Any], times: Doubles) -> NDArray[Any]:
    """A band at these times, in symbols, by cubic interpolation. Beyond its ends it keeps its last value."""
    out = np.empty(len(times), x.dtype)
    one, half, sixth = np.float32(1), np.float32(1 / 2), np.float32(1 / 6)
    for k in range(len(times)):
        time = min(max(times[k] * OVERSAMPLING, 1.0), len(x) - 3.0)
        n = np.uint32(time - 1)  # unsigned, which spares a check on each index
        u = np.float32(time - 1 - n)
        before, after, later = u + one, u - one, u - one - one
        outer = (x[n + 3] * before - x[n] * later) * (u * after * sixth)
        inner = (x[n + 1] * after - x[n + 2] * u) * (before * later * half)
        out[k] = outer + inner
    return out
