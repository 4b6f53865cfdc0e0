"""A burst of FSK of which nothing is known: each packet is read with a matched filter for each tone."""

from collections.abc import Iterator

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.modems.pulses.runs import TICKS, any_widths, decide
from pfdemod.core.modems.pulses.slicing import AMPLE, Tone, rice, slice_runs
from pfdemod.core.modems.pulses.train import FEWEST_PULSES, Train

SHORTEST, LONGEST = 0.001, 0.3  # seconds: of a packet
STEADY = 0.35  # the variance of a packet's power over its squared mean, beyond what the noise explains
WINDOWS = (2, 4, 8, 16, 32, 64, 128)  # samples
MATCHED = 0.8  # of a unit: the window
APART = 0.8  # the least shift for which each tone has a filter of its own, in bauds
BANDS, DEPTH = 64, 30  # of the filter; and how far below the strongest it takes a band for noise


def read_shifts(samples: IQ, rate: float, noise: float) -> list[Train]:
    """`noise` is a sample's power, were it white."""
    trains, filtered = [], _filtered(samples, noise)
    for start, stop in _packets(filtered, rate):
        found = _discriminate(filtered[start:stop])
        if found and (train := _read(samples[start:stop], rate, noise, *found)):
            trains.append(train.moved(start / rate))
    return trains


def _filtered(samples: IQ, noise: float) -> IQ:
    """By Wiener's filter. Between tones that lie far apart there is only noise."""
    bins = fft.fft(samples, fft.next_fast_len(len(samples)))
    power = uniform_filter1d(np.abs(bins).astype(np.float64) ** 2, len(bins) // BANDS | 1, mode="wrap")
    signal = np.maximum(power - noise * len(samples), 0)
    filtered: IQ = fft.ifft(bins * (signal / (signal + signal.max() / DEPTH + TINY)).astype(np.float32))
    return filtered[: len(samples)]


def _packets(samples: IQ, rate: float) -> Iterator[tuple[int, int]]:
    """Stretches of steady power."""
    block = max(round(SHORTEST * rate / TICKS), 8)
    power = np.abs(samples[: len(samples) // block * block].reshape(-1, block)).astype(np.float64) ** 2
    means = power.mean(1)
    low, high = np.quantile(means, 0.1), uniform_filter1d(means, TICKS).max()
    if high <= 1.5 * low:
        return
    middle = (low + high) / 2 if high < 9 * low else high / 4 + low
    edges = decide(np.clip(6 * (means - middle) / (middle - low), -3, 3), any_widths(TICKS, 2 * TICKS)).edges
    for start, stop in edges.reshape(-1, 2).tolist():
        inner = power[start + 1 : stop - 1]
        if SHORTEST < (stop - start) * block / rate < LONGEST and inner.size:
            signal = inner.mean() - low
            if inner.var() - low * (low + 2 * signal) < STEADY * inner.mean() ** 2:
                yield max(start - 1, 0) * block, (stop + 1) * block


def _read(samples: IQ, rate: float, noise: float, frequencies: Doubles, unit: float) -> Train | None:
    tones = [Tone(samples, each) for each in frequencies]
    for _ in range(2):  # the second time with a truer unit
        tick, window = unit / TICKS, max(round(MATCHED * unit), 2)
        low, high = (np.abs(tone.means(window, tick)) for tone in tones)
        stronger = np.maximum(low, high)
        size = float(np.median(stronger))
        sent = np.flatnonzero(uniform_filter1d(stronger, TICKS) > 0.6 * size)
        if len(sent) < FEWEST_PULSES * TICKS:
            return None
        low, high = (each[sent[0] : sent[-1]] for each in (low, high))
        spread = max(noise / window, size**2 / AMPLE)
        llr = (rice(high, size, spread) - rice(low, size, spread)) * tick / window
        snr = size**2 * unit / noise
        # A lower tone at each end, since the runs begin and end with one.
        if not (slicing := slice_runs(np.pad(llr, 2 * TICKS, constant_values=-4), snr)):
            return None
        runs, widths, _ = slicing
        unit, seconds = runs.unit * tick, tick / rate
    before, after = max(runs.edges[0] - 2 * TICKS, 0), max(len(llr) + 2 * TICKS - runs.edges[-1], 0)
    widths = np.concatenate(([0, before], widths, [after, 0])) * seconds
    doubts = np.pad(runs.doubts()[3:-3], 4)  # a packet's ends are ragged, and hold nothing
    carrier = float(frequencies.mean() * rate)
    edges = (sent[0] + np.concatenate(([0, 0], runs.edges - 2 * TICKS, [len(llr)] * 2))) * seconds
    return Train("fsk", np.maximum.accumulate(edges), widths, unit / rate, carrier, snr, doubts)


def _discriminate(samples: IQ) -> tuple[Doubles, float] | None:
    """The tones in cycles a sample, and the unit: by a discriminator, smoothed so as to part them best."""
    turns = samples[1:] * samples[:-1].conj()
    swing = turns.imag
    best, is_high = 0.0, swing > 0
    for window in WINDOWS:
        smooth = uniform_filter1d(swing, window)
        upper = smooth > np.quantile(smooth[::window], [0.1, 0.9]).mean()
        if np.count_nonzero(np.diff(upper)) < 2 * FEWEST_PULSES:
            break
        share = upper.mean()
        parted = (smooth[upper].mean() - smooth[~upper].mean()) ** 2 * share * (1 - share) / smooth.var()
        if parted > best:
            best, is_high = parted, upper
    if not best:
        return None
    widths = np.diff(np.flatnonzero(np.diff(is_high)))
    unit = float(widths[widths <= 1.4 * np.quantile(widths, 0.4)].mean())
    if unit < 2:
        return None
    low, high = (_tone(samples[1:] * each, unit) for each in (~is_high, is_high))
    if (high - low) * unit < APART:  # their spectra merge. Filters further apart act as a discriminator
        centre = sum(np.angle(turns[each].sum()) for each in (~is_high, is_high)) / (4 * np.pi)
        low, high = centre - APART / unit / 2, centre + APART / unit / 2
    return np.array([low, high]), unit


def _tone(samples: IQ, unit: float) -> float:
    """The peak of the spectrum, smoothed to the width of a symbol's."""
    size = 1 << int(np.log2(16 * unit) + 1)
    rows = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)
    power = (np.abs(fft.fft(rows)) ** 2).sum(0)
    for _ in range(2):
        power = uniform_filter1d(power, int(size / unit / 2) | 1, mode="wrap")
    return float(fft.fftfreq(size)[power.argmax()])
