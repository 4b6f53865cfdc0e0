"""A fast-convolution filter bank: one forward FFT of a wide band serves any number of narrow channels.

It is overlap-save with the decimation done in the spectrum (Borgerding, IEEE Signal Processing Magazine,
March 2006). A row is one transform, and moves on by three quarters of its length. Bins count from the band's
lower edge, so 0 Hz is bin `size // 2`.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.blanker import blank, block_for
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.jit import summing_kernel
from pfdemod.core.threads import map_on_cores

BIN_HZ = 75  # a quarter of the lowest baud, so that such a signal can be told from a bare carrier
SMALLEST = 256  # bins
STEP = 48  # rows that are worked on together: about half a second
BATCH = 8  # rows that are transformed and averaged at a time. scipy vectorises across them
WORTH_A_THREAD = 8192  # bins
GRID = 8  # a channel that is centred on a multiple of this starts every row at the same phase
KAISER_BETA = 7  # about 70 dB against neighbours
EDGE = 10  # half the bins of a filter's steepest slope: 4·√(1 + (β/π)²)
NOISE_SAMPLES = 1 << 17


class Step(NamedTuple):
    """Never changed once a later one exists, or a channel has read it."""

    start: int  # its first row
    spectra: IQ  # (rows, bins), with no window
    powers: Doubles  # (batches, bins): means under Hann's window. White noise gives its variance
    filled: float  # the rows' worth of input in it. The rest of a stream's last step is padding
    unblanked: IQ | None = None  # the spectra with their sparks, if any were kept

    @property
    def power(self) -> Doubles:
        return self.mean(self.powers)

    @property
    def batches(self) -> list[range]:
        """Their rows, counted from the step's first."""
        count = len(self.spectra)
        return [range(first, min(first + BATCH, count)) for first in range(0, count, BATCH)]

    def mean(self, by_batch: Doubles) -> Doubles:
        mean: Doubles = np.array([len(rows) / len(self.spectra) for rows in self.batches]) @ by_batch
        return mean

    @property
    def stop(self) -> int:
        return self.start + len(self.spectra)

    def bins(self, low: int, high: int) -> IQ:
        """Beyond one edge of the band lies the other."""
        if low >= 0 and high <= self.spectra.shape[1]:
            return self.spectra[:, low:high]
        return self.spectra.take(np.arange(low, high), axis=1, mode="wrap")

    def __deepcopy__(self, memo: Any) -> "Step":
        return self


