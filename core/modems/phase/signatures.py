"""A first guess at a burst's carrier and model, from the shape of its spectrum. Frequencies are in bauds."""

import math
from bisect import bisect
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pfdemod.core.arrays import Bits, Doubles, Floats
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import TINY, local_mean, smooth
from pfdemod.core.dsp.spectrum import POWER_STEPS, Spectrum
from pfdemod.core.jit import summing_kernel
from pfdemod.core.modems.phase.bursts import RISE, noise_floor
from pfdemod.core.modems.phase.models import Family, PhaseModel

BLUR = POWER_STEPS // 6  # steps over which spectra are smoothed, so that idle patterns' lines count for less
EDGE = 0.07  # of the signal's highest density
SHIFT = POWER_STEPS * 3 // 4  # steps by which the carrier may lie off the middle between the edges
NARROWER, WIDER = 0.7, 1.5  # than those edges, that a model may be


class Guess(NamedTuple):
    model: PhaseModel
    carrier: float
    misfit: float  # the share of the spectrum's shape that it leaves unexplained


def guess(spectrum: Spectrum, strongest: float, reach: float, models: Family) -> Guess | None:
    """Each model's spectrum, with a level of noise, is fitted at each carrier by weighted least squares.

    The signal lies within `reach` of its `strongest` frequency.
    """
    frequencies, power = spectrum.power
    near = np.abs(frequencies - strongest) < reach
    fine, broad = (local_mean(power, np.ones_like(power), span)[near] for span in (BLUR, POWER_STEPS // 2))
    frequencies = frequencies[near]
    noise = noise_floor(broad)
    occupied = frequencies[broad > noise + max(EDGE * (broad.max() - noise), RISE / 2 * noise)]
    if not len(occupied):
        return None
    middle, half_width = float(occupied[-1] + occupied[0]) / 2, float(occupied[-1] - occupied[0]) / 2
    limits = NARROWER * half_width - 0.5, WIDER * half_width + 1
    models = models[slice(*(bisect(models, limit, key=lambda model: model.half_width) for limit in limits))]
    if not models:
        return None

    steps = math.ceil(models[-1].half_width + 0.5) * POWER_STEPS
    grid = middle + np.arange(-steps, steps + 1) / POWER_STEPS
    heard = np.maximum(np.interp(grid, frequencies, fine) / noise, 1 - RISE / 2)
    weights = np.maximum(np.interp(grid, frequencies, broad, np.inf, np.inf) / noise, 1) ** -2
    weights /= weights.sum()
    heard -= weights @ heard
    shapes = np.zeros((len(models), steps + SHIFT + 1), np.float32)
    for row, model in zip(shapes, models, strict=True):
        shape = _shape(model)[: len(row)]
        row[: len(shape)] = shape
    explained = _explained(shapes, _folded(weights), _folded(weights * heard))
    which, shift = divmod(int(explained.argmax()), 2 * SHIFT + 1)
    misfit = 1 - float(explained.max() / (weights @ np.square(heard) + TINY))
    return Guess(models[which], middle + (shift - SHIFT) / POWER_STEPS, misfit)


@summing_kernel
def _explained(shapes: Floats, weights: Floats, heard: Floats) -> Floats:
    """By each shape at each carrier, with a positive gain. `heard` is weighted already, and has no mean."""
    explained = np.empty((len(shapes), len(weights)), np.float32)
    for row in range(len(shapes)):
        for shift in range(len(weights)):
            mean = square = match = np.float32(0)
            for k in range(shapes.shape[1]):
                weighed = shapes[row, k] * weights[shift, k]
                mean, square = mean + weighed, square + weighed * shapes[row, k]
                match += shapes[row, k] * heard[shift, k]
            explained[row, shift] = (match > 0) * match * match / (abs(square - mean * mean) + TINY)
    return explained


def _folded(row: Doubles) -> Floats:
    """A row for each carrier, with the sum of both sides at each distance from it."""
    padded = np.zeros(len(row) + 4 * SHIFT, np.float32)
    padded[2 * SHIFT : -2 * SHIFT] = row
    shifted = sliding_window_view(padded, 2 * SHIFT + 1)
    folded: Floats = shifted[len(shifted) // 2 :] + shifted[len(shifted) // 2 :: -1]
    folded[0] /= 2
    return np.ascontiguousarray(folded.T)


@lru_cache(maxsize=2048)
def _shape(model: PhaseModel) -> Floats:
    """Its spectrum, from the carrier outward."""
    bits, steps = _every_pattern(), fft.next_fast_len(math.ceil(2 * model.half_width) + 3)
    track = model.track(model.waveforms(bits), steps)
    power = fft.fftshift(np.square(np.abs(fft.fft(turn_back(np.ones(len(track), np.complex64), -track)))))
    stride = len(bits) // POWER_STEPS
    power = smooth(power / power.mean(), BLUR * stride)[::stride]
    shape: Floats = power[len(power) // 2 :] + power[len(power) // 2 : 0 : -1]
    return shape


@cache
def _every_pattern() -> Bits:
    """Of nine bits, once each: a de Bruijn sequence, whose spectrum is that of endless random data."""
    bits = [0] * 9 + [1]
    while len(bits) < 512:
        bits.append(bits[-9] ^ bits[-5])
    return np.array(bits, np.uint8)
