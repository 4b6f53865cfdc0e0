"""The frequency of a spectral line that may be faint and steady, or strong and drifting, or come and go.

As with every average here, the longest look comes first: one spectrum of the whole segment. Shorter windows
overrule it where the line is surely somewhere else. Powers are in units of the noise, and so about log odds.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.jit import kernel, summing_kernel

DRIFT = 2  # bins from one window to the next; at more, the line would smear within each
TOLL = 2.4  # for each window on a ridge. Free to drift so, one in noise gathers about 1 more than its share.
HEARD = 4.0  # a power that noise has at one given place in fifty
STRETCHES = 16  # into which a sweep is cut
ODDS = 6.0  # in logarithms, against a segment of noise holding a ridge


def steady_frequency(line: IQ, limit: float, expected: float) -> float:
    """The likeliest within ±`limit`, if its error is mostly tiny but sometimes not (Cauchy's law)."""
    bins = 2 * fft.next_fast_len(len(line))
    reach = min(int(limit * bins) + 1, bins // 2 - 1)
    power = _powers(fft.fft(line, bins)[None], reach)[0]
    errors = np.arange(-reach, reach + 1, dtype=np.float32) - np.float32(expected * bins)
    peak = int(np.argmax(power - np.log(errors * errors + 4)))
    return float((_summit(power, peak) - reach) / bins)


def sweep(powers: Floats, hop: int) -> Doubles:
    """The straight line through a spectrogram that gathers most power (Hough's transform), at each row."""
    group = -(-len(powers) // STRETCHES)
    starts = np.arange(0, len(powers), group)
    middle, rise = _best_line(np.add.reduceat(powers, starts), len(powers) ** 0.5)
    places = (np.arange(len(powers)) - (group * len(starts) - 1) / 2) / (group * len(starts))
    frequencies: Doubles = (middle + rise * places) / (4 * hop)
    return frequencies


def overruled(found: Doubles, powers: Floats, hop: int, stride: int = 1) -> Doubles:
    """Frequencies, `stride` to each row of a spectrogram, changed wherever a ridge in it is surely better."""
    held = _powers_at(powers, found[::stride] * (4 * hop))
    return _merged(found, _ridge(powers, held) / (4 * hop), held > HEARD, stride)


def spectrogram(line: IQ, limit: float, hop: int) -> Floats:
    """Row k is centred on sample k·hop. Its bins are 1/(4·hop) apart, and the middle one is zero."""
    spectra = fft.fft(_windows(line, _taper(2 * hop)), overwrite_x=True)
    return _powers(spectra, min(int(limit * 4 * hop) + 1, 2 * hop - 1))


@cache
def _taper(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)


@summing_kernel
def _windows(line: IQ, taper: Floats) -> IQ:
    hop = len(taper) // 2
    windows = np.zeros((len(line) // hop + 2, 4 * hop), np.complex64)
    for row in range(len(windows)):
        skipped = hop if row == 0 else 0
        part = line[(row - 1) * hop + skipped : (row + 1) * hop]
        window, gains = windows[row, skipped:], taper[skipped:]
        for n in range(len(part)):
            window[n] = complex(part[n].real * gains[n], part[n].imag * gains[n])
    return windows


@summing_kernel
def _powers(spectra: IQ, reach: int) -> Floats:
    """From bin -reach to bin reach, over their mean."""
    count, bins = spectra.shape
    powers = np.empty((count, 2 * reach + 1), np.float32)
    for row in range(count):
        total = np.float32(TINY)
        for z, out in (
            (spectra[row, bins - reach :], powers[row]),
            (spectra[row, : reach + 1], powers[row, reach:]),
        ):
            for k in range(len(z)):
                out[k] = z[k].real * z[k].real + z[k].imag * z[k].imag
                total += out[k]
        scale = np.float32(2 * reach + 1) / total
        for k in range(2 * reach + 1):
            powers[row, k] *= scale
    return powers


@kernel
def _summit(power: Floats, peak: int) -> float:
    """Between the bins, by a parabola."""
    peak = min(max(peak, 1), len(power) - 2)
    left, top, right = power[peak - 1], power[peak], power[peak + 1]
    vertex = (right - left) / (2 * abs(2 * top - left - right) + TINY)
    return float(peak + min(max(vertex, -1.0), 1.0))


@kernel
def _powers_at(powers: Floats, bins: Doubles) -> Floats:
    """In each row, by a parabola. The last of `bins` serves for any rows beyond."""
    out = np.empty(len(powers), np.float32)
    for row, power in enumerate(powers):
        place = bins[min(row, len(bins) - 1)] + len(power) // 2
        k = min(max(int(place + 0.5), 1), len(power) - 2)
        u, left, top, right = min(max(place - k, -1.0), 1.0), power[k - 1], power[k], power[k + 1]
        out[row] = top + u * (right - left) / 2 + u * u * (left + right - 2 * top) / 2
    return out


@summing_kernel
def _best_line(powers: Floats, noise: float) -> tuple[float, float]:
    """In bins, its middle and its rise from end to end. A steeper one must gather a little more."""
    count, width = powers.shape
    padded = np.full((count, 2 * width), powers.mean(), np.float32)
    for row in range(count):
        for k in range(width):
            padded[row, width // 2 + k] = powers[row, k]
    sums, best, line = np.empty(width, np.float32), -np.inf, (0.0, 0.0)
    for rise in range(-(width // 2) * 2 + 2, width - 1, 2):
        sums[:] = 0
        for row in range(count):
            shifted = padded[row, round(width // 2 + rise * ((row + 0.5) / count - 0.5)) :]
            for k in range(width):
                sums[k] += shifted[k]
        score = np.float64(_highest(sums)) - noise * abs(rise) / (abs(rise) + 4)
        if score > best:
            best, line = score, (_summit(sums, int(sums.argmax())) - width // 2, float(rise))
    return line


@kernel
def _highest(x: Floats) -> np.float32:
    """Or zero. Positive floats are in the order of their bits, which are quicker to compare."""
    highest = np.int32(0)
    for bits in x.view(np.int32):
        highest = max(highest, bits)
    return np.int32(highest).view(np.float32)


@summing_kernel
def _ridge(powers: Floats, held: Floats) -> Doubles:
    """Viterbi's search for ridges that gather more than the powers `held`. NaN where there is none."""
    count, width = powers.shape
    reach, entry = width // 2, np.float32(np.log(count * width) + ODDS)
    # What the best path to each bin has gathered, beyond the best that is on no ridge in that row.
    leads = np.full((count + 1, width + 2 * DRIFT), -entry, np.float32)
    gains = np.zeros(count + 1, np.float32)  # the highest of those
    for row in range(count):
        before, now, power = leads[row], leads[row + 1, DRIFT : DRIFT + width], powers[row]
        cost, fresh = np.float32(held[row] + TOLL + gains[row]), gains[row] - entry
        for k in range(width):
            best = fresh
            for step in range(2 * DRIFT + 1):
                best = before[k + step] if before[k + step] > best else best
            now[k] = best + power[k] - cost
        gains[row + 1] = _highest(now)

    ridge, peak = np.full(count, np.nan), -1
    for row in range(count, 0, -1):
        if peak >= 0:
            near = leads[row, peak : peak + 2 * DRIFT + 1]
            step = int(near.argmax())
            peak = peak + step - DRIFT if near[step] > gains[row] - entry else -1
        if not 0 <= peak < width:
            peak = int(leads[row].argmax()) - DRIFT if gains[row] > 0 else -1
        if peak >= 0:
            ridge[row - 1] = _summit(powers[row - 1], peak) - reach
    return ridge


@kernel
def _merged(found: Doubles, ridge: Doubles, heard: NDArray[np.bool_], stride: int) -> Doubles:
    """A burst ends somewhere between two rows, so a ridge runs on, unless what was found is `heard` there."""
    merged, last = found.copy(), len(ridge) - 1
    for k in range(len(found)):
        row, share = min(k // stride, last), k % stride / stride
        later = min(row + 1, last)
        if not np.isnan(ridge[row] + ridge[later]):
            merged[k] = ridge[row] + (ridge[later] - ridge[row]) * share
        elif not np.isnan(ridge[row]):
            merged[k] = found[k] if share and heard[later] else ridge[row]
        elif not heard[row]:
            if not np.isnan(ridge[later]):
                merged[k] = ridge[later]
            elif row and not share and not np.isnan(ridge[row - 1]):
                merged[k] = ridge[row - 1]
    return merged
