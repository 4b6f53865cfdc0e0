"""An on-off keyed burst of which nothing is known. Within a pulse the carrier is added up coherently."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.modems.pulses.repeats import add_repeats
from pfdemod.core.modems.pulses.runs import TICKS, Runs
from pfdemod.core.modems.pulses.slicing import (
    AMPLE,
    SURE,
    Slicing,
    Tone,
    rice,
    rough_runs,
    slice_runs,
)
from pfdemod.core.modems.pulses.train import Train

FAINTEST = 4  # the SNR in a window from which pulses can be made out
LONGEST_WINDOW = 0.002  # seconds
MATCHED = 0.65  # of a unit: the longest window. A longer one blurs the edges
MOST_ON = 0.9  # of the time
MOST_LEAK = 0.55  # of a pulse's size, that is left in a gap
FADE = 48 * TICKS  # the time on air over which the level is averaged
CREST = 1.2  # over the size that few samples reach
MISTUNED = 0.05  # turns in a unit
MOST_TICKS = 200_000  # no sensor keys so fast for so long
RESOLUTION = 200  # Hz


class Levels(NamedTuple):
    on: Doubles | float  # the carrier's size, for each tick if it fades
    off: float
    noise: float  # its power in a window


Decision = Callable[[Doubles, Levels], Doubles]


def rice_decision(sizes: Doubles, levels: Levels) -> Doubles:
    """Rice against Rayleigh, or against Rice where some carrier leaks through."""
    on, off, noise = levels
    return rice(sizes, on, noise) - (rice(sizes, off, noise) if off else 0)


def read_on_off(
    samples: IQ, rate: float, noise: float, reach: float, decision: Decision = rice_decision
) -> Train | None:
    """`noise` is a sample's power, were it white. The carrier is within `reach` Hz of the centre."""
    if _is_steady(samples[len(samples) // 3 : -len(samples) // 3 : 3], noise):
        return None
    samples = _limited(samples)
    carrier = _carrier(samples, rate, reach)
    tone = Tone(samples, carrier / rate)
    if not (first := _first_window(tone, noise, rate)):
        return None
    window, size = first
    tick, level, leak = max(window / 3, 1), np.full(1, size), 0.0
    for is_rough in True, True, False:
        if len(samples) > MOST_TICKS * tick:
            return None
        sizes = np.abs(tone.means(window, tick))
        on = np.interp(np.linspace(0, 1, len(sizes)), np.linspace(0, 1, len(level)), level)
        levels = Levels(on, leak, max(noise / window, size**2 / AMPLE))
        llr = decision(sizes, levels) * min(tick / window, 1)
        snr = size**2 * TICKS * tick / noise
        if is_rough:
            if not (runs := rough_runs(llr)):
                return None
            level, size, leak = _levels(sizes, runs, noise / window, window / tick)
            if leak > MOST_LEAK * size or not _is_quiet_between(samples, runs, tick, size):
                return None
            unit = runs.unit * tick
            if abs(error := _mistuning(tone, runs, tick)) * unit > MISTUNED:
                carrier += error * rate
                tone = Tone(samples, carrier / rate)
            tick = max(unit / TICKS, 0.5)
            window = max(round(min(MATCHED * unit, AMPLE * noise / size**2)), 2)
    if not (slicing := slice_runs(llr, snr)):
        return None
    slicing, copies = _with_repeats(llr, snr, slicing)
    seconds, runs = tick / rate, slicing.runs
    # In noise the threshold lies above half of a pulse's size, which makes each pulse that much shorter.
    lost = window / rate * (math.sqrt(1 + 4 * levels.noise / size**2) - 1)
    widths = slicing.widths * seconds + np.resize([lost, -lost], len(slicing.widths))
    widths = np.maximum(widths, seconds)
    before, *inner, after = runs.doubts()
    doubts = np.array([before + inner[0], *inner[1:-1], inner[-1] + after])
    edges = runs.edges.astype(float) * seconds
    return Train("ook", edges, widths, runs.unit * seconds, carrier, snr, doubts, copies)


def _is_steady(samples: IQ, noise: float) -> bool:
    """Most strong signals have a constant envelope, and this spares them the rest."""
    power = np.abs(samples).astype(np.float64) ** 2
    signal = power.mean() - noise
    return bool(signal > noise and power.var() - noise * (noise + 2 * signal) < (1 / MOST_ON - 1) * signal**2)


def _limited(samples: IQ) -> IQ:
    """A spark that the band's blanker has missed would pass for a pulse."""
    sizes = np.abs(samples)
    limit = CREST * np.quantile(sizes[::3], 0.98) + TINY
    limited: IQ = samples * np.float32(limit) / np.maximum(sizes, np.float32(limit))
    return limited


def _mistuning(tone: Tone, runs: Runs, tick: float) -> float:
    """In cycles a sample, by the turn within pulses. The spectrum's peak may be any line of their comb."""
    window = max(round(runs.unit * tick / 2), 2)
    means, lag = tone.means(window, tick), math.ceil(window / tick)
    turn = np.vdot((means * runs.on)[:-lag], (means * runs.on)[lag:])
    return float(np.angle(turn)) / (2 * np.pi * lag * tick)


def _carrier(samples: IQ, rate: float, reach: float) -> float:
    size = min(fft.next_fast_len(round(rate / RESOLUTION)), len(samples))
    rows = samples[: len(samples) // size * size].reshape(-1, size)
    power = uniform_filter1d((np.abs(fft.fft(rows)) ** 2).sum(0), 3, mode="wrap")
    hertz = fft.fftfreq(size, 1 / rate)
    return float(hertz[np.argmax(power * (np.abs(hertz) <= reach + RESOLUTION))])


def _first_window(tone: Tone, noise: float, rate: float) -> tuple[int, float] | None:
    """The shortest in which pulses stand out, and their size: from the second and fourth moments."""
    window = 3
    while window < min(LONGEST_WINDOW * rate, len(tone.samples) / 32):
        power = np.abs(tone.means(window, window)) ** 2 / (noise / window)
        second = power.mean() - 1
        fourth = (power**2).mean() - 2 - 4 * second
        if second > 4 * len(power) ** -0.5 and fourth > FAINTEST * second:
            size = float(np.sqrt(fourth / second * noise / window))
            return (window, size) if second**2 < MOST_ON * fourth else None
        window = round(1.4 * window)
    return None


def _levels(sizes: Doubles, runs: Runs, noise: float, window: float) -> tuple[Doubles, float, float]:
    """The pulses' size at each tick and in all, and that of the gaps; from windows that hold no edge."""
    is_on, span = runs.on > 0.5, slice(runs.edges[0], runs.edges[-1])
    inside = max(min(round(window), int(runs.unit)), 1)
    pulses = np.flatnonzero(minimum_filter1d(is_on, inside))
    gaps = sizes[span][minimum_filter1d(~is_on, inside)[span]]
    power = np.maximum(sizes[pulses] ** 2 - noise, 0)
    fading = np.interp(np.arange(len(sizes)), pulses, uniform_filter1d(power, FADE))
    leak = float(np.median(gaps)) ** 2 - 1.5 * noise
    return np.sqrt(np.maximum(fading, power.mean() / 9)), float(power.mean()) ** 0.5, max(leak, 0) ** 0.5


def _is_quiet_between(samples: IQ, runs: Runs, tick: float, size: float) -> bool:
    """One tone of FSK has gaps too, but in those the power has only moved."""
    bounds = (runs.edges * tick).astype(np.int64)
    energies = np.add.reduceat(np.abs(samples[: bounds[-1]]) ** 2, bounds[:-1].clip(max=bounds[-1] - 1))
    lengths = np.diff(bounds)
    is_short = lengths[1::2] <= np.median(lengths[1::2])
    on, off = energies[::2].sum() / lengths[::2].sum(), energies[1::2][is_short].sum()
    return bool(on - off / max(lengths[1::2][is_short].sum(), 1) > size**2 / 4)


def _with_repeats(llr: Doubles, snr: float, alone: Slicing) -> tuple[Slicing, int]:
    """With the number of copies that were added up."""
    if alone.doubt > SURE:
        total, copies = add_repeats(llr, alone.runs.edges[0], alone.runs.edges[-1])
        added = slice_runs(total, snr * copies) if copies > 1 else None
        if added and added.doubt / copies < alone.doubt:
            return added, copies
    return alone, 1
