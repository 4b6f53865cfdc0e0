"""Reading one burst of FSK or AFSK by a sequence search on its phase, and learning its sender meanwhile.

Searches and fits take turns. The first search averages the carrier over few symbols, so it bears a poor
model; each fit lets the next average over more. Frequencies are in bauds, and times in symbols.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles, Floats, Indices
from pfdemod.core.dsp.clock import MAX_CLOCK_ERROR, sample_at
from pfdemod.core.dsp.lines import turn_back, unwrapped_turns
from pfdemod.core.dsp.smoothing import TINY, local_mean, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.modems import trellis
from pfdemod.core.modems.phase_models import GaussianFsk, PhaseModel, within_a_symbol
from pfdemod.core.survey.channels import noise_near

# Symbols over which a search averages the carrier. A final 20 or 32 made more errors.
TIMING_MEMORY, LEARNING_MEMORIES, FINAL_MEMORY = 2, (2, 4, 8), 12
# GMSK's clock line vanishes when the carrier is 0.04 out, which the spectrum's guess sometimes is.
CARRIER_OFFSETS = (0, -0.035, 0.035)
USUAL_CLOCK_ERROR = 5e-4
LIKELY, BEYOND_DOUBT = 5, 25  # log odds of a clock
CLOCK_SNR = 100  # to which the clock's line is smoothed: a jitter of a hundredth of a symbol
CARRIER_SPAN, LEVEL_SPAN = 300, 128  # symbols
RIDGE = 1e-3
CERTAIN = 12  # an llr beyond which more is of no use to any decoder


class Detection(NamedTuple):
    times: Doubles  # the middle of each symbol, in the spectrum's symbols
    soft: Floats
    carrier: Doubles
    envelope: Floats  # the size of each symbol's correlation, in units of the noise
    model: PhaseModel


class _Clock(NamedTuple):
    odds: float
    times: Doubles
    offset: float  # of the carrier, at which it was found


class _Channel:
    """The burst's band, of which `steps` samples stand for a symbol, and sum to about 1."""

    def __init__(self, spectrum: Spectrum, period: float, centre: float, half_width: float) -> None:
        self.centre, self.period = spectrum.nearest(centre), period
        self.length, self.steps = int(spectrum.duration / period), max(math.ceil(2 * half_width + 1.5), 4)
        self._rate = fft.next_fast_len(2 * self.steps)
        band = spectrum.band(self.centre, half_width + 0.4, half_width + 1, self._rate)
        size = math.sqrt(np.vdot(band, band).real / len(band)) + TINY
        self._band = band * (1 / (size * self.steps))
        density = noise_near(spectrum, centre, half_width + 2)
        self.noise = spectrum.noise_in_band(density, 0.5, 0.5, self._rate) / size  # in a symbol's sum

    def at(self, times: Doubles) -> IQ:
        """The samples of the symbols that have these middles."""
        places = np.add.outer(times, within_a_symbol(self.steps)[:-1] - 0.5).ravel()
        return sample_at(self._band, places * (self.period * self._rate / OVERSAMPLING))

    def retuned(self, samples: IQ, offsets: Doubles) -> IQ:
        """Lowered by a frequency for each symbol."""
        return turn_back(samples, (offsets / self.steps).repeat(self.steps).cumsum())


