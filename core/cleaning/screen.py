"""A quick look for anything that cleaning could remove, so that a calm channel pays next to nothing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.cleaning.humps import humps_of
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.spectrogram import even_length, power_of, prominence
from pfdemod.core.dsp.verdict import BLOCK, Verdict
from pfdemod.core.jit import summing_kernel

FRAME = 256  # symbols
MOST_FRAMES = 4  # of each kind
PIECES = 8  # of a frame; the first is also searched by itself, for tones that sweep
LINE, SWEEP = 45, 90  # prominences, summed over the frames, that noise all but never adds
HUMP_BINS = FRAME // 2
# For real and for complex samples. Gaussian noise has a kurtosis of 3 or 2, and a tone of 1.5 or 1.
CREST = {"f": 8.0, "c": 5.3}  # the highest step from sample to sample, over the mean one
STEADY_KURTOSIS = {"f": 1.75, "c": 1.6}


class Scope(NamedTuple):
    """What is worth looking for besides impulses and tones."""

    neighbours: bool  # in an FM receiver's audio they matter only beside other trouble, or with no eye open
    envelopes: bool  # only on a linear modulation: the rest would lose their own


class Signs(NamedTuple):
    """Each trouble is given as a power, which is 0 if it was not seen."""

    lines: dict[tuple[int, bool], Floats]  # by frame length, and whether in a burst: their power in each bin
    impulses: float = 0  # of their peaks, for each frame
    neighbours: float = 0  # of all that is in the samples
    envelope: float = 0  # likewise
    doubt: float = 0  # the share of the signal that may hold an error. By itself it is no trouble.

    def __bool__(self) -> bool:
        return bool(self.lines or self.impulses or self.neighbours or self.envelope)

    @property
    def in_lines(self) -> float:
        return max((float(each.sum()) for each in self.lines.values()), default=0)

    @property
    def are_mostly_lines(self) -> bool:
        """Whether lines hold most of the power, and so are what passed for a neighbour or an envelope."""
        return 2 * self.in_lines > max(self.neighbours, self.envelope)


def screen(samples: NDArray[Any], period: float, times: Doubles, verdict: Verdict, scope: Scope) -> Signs:
    """Looks only where the symbols at `times` are not clear, or one is in doubt.

    So the lines and the steady envelope of a signal that reads well are seldom taken for trouble.
    """
    damaged = verdict.doubtful.copy()
    damaged[1:-1] |= ~verdict.heard[1:-1] & verdict.clear[:-2] & verdict.clear[2:]
    quiet, doubts, beside_idle = _blocks_to_look_at(verdict, damaged)
    length = PIECES * even_length(min(FRAME * period, samples.shape[1]) / PIECES)
    middles = times[np.concatenate((quiet, doubts, beside_idle)) * BLOCK] + BLOCK * period / 2
    starts = (middles - length / 2).astype(np.intp).clip(0, samples.shape[1] - length)
    if not len(starts):
        return Signs({})
    frames = np.stack([samples[:, start : start + length] for start in starts.tolist()], axis=1)
    impulses, kurtosis = _extremes(frames.reshape(-1, PIECES, length // PIECES), CREST[samples.dtype.kind])
    long, short = power_of(frames), power_of(frames[..., : length // PIECES])
    lines = {}
    for power, symbols, least in (long, FRAME, LINE), (short, FRAME // PIECES, SWEEP):
        heights = prominence(power, symbols)
        for in_a_burst, rows in (
            (False, slice(len(quiet))),
            (True, slice(len(quiet), len(quiet) + len(doubts))),
        ):
            if (standing := heights[rows].sum(0) > least + 2 * len(heights[rows])).any():
                lines[power.shape[1], in_a_burst] = power[rows].max(0) * standing / power.shape[1]
    steady = scope.envelopes and kurtosis < STEADY_KURTOSIS[samples.dtype.kind]
    neighbours_matter = scope.neighbours or impulses or bool(lines) or not verdict.clear.any()
    crowded = neighbours_matter and _has_two_humps(long)
    whole = float(np.vdot(frames, frames).real) / frames.size
    doubt = int(damaged.sum()) / max(int(verdict.heard.sum()), 1)
    return Signs(lines, impulses, whole if crowded else 0, whole if steady else 0, doubt)


def _blocks_to_look_at(verdict: Verdict, damaged: NDArray[np.bool_]) -> tuple[Indices, Indices, Indices]:
    """Some that are well away from clear symbols; and some doubts or holes inside bursts.

    Those beside clear idle bytes come apart, since the lines in them are the signal's own.
    """
    clear = verdict.clear
    beside_idle = _near(verdict.idle & clear)
    quiet = np.flatnonzero(~_near(clear))
    return (
        _some(quiet[::2]),
        _some(np.flatnonzero(damaged & ~beside_idle)),
        _some(np.flatnonzero(damaged & beside_idle)),
    )


def _some(blocks: Indices) -> Indices:
    return blocks[:: len(blocks) // MOST_FRAMES + 1]


def _near(blocks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Within two blocks: a frame reaches into the next, and a burst ends somewhere in the one after."""
    return np.convolve(blocks, np.ones(5, bool))[2:-2]


def _has_two_humps(power: Floats) -> bool:
    groups = power.shape[1] // HUMP_BINS
    held = power[:, : groups * HUMP_BINS].reshape(len(power), groups, HUMP_BINS).sum(2).max(0)
    return groups > 2 and len(humps_of(held)) > 1


@summing_kernel
def _extremes(frames: NDArray[Any], crest: float) -> tuple[float, float]:
    """The power of the peaks that are `crest` times the mean nearby, and the lowest kurtosis of any frame."""
    count, pieces, length = frames.shape
    impulses, kurtosis = 0.0, np.inf
    means, peaks = np.empty(pieces, np.float32), np.empty(pieces, np.float32)
    steps = np.empty(length - 1, np.float32)
    for frame in range(count):
        second = fourth = np.float32(TINY)
        for piece in range(pieces):
            x, total, peak = frames[frame, piece], np.float32(TINY), np.int32(0)
            for n in range(length - 1):
                step, power = x[n + 1] - x[n], (x[n] * np.conj(x[n])).real
                steps[n] = np.sqrt((step * np.conj(step)).real)
                total, second, fourth = total + steps[n], second + power, fourth + power * power
            for bits in steps.view(np.int32):  # in the same order as the floats, and quicker to compare
                peak = max(peak, bits)
            means[piece], peaks[piece] = total / (length - 1), np.int32(peak).view(np.float32)
        for piece in range(1, pieces - 1):
            if peaks[piece] > crest * max(means[piece - 1], means[piece], means[piece + 1]):
                impulses += peaks[piece] ** 2 / count
        kurtosis = min(kurtosis, fourth / second / second * pieces * (length - 1))
    return impulses, kurtosis
