"""Reading one burst, and learning its sender meanwhile.

Searches and fits take turns. The first search averages the carrier over few symbols, so it bears a poor
model; each fit lets the next one average over more.
"""

from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.smoothing import TINY, local_mean
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems.phase import fitting, manchester, trellis
from pfdemod.core.modems.phase.channel import Channel, correlated, lowered
from pfdemod.core.modems.phase.models import FilteredFsk, PhaseModel, phasor
from pfdemod.core.modems.phase.signatures import guess
from pfdemod.core.modems.phase.timing import find_clock

LEARNING_MEMORIES = (2, 4, 8)  # symbols
WANDERING = 3  # the memory that is best only if the carrier wanders
FITTING = 0.03  # the most misfit of a model that fits: 10 degrees
LEVEL_SPAN = 128  # symbols
CERTAIN = 12  # an llr beyond which more is of no use to any decoder


class Detection(NamedTuple):
    times: Doubles  # the middle of each symbol, in samples
    soft: Floats
    carrier: Floats  # in bauds
    envelope: Floats  # the size of each symbol's correlation, in units of the noise
    model: PhaseModel
    fits: bool  # the carrier does not wander, and what the model leaves is like noise


def detect(spectrum: Spectrum, period: float, model: PhaseModel, carrier: float) -> Detection | None:
    """Nothing if no clock is found. The period, the model and the carrier need only be near the truth."""
    channel = Channel(spectrum, period, carrier, model.half_width)
    if not (clock := find_clock(channel, model)):
        return None
    steps, times, offsets = channel.steps, clock.times, np.full(len(clock.times), clock.offset, np.float64)
    first = None  # the parity of the symbols that begin a bit, in Manchester code
    for memory in LEARNING_MEMORIES:
        heard = lowered(channel.symbols(times), offsets)
        correlations, turns = correlated(heard, model.phasors(steps))
        correlations = manchester.within_the_code(correlations, model, first)
        waveforms = trellis.best_path(model.trellis(), correlations, turns, min(memory, max(model.memories)))
        if first is None:
            first = manchester.first_half(model.trellis().bits[waveforms])
        bare = turn_back(heard.ravel(), model.track(waveforms, steps)).reshape(-1, steps)
        misses = fitting.carrier_misses(bare, memory // 2)
        bare = lowered(bare, misses)
        model, late = fitting.refit(model, waveforms, bare, memory)
        times, offsets = times + late, offsets + misses

    correlations, turns = correlated(lowered(channel.symbols(times), offsets), model.phasors(steps))
    correlations = manchester.within_the_code(correlations, model, first)
    memory = fitting.best_memory(bare, model.memories)
    margins, waveforms = trellis.search(model.final_trellis(), correlations, turns, memory)
    sizes: Floats = np.abs(correlations[np.arange(len(times)), waveforms])
    soft, carriers = _as_an_eye(margins, sizes), (channel.centre + offsets).astype(np.float32)
    fits = memory > WANDERING and fitting.misfit(bare, LEARNING_MEMORIES[-1]) < FITTING
    return Detection(times * period, soft, carriers, sizes / channel.noise, model, fits)


def warm_up() -> None:
    """Reads a short burst, which takes every kernel."""
    model, steps = FilteredFsk(0.25, 0.25), 4
    track = model.track(model.waveforms(np.random.default_rng(0).integers(0, 2, 256, np.uint8)), steps)
    spectrum = Spectrum(phasor(track), steps)
    guess(spectrum, 0, steps, [model])
    detect(spectrum, steps, model, 0)


def _as_an_eye(margins: Floats, sizes: Floats) -> Floats:
    """Values near ±1 whose scatter tells of the noise, as a slicer's does. `sizes` are the correlations'.

    Some patterns have far wider margins than others, which would pass for noise. So the widest are cut down
    until a slicer's llr, 2·mean·value/variance, is the true one, 2·size·margin/noise.
    """
    scale = 2 * float(sizes.mean()) / (float(np.square(np.diff(sizes)).mean()) + TINY) + TINY
    llr = scale * np.sort(np.abs(margins)).astype(np.float64)
    llr = llr[len(llr) // 16 :]  # the lowest lie beyond the ends of the burst
    above = np.arange(len(llr))[::-1]
    means, powers = ((x.cumsum() + above * x) / len(llr) for x in (llr, llr * llr))  # if cut at each value
    ceiling = float(llr[powers - means * means <= 2 * means].max(initial=CERTAIN)) / scale
    cut = margins.clip(-ceiling, ceiling)
    soft: Floats = cut / (local_mean(np.abs(cut), np.square(sizes), LEVEL_SPAN) + TINY)
    return soft