class FilterBank:
    """The forward half. Row r stands for the `hop` samples in its middle."""

    def __init__(self, sample_rate: float, keeps_sparks: bool = False) -> None:
        """Sparks are blanked. In a narrow band that costs symbols, so they may be kept for mending."""
        wanted = max(round(sample_rate / BIN_HZ), SMALLEST)
        self.size = 2 * GRID * int(fft.next_fast_len(-(-wanted // (2 * GRID)), real=True))
        self.hop, self.bin_hz = self.size * 3 // 4, sample_rate / self.size
        self.row = 0  # the next
        self._blanker_block = block_for(sample_rate)
        self._keeps_sparks = keeps_sparks
        self._margin = self.size // 8
        self._held, self._count = np.zeros(STEP * self.hop + 2 * self._margin, np.complex64), self._margin

    def push(self, samples: IQ) -> Iterator[Step]:
        while len(samples):
            taken = min(len(samples), len(self._held) - self._count)
            self._held[self._count : self._count + taken] = samples[:taken]
            self._count, samples = self._count + taken, samples[taken:]
            if self._count == len(self._held):
                yield self._transform(STEP, STEP)

    def flush(self) -> Iterator[Step]:
        """The rest, filled up with silence. It then starts afresh."""
        left = (self._count - self._margin) / self.hop
        while left > 0:
            rows = min(math.ceil(left), STEP)
            self._held[self._count :] = 0
            self._count = max(self._count, rows * self.hop + 2 * self._margin)
            yield self._transform(rows, min(left, STEP))
            left -= STEP
        self._held[: self._margin], self._count = 0, self._margin

    def _transform(self, rows: int, filled: float) -> Step:
        samples = self._held.copy() if self._keeps_sparks else self._held
        sparks = blank(samples[: self._count].view(np.float32), self._blanker_block)
        unblanked = self._spectra(self._held, rows)[0] if sparks and self._keeps_sparks else None
        step = Step(self.row, *self._spectra(samples, rows), filled, unblanked)
        kept = self._held[rows * self.hop : self._count]
        self._held[: len(kept)], self._count = kept, len(kept)
        self.row += rows
        return step

    def _spectra(self, samples: IQ, rows: int) -> tuple[IQ, Doubles]:
        blocks = sliding_window_view(samples, self.size)[:: self.hop][:rows]
        spectra = np.empty((rows, self.size), np.complex64)

        def batch(first: int) -> Doubles:
            part = spectra[first : first + BATCH]
            np.multiply(blocks[first : first + BATCH], _alternating(self.size), out=part)
            if not np.may_share_memory(done := fft.fft(part, overwrite_x=True), part):
                part[:] = done
            return mean_power(part, self.size)

        return spectra, np.array(map_on_cores(batch, range(0, rows, BATCH), self.size >= WORTH_A_THREAD))


class Passband(NamedTuple):
    """A gentle slope keeps a spark short, so that it can be taken out later."""

    low: float  # bins, between which it is flat
    high: float
    below: float  # the lengths of its slopes, which are at least 2·EDGE
    above: float
    noise: float  # the floor, as in `Step.power`


class Downconverter:
    """One channel of `size` bins. Its `centre` may glide, with no jump in phase.

    What the filter takes out is filled with noise at the floor's level, because whatever reads the channel
    judges a signal against the noise beside it.
    """

    def __init__(self, size: int, centre: float) -> None:
        self.size, self.hop = size, size * 3 // 4
        self.tune(centre)

    def tune(self, centre: float) -> None:
        self.centre, self._turns = float(_on_grid(centre)), 0.0

    def take(self, steps: Sequence[Step], start: int, stop: int, band: Passband, glide: float = 0) -> IQ:
        """The samples of these rows. The centre moves by `glide` bins in each."""
        middle, half, wide = _on_grid(self.centre), self.size // 2, steps[0].spectra.shape[1]
        rows = np.concatenate(
            [
                step.bins(middle - half, middle + half)[max(start - step.start, 0) : stop - step.start]
                for step in steps
                if step.start < stop and start < step.stop
            ]
        )
        passed, stopped = _response(band, middle - half, self.size)
        rows *= passed * np.float32(1 / wide)
        rows += _noise(start, rows.shape) * (stopped * np.float32(np.sqrt(band.noise / wide)))
        blocks = fft.ifft(rows, norm="forward", overwrite_x=True)
        samples: IQ = (blocks[:, self.size // 8 : -self.size // 8] * _alternating(self.hop)).ravel()
        if glide or self._turns or self.centre != middle:
            places = np.arange(len(samples) + 1) / self.hop
            turns = self._turns + 0.75 * places * (self.centre - middle + glide * places / 2)
            self.centre, self._turns = self.centre + glide * (stop - start), float(turns[-1] % 1)
            return turn_back(samples, turns[:-1])
        return samples


def hann(bins: IQ) -> IQ:
    """What Hann's window would have made of all but the outermost two, at the same noise power."""
    windowed: IQ = (bins[..., 1:-1] - (bins[..., :-2] + bins[..., 2:]) * np.float32(0.5)) * np.float32(
        1.5**-0.5
    )
    return windowed


def mean_power(rows: IQ, size: int) -> Doubles:
    """As in `Step.power`, for some or all of the bins of a transform of this size."""
    return _hann_power(rows.view(np.float32)) / (len(rows) * size)


@summing_kernel
def _hann_power(interleaved: Floats) -> Doubles:
    """Σ |hann(row)|² over the rows, in doubles, since the input may be in any unit."""
    size = interleaved.shape[1]
    squares = np.zeros(size)
    for row in interleaved:
        below, middle, above, sums = row[:-4], row[2:-2], row[4:], squares[2:-2]
        for n in range(size - 4):
            sums[n] += np.float64(middle[n] - np.float32(0.5) * (below[n] + above[n])) ** 2
    power = np.empty(size // 2)
    for k in range(size // 2):
        power[k] = (squares[2 * k] + squares[2 * k + 1]) / 1.5
    power[0], power[-1] = power[1], power[-2]
    return power


def _on_grid(centre: float) -> int:
    return GRID * round(centre / GRID)


@lru_cache(maxsize=32)
def _alternating(length: int) -> IQ:
    """Changing every other sign moves 0 Hz between a spectrum's edge and its middle."""
    return np.resize(np.array([1, -1], np.complex64), length)


def _response(band: Passband, first: int, size: int) -> tuple[Floats, Floats]:
    """In a channel that starts at bin `first`; and its complement in power."""
    bins, passed = np.arange(size), np.ones(size)
    if band.high - band.low >= size:  # the channel is the whole band
        return passed.astype(np.float32), np.zeros(size, np.float32)
    sides = (bins, band.low - first, band.below), (size - bins, first + size - band.high, band.above)
    for inwards, room, slope in sides:
        length = max(min(slope, room), 2 * EDGE)
        passed *= np.interp((inwards - max(room, length)) / length, *_rise())
    return passed.astype(np.float32), np.sqrt(1 - passed**2).astype(np.float32)


@lru_cache(maxsize=1)
def _rise() -> tuple[Doubles, Doubles]:
    """A slope from -1 to 0: the integral of the main lobe of a Kaiser window that fits in the overlap."""
    bins = np.arange(1 - EDGE, EDGE, dtype=np.float64)
    lobe = np.sinc(np.sqrt((bins / 4) ** 2 - (KAISER_BETA / np.pi) ** 2 + 0j)).real
    return np.linspace(-1, 0, 2 * EDGE), np.append(0, lobe.cumsum() / lobe.cumsum()[-1])


def _noise(row: int, shape: tuple[int, ...]) -> IQ:
    """Of unit power, and always the same for a row."""
    starts = (row + np.arange(shape[0])) * 7919 % NOISE_SAMPLES
    rows: IQ = sliding_window_view(_noise_table(), shape[1])[starts % (NOISE_SAMPLES - shape[1])]
    return rows


@lru_cache(maxsize=1)
def _noise_table() -> IQ:
    reals = np.random.default_rng(0).standard_normal(2 * NOISE_SAMPLES, np.float32)
    return (reals * np.float32(0.5**0.5)).view(np.complex64)