def detect(spectrum: Spectrum, period: float, model: PhaseModel, carrier: float) -> Detection | None:
    """Nothing if no clock is found. The model and the carrier need only be near the truth.

    `period` is the nominal length of a symbol in the spectrum's own, which are rounded.
    """
    channel = _Channel(spectrum, period, carrier, model.half_width)
    odds, times, offset = _find_clock(channel, model)
    if odds < LIKELY:
        return None
    steps, offsets = channel.steps, np.full(len(times), offset, np.float64)
    for memory in LEARNING_MEMORIES:
        heard = channel.retuned(channel.at(times), offsets)
        path = trellis.search(model.trellis(), *_correlate(heard, model.phasors(steps)), memory)
        track = model.track(path.waveforms, steps)
        bare = turn_back(heard, track)
        misses = _carrier_misses(bare.reshape(-1, steps) @ np.ones(steps, np.complex64), memory // 2)
        model, late = _refit(model, path.waveforms, track, channel.retuned(bare, misses), memory)
        times, offsets = times + late, offsets + misses
    correlations, turns = _correlate(channel.retuned(channel.at(times), offsets), model.phasors(steps))
    path = trellis.search(model.trellis(), correlations, turns, FINAL_MEMORY)
    sizes = np.abs(correlations[np.arange(len(times)), path.waveforms])
    soft = _as_an_eye(path.margins, sizes)
    return Detection(times * period, soft, channel.centre + offsets / period, sizes / channel.noise, model)


def warm_up() -> None:
    """Reads a short burst, which takes every kernel here."""
    model, steps = GaussianFsk(0.25, 0.25), 4
    track = model.track(model.waveforms(np.random.default_rng(0).integers(0, 2, 256, np.uint8)), steps)
    detect(Spectrum(_phasor(track), steps), 1, model, 0)


def _correlate(heard: IQ, phasors: IQ) -> tuple[IQ, IQ]:
    """Each symbol with each waveform; and the phasor at which each waveform ends."""
    return heard.reshape(-1, phasors.shape[1] - 1) @ phasors[:, :-1].conj().T, phasors[:, -1].copy()


def _find_clock(channel: _Channel, model: PhaseModel) -> _Clock:
    """A search gains most where its timing is right, so its gains at each step's timing beat at the baud."""
    steps, count, clocks = channel.steps, channel.length, []
    heard, phasors = channel.at(np.arange(count + 1.0)), model.phasors(steps, rough=True)
    for offset in CARRIER_OFFSETS:
        tuned, line = phasors * _phasor(offset * within_a_symbol(steps)), np.zeros(count, np.complex64)
        for step, beat in enumerate(_phasor(-np.arange(steps) / steps)):
            correlations, turns = _correlate(heard[step:][: count * steps], tuned)
            line += beat * trellis.gains(model.trellis(rough=True), correlations, turns, TIMING_MEMORY)
        clocks.append(_Clock(*_follow_clock(line), offset))
        if clocks[-1].odds > BEYOND_DOUBT:
            break
    return max(clocks, key=lambda clock: clock.odds)


def _phasor(turns: Doubles) -> IQ:
    return np.exp(2j * np.pi * turns).astype(np.complex64)


def _follow_clock(line: IQ) -> tuple[float, Doubles]:
    """The likeliest baud, with a Cauchy prior about the nominal one. A strong line is followed closely."""
    size = 4 << (len(line) - 1).bit_length()
    reach = int(MAX_CLOCK_ERROR * size)
    bins = np.arange(-reach, reach + 1)
    power = np.square(np.abs(fft.fft(line, size)[bins])) + TINY
    power *= math.log(2) / np.partition(power, reach)[reach]
    odds = power - np.log1p(np.square(bins / size / USUAL_CLOCK_ERROR))
    best, nominal = odds.argmax(), np.arange(len(line), dtype=np.float64)
    turns = bins[best] / size * nominal
    span = round(min(max(CLOCK_SNR * len(line) / float(power[best]), LEVEL_SPAN), 2 * len(line)))
    count = nominal + turns + unwrapped_turns(smooth(turn_back(line, turns), span))
    return float(odds[best]), np.interp(np.arange(np.ceil(count[0]), count[-1]), count, nominal)


def _carrier_misses(bare: IQ, span: int) -> Doubles:
    """The frequency of symbols without their modulation, from lagged products: a wrong symbol spoils few."""
    near, lag = smooth(bare, span), 2 * span - 1
    turned = np.zeros_like(bare)
    turned[span - 1 : -span] = near[lag:] * near[:-lag].conj()
    return np.angle(smooth(turned, CARRIER_SPAN)).astype(np.float64) / (2 * np.pi * lag)


def _refit(
    model: PhaseModel, waveforms: Indices, track: Doubles, bare: IQ, memory: int
) -> tuple[PhaseModel, Doubles]:
    """One step of Gauss-Newton on the phase that is left, for the model and for how late the symbols come."""
    steps = len(bare) // len(waveforms)
    span, along = memory * steps, np.linspace(-1, 1, len(waveforms))
    delay = (np.roll(track, 1) - np.roll(track, -1)) * (steps / 2)
    slopes = *model.slopes(waveforms, steps), delay, delay * along.repeat(steps)
    # What is slow has gone into the carrier.
    rows = np.stack([(row - smooth(row, span))[span + 1 : -span - 1] for row in slopes])
    seen = bare * smooth(bare, span).conj()
    power = float(seen.real.sum() - np.vdot(bare, bare).real / span) / len(bare)
    errors = seen.imag[span + 1 : -span - 1] / (2 * np.pi * abs(power) + TINY)
    *changes, late, stretch = np.linalg.solve(
        rows @ rows.T + RIDGE * steps * np.eye(len(rows)), rows @ errors
    )
    return model.moved(changes), late + stretch * along


def _as_an_eye(margins: Floats, sizes: Floats) -> Floats:
    """Values near ±1, whose scatter tells of the noise, as a slicer's does. `sizes` are the correlations'.

    Some patterns have far wider margins than others, which would pass for noise. So the widest are cut down,
    until the slicer's llr, 2·mean·value/variance, is the true one.
    """
    noise = float(np.square(np.diff(sizes)).mean()) + TINY
    llr = np.sort(np.abs(margins)).astype(np.float64) * (scale := 2 * float(sizes.mean()) / noise)
    llr = llr[len(llr) // 16 :]  # the lowest lie beyond the ends of the burst
    above = np.arange(len(llr))[::-1]
    means, powers = ((x.cumsum() + above * x) / len(llr) for x in (llr, llr * llr))
    ceiling = llr[powers - means * means <= 2 * means].max(initial=CERTAIN) / (scale + TINY)
    cut = margins.clip(-ceiling, ceiling).astype(np.float32)
    return cut / (local_mean(np.abs(cut), np.square(sizes), LEVEL_SPAN) + TINY)
