"""Cancelling tones: each is mixed to zero along its track, smoothed, mixed back and subtracted."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.cleaning.keying import refined_gate, rough_gate
from pfdemod.core.cleaning.tracks import Track
from pfdemod.core.dsp.lines import turn_back, unwrapped_turns
from pfdemod.core.dsp.smoothing import TINY, fade, local_mean, running_max, smooth, unit

TONE, KEYED_TONE, MOVING_TONE = "tone", "keyed tone", "moving tone"
# A tone is followed in blocks: this many to the segment, or to a moving track's frame. Spans count blocks.
STEADY_BLOCKS, MOVING_BLOCKS = 256, 64
STEADY_SPANS, MOVING_SPANS = (128, 48, 16), (64, 32, 16, 8, 4)
PHASE_SPANS = (16, 16, 24)
SPAN_PRICE = 4  # noise powers that each further value fitted must explain: twice Mallows', to spare a signal
FAINTEST = 1 / 12  # of the noise in a block
EDGE_BLOCKS = 2  # within which a keyed tone has settled
OFF = 0.25  # of a tone's greatest size
KEYED = 0.5  # of the power that a steady tone leaves unexplained, the most that a keyed one may


class Tone(NamedTuple):
    waveform: NDArray[Any]  # (antennas, n)
    frequency: float  # cycles a sample, on average
    kind: str


class _Mixer:
    """Takes samples down along a track to one value a block, and such values back up."""

    def __init__(self, track: Track, count: int, is_real: bool) -> None:
        self.block = max(track.frame // (STEADY_BLOCKS if track.is_steady else MOVING_BLOCKS), 1)
        self._starts = np.arange(0, count, self.block)
        self._middles = (self._starts + np.append(self._starts[1:], count) - 1) / 2
        self._n, self._is_real = np.arange(count), is_real
        self._phasor = turn_back(np.ones(count, np.complex64), track.turns(count))

    def means(self, x: NDArray[Any]) -> NDArray[Any]:
        """The last block may be short. It then comes out smaller, and weighs less."""
        means: NDArray[Any] = np.add.reduceat(x, self._starts, axis=-1) / self.block
        return means

    def down(self, x: NDArray[Any]) -> IQ:
        sizes: IQ = self.means(x * self._phasor) * (1 + self._is_real)
        return sizes

    def up(self, sizes: IQ) -> NDArray[Any]:
        tone = np.interp(self._n, self._middles, sizes).astype(np.complex64) * self._phasor.conj()
        return tone.real.copy() if self._is_real else tone

    def retune(self, turns: Doubles) -> None:
        """By this much more at each block."""
        self._phasor = turn_back(self._phasor, np.interp(self._n, self._middles, turns))


def fit_tone(samples: NDArray[Any], track: Track) -> Tone | None:
    """What to subtract, unless too little lies on the track."""
    is_real, spans = samples.dtype.kind == "f", STEADY_SPANS if track.is_steady else MOVING_SPANS
    mixer = _Mixer(track, samples.shape[1], is_real)
    x = max(samples, key=lambda row: np.abs(mixer.down(row)).sum()) if len(samples) > 1 else samples[0]
    mixer.retune((_drift if track.is_steady else _phase_error)(mixer.down(x)))
    z = mixer.down(x)
    # Bursts make the noise uneven, and their share is what counts. The quantile is that of two noise powers.
    noise = float(np.quantile(np.abs(np.diff(z)) ** 2, 0.8)) / (2 * np.log(5)) + TINY
    gate = _gate(x, z, mixer, spans, noise)
    on = mixer.means(np.ones(len(x), np.float32) if gate is None else gate * gate)
    # Without a fade, the image and the next harmonic of a hum would leak in at the ends.
    weights = on * fade(len(on), len(on) // 8 * track.is_steady)
    sizes = [
        _adaptive_mean(mixer.down(row if gate is None else row * gate), on, weights, spans, noise)
        for row in samples
    ]
    energy = float(np.square(np.abs(sizes)).max(0) @ on)
    if energy < FAINTEST * noise * len(on):
        return None
    waveform = np.stack([mixer.up(each) for each in sizes])
    kind = KEYED_TONE if gate is not None else TONE if track.is_steady else MOVING_TONE
    return Tone(waveform if gate is None else waveform * gate, float(track.frequencies.mean()), kind)


def _drift(z: IQ) -> Doubles:
    """The phase of a steady tone as a cubic, in turns; or none, if that would not gather it better."""
    line, times = smooth(z * fade(len(z), len(z) // 16), STEADY_SPANS[-1] // 2), np.linspace(-1, 1, len(z))
    terms, weights = np.vander(times, 4), np.abs(line)
    if weights[len(z) // 8 : -len(z) // 8].min() < OFF * weights.max():
        return np.zeros(len(z))  # its phase cannot be followed through a gap
    turns: Doubles = terms @ np.linalg.lstsq(terms * weights[:, None], unwrapped_turns(line) * weights)[0]
    return turns if abs(turn_back(z, turns).sum()) > (1 + 1e-4) * abs(z.sum()) else np.zeros(len(z))


def _phase_error(z: IQ) -> Doubles:
    """Of a track, in turns. Each pass leaves less for the next, whose smoothing then loses less."""
    turns, ends = np.zeros(len(z)), 12
    for span in PHASE_SPANS:
        line = smooth(turn_back(z, turns), span)
        on = np.flatnonzero(np.abs(line) >= OFF * np.quantile(np.abs(line), 0.9))
        turns += np.interp(np.arange(len(z)), on, unwrapped_turns(line[on]))
        padded = np.pad(turns, ends, "reflect", reflect_type="odd")
        once = smooth(padded, ends // 2)
        turns = (once + smooth(padded - once, ends // 2))[ends:-ends]
    return turns


def _gate(x: NDArray[Any], z: IQ, mixer: _Mixer, spans: tuple[int, ...], noise: float) -> Floats | None:
    """None unless keying explains most of what a tone that stays on does not. `z` is `x`, mixed down."""
    on = mixer.means(np.ones(len(x), np.float32))
    sizes = _mean(z, on, on, spans[0])
    unexplained = float(_misfit(z, sizes, on).mean())
    if KEYED * unexplained < noise / 2:
        return None
    density = noise * mixer.block / (2 if x.dtype.kind == "f" else 1)
    sizes, gated = _mean(z, on, on, spans[2]), z
    for _ in range(2):
        # At a steady size, or the tone could shrink to nothing and stay on.
        powers = on * np.abs(sizes) ** 2
        level = np.sqrt(powers @ powers / (powers @ on + TINY))
        gate = rough_gate(
            x, mixer.up(level * unit(_mean(gated, on, on, spans[2]))), density, mixer.block // 8 + 1
        )
        on, gated = mixer.means(gate), mixer.down(x * gate)
        sizes = _adaptive_mean(gated, on, on, spans, noise)
    if _misfit(z, sizes, on).mean() > KEYED * unexplained or not gate.any():
        return None
    # Taken near a soft edge, the size would come out too small, and the edge's shape would make up for that.
    sizes = _adaptive_mean(gated, on, on * (running_max(1 - on, EDGE_BLOCKS) < OFF), spans, noise)
    sizes = np.where(smooth(on, spans[2] // 2) > 0.05, sizes, level * unit(sizes))
    return refined_gate(x, mixer.up(sizes), gate)


def _adaptive_mean(z: IQ, on: Floats, weights: Floats, spans: tuple[int, ...], noise: float) -> IQ:
    """Smoothed, near each block, over the span with the least misfit after its price (Mallows' Cp)."""
    best, least = np.zeros_like(z), np.full(len(z), np.inf, np.float32)
    for span in spans:
        mean = _mean(z, on, weights, span)
        mean += _mean(z - mean * on, on, weights, span)  # Tukey's twicing, which follows a curve
        cost = smooth(_misfit(z, mean, on) + on * (2 * SPAN_PRICE * noise / span), spans[0] // 2)
        np.copyto(best, mean, where=cost < least)
        np.minimum(least, cost, out=least)
    return best


def _mean(z: IQ, on: Floats, weights: Floats, span: int) -> IQ:
    """The tone's size, from blocks in which it is `on` for this share of the time."""
    return local_mean(z / (on + TINY), weights + 1e-4, span)


def _misfit(z: IQ, sizes: IQ, on: Floats) -> Floats:
    misfit: Floats = np.abs(z - sizes * on) ** 2
    return misfit
