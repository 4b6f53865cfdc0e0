"""BPSK, on an audio carrier or as I/Q."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.averaging import BLOCK, block_means
from pfdemod.core.dsp.carrier import carrier_turns, find_signal
from pfdemod.core.dsp.clock import clock_line, prominence, sample_at, symbol_times
from pfdemod.core.dsp.equaliser import equalise, interference, neighbours
from pfdemod.core.dsp.eye import Eye, find_eye, heard_times
from pfdemod.core.dsp.levels import LEVEL_SPAN, one_size
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.dsp.quality import EYE_SPAN, SIGNAL_CLOSURE, Quality, in_doubt
from pfdemod.core.dsp.smoothing import level
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems.modem import Modem, Symbols, symbols_of
from pfdemod.core.modems.occupancy import noise_near
from pfdemod.core.modems.remaking import Grid, Sent

FLAT, STOP = 0.3, 0.85  # bauds
OFF_CENTRE = 0.08  # bauds
PULSE_REACH = 5  # symbols
AS_CLEAR = 0.9  # as the first eye, for the retuned one to be taken


class _Locked(NamedTuple):
    centre: float
    offsets: Floats  # of the carrier from there, in bauds
    turns: Doubles
    eye: Eye  # turned back by them
    quality: Quality  # of its real part


class Bpsk(Modem):
    has_polarity = False
    is_linear = True

    @staticmethod
    def values(antennas: int) -> int:
        return 2 * max(antennas, 1)

    def recover(self, samples: NDArray[Any]) -> Symbols:
        return _recover(samples, self.period)

    def recover_beams(self, beam: IQ, other: IQ) -> Symbols:
        return _recover(beam, self.period, other)

    def remake(self, samples: NDArray[Any], sent: Sent) -> IQ:
        grid = Grid(samples, sent, half_width=1.1)
        turns = grid.carrier_turns(grid.heard, grid.rough)
        rows = grid.pulses(PULSE_REACH)
        return grid.as_samples(turn_back(grid.fit(rows, turn_back(grid.heard, turns)) @ rows, -turns))


def _recover(samples: NDArray[Any], samples_per_symbol: float, other_beam: IQ | None = None) -> Symbols:
    """Gives I and Q for each symbol, and then the other beam's, which shares the timing and the carrier."""
    spectrum = Spectrum(samples, samples_per_symbol)
    locked = _lock(spectrum, *find_signal(spectrum))
    if abs(miss := _mistuning(locked)) > OFF_CENTRE:
        retuned = _retuned(spectrum, locked.centre, miss)
        if retuned.quality.clarity > AS_CLEAR * locked.quality.clarity:
            locked = retuned
    centre, offsets, turns, (times, gain, middles, edges), _ = locked

    taps = neighbours(middles.real, [-1, 1]) + neighbours(edges.real, [-1, 0])
    rest = [middles.imag]
    if other_beam is not None:
        band = Spectrum(other_beam, samples_per_symbol).band(centre, FLAT, STOP)
        other = turn_back(sample_at(band, times) * gain, turns)
        taps += [other.real, other.imag]
        other /= 4 * level(np.abs(other) ** 2, LEVEL_SPAN)
        rest += [other.real, other.imag]

    soft = equalise(middles.real.copy(), taps, locked.quality)
    if in_doubt(soft):
        taps += neighbours(middles.real, [-3, -2, 0, 2, 3]) + neighbours(edges.real, [-2, 1])
        # A filter that is lopsided about the carrier moves part of each pulse into Q.
        taps += neighbours(middles.imag, [-1, 1]) + neighbours(edges.imag, [-1, 0])
        soft = equalise(soft, taps + interference(soft))
    noise = spectrum.noise_in_band(noise_near(spectrum, centre, 1.25), FLAT, STOP)
    envelope = np.abs(middles) / (gain * np.float32(noise))
    times = heard_times(locked.eye, soft)
    return symbols_of(times * spectrum.samples_per_symbol, [soft, *rest], centre + offsets, envelope)


def _lock(spectrum: Spectrum, centre: float, clock: IQ) -> _Locked:
    eye = find_eye(spectrum.band(centre, FLAT, STOP), symbol_times(clock, spectrum.true_baud), one_size)
    turns = carrier_turns(eye.middles)
    offsets = np.ediff1d(turns, to_end=turns[-1] - turns[-2])
    eye = eye._replace(middles=turn_back(eye.middles, turns), edges=turn_back(eye.edges, turns + offsets / 2))
    return _Locked(centre, offsets.astype(np.float32), turns, eye, Quality(eye.middles.real.copy()))


def _mistuning(locked: _Locked) -> float:
    """How far the carrier lies from the centre, wherever there is a signal. A tilt draws them apart."""
    present = (locked.quality.closure < SIGNAL_CLOSURE) | locked.quality.faint
    if BLOCK * np.count_nonzero(present) < EYE_SPAN:
        return 0
    return float(block_means(locked.offsets)[present].mean())


def _retuned(spectrum: Spectrum, centre: float, miss: float) -> _Locked:
    """A carrier that is out by half the baud opens the eye as well, but has the weaker clock."""
    centres = [spectrum.nearest(centre + step) for step in (miss, miss - math.copysign(0.5, miss))]
    clocks = {each: clock_line(spectrum, each) for each in centres}
    return _lock(spectrum, *max(clocks.items(), key=lambda pair: prominence(pair[1])))
