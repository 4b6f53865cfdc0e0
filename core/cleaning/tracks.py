"""Finding tones, steady or moving. Each is sought at the frame length in which it stands out most."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats, Indices
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.dsp.spectrogram import even_length, frames_of, frequencies_of, power_of, prominence
from pfdemod.core.jit import kernel

FRAME_SHARES = (8, 32, 128)  # of the segment
SHORTEST_FRAME = 16  # symbols: in less, a signal looks like a moving tone itself
STEADY = 30  # the prominence of a line; noise reaches 20 in a million bins
MOVING = 12  # the mean prominence of a track; the best one through noise has 4
FAINT = 0.1  # of a track's highest power
NARROW = 0.05  # of a steady line's power, three bins away
STILL = 6  # bins of the whole segment's spectrum, within which a steady line may drift
MAX_STEP = 5  # bins from one frame to the next
STEP_COST, JUMP_COST = 0.3, 6.0  # in the logarithm of prominence
_STEP_COSTS = (STEP_COST * np.abs(np.arange(-MAX_STEP, MAX_STEP + 1))).astype(np.float32)


class Track(NamedTuple):
    times: Doubles  # in samples
    frequencies: Doubles  # in cycles a sample
    frame: int  # samples over which its frequency is about steady
    prominence: float
    power: float  # over the whole segment

    @property
    def is_steady(self) -> bool:
        return len(self.times) == 1

    def turns(self, count: int) -> Doubles:
        """Its phase at each sample."""
        n = np.arange(count, dtype=np.float64)
        return (
            n * self.frequencies[0] if self.is_steady else np.interp(n, self.times, self.frequencies).cumsum()
        )


def find_tracks(samples: NDArray[Any], period: float) -> list[Track]:
    """The steady lines, strongest first; or the clearest moving one, if it is the stronger."""
    count = samples.shape[1]
    lengths = [
        even_length(count / share) for share in FRAME_SHARES if count / share >= SHORTEST_FRAME * period
    ]
    tracks = [_best_track(frames_of(samples, length), period) for length in lengths]
    track = max(tracks, key=lambda track: track.prominence, default=None)
    steady = _steady_lines(samples, period)
    if not track or track.prominence < MOVING:
        return steady
    # A tone that is on for a share of the time has only that share of its power in its steady line.
    moves = np.ptp(track.frequencies[1:-1]) * count > STILL
    return [track] if not steady or track.power > steady[0].power * (2 if moves else 16) else steady


def _steady_lines(samples: NDArray[Any], period: float) -> list[Track]:
    count = samples.shape[1]
    length = even_length(count)
    frame = samples[:, None, (count - length) // 2 :][..., :length]
    power = power_of(frame)
    heights, row = prominence(power, length / period)[0], power[0]
    peaks = np.flatnonzero((heights[1:-1] > STEADY) & (row[1:-1] > row[:-2]) & (row[1:-1] >= row[2:])) + 1
    # A broad peak may be a tone that moves. It waits until it is the strongest, and can be judged by itself.
    skirts = row.take(peaks + np.array([[-5], [-4], [-3], [3], [4], [5]]), mode="clip").max(0)
    peaks = peaks[(skirts < NARROW * row[peaks]) | (row[peaks] == row[peaks].max(initial=0))]
    peaks = peaks[np.argsort(-row[peaks])]
    frequencies = _vertices(frame, power, np.zeros_like(peaks), peaks)
    return [
        Track(np.zeros(1), frequencies[k, None], count, float(heights[peak]), float(row[peak]) / length)
        for k, peak in enumerate(peaks)
    ]


def _best_track(frames: NDArray[Any], period: float) -> Track:
    power, length = power_of(frames), frames.shape[-1]
    heights = prominence(power, length / period)
    if frames.dtype.kind == "f":
        heights[:, :2] = 0  # audio's offset is no tone
    rows, path = np.arange(len(power)), _best_path(np.log1p(heights))
    along, heights = power[rows, path], heights[rows, path]
    # A jump leads to another tone, or to a sweep's next run. Those wait for their own turn.
    runs = np.cumsum(np.abs(np.diff(path, prepend=path[0])) > MAX_STEP)
    along *= runs == np.bincount(runs, along).argmax()
    standing = float(along.sum() / ((power[rows, path] / (heights + TINY)).sum() + TINY))
    # Where the tone is off the path is a guess, and its neighbours know better.
    on = (along >= FAINT * along.max()) & (heights >= min(MOVING, heights[along.argmax()]))
    times, frequencies = (rows[on] + 1.0) * (length // 2), _vertices(frames, power, rows[on], path[on])
    return Track(
        _extended(times, length // 2),
        _extended(frequencies, None),
        length,
        standing,
        float(along.mean()) / length,
    )


def _extended(x: Doubles, step: float | None) -> Doubles:
    """By two more steps each way, as it was going: a sweep goes on beyond the middle of its last frame."""
    first, last = (step, step) if step else (x[1] - x[0], x[-1] - x[-2]) if len(x) > 1 else (0, 0)
    return np.concatenate(([x[0] - 2 * first], x, [x[-1] + 2 * last]))


def _vertices(frames: NDArray[Any], power: Floats, rows: Indices, peaks: Indices) -> Doubles:
    """The frequency of each peak, from the parabola through its logarithm and its neighbours'."""
    peaks = peaks.clip(1, power.shape[1] - 2)
    left, top, right = (np.log(power[rows, peaks + step] + 1e-30) for step in (-1, 0, 1))
    vertices = ((right - left) / (2 * np.abs(2 * top - left - right) + 1e-9)).clip(-1, 1)
    frequencies: Doubles = frequencies_of(frames)[peaks] + vertices / frames.shape[-1]
    return frequencies


@kernel
def _best_path(scores: Floats) -> Indices:
    """Viterbi's search for the bin in each frame. A path may step a few bins, or jump anywhere at a price."""
    count, bins = scores.shape
    totals = np.full((count, bins + 2 * MAX_STEP), -np.inf, np.float32)
    for k in range(bins):
        totals[0, MAX_STEP + k] = scores[0, k]
    for row in range(1, count):
        now = totals[row, MAX_STEP:]
        now[:bins] = totals[row - 1, totals[row - 1].argmax()] - JUMP_COST
        for step in range(2 * MAX_STEP + 1):
            before, cost = totals[row - 1, step:], _STEP_COSTS[step]
            for k in range(bins):
                now[k] = max(now[k], before[k] - cost)
        for k in range(bins):
            now[k] += scores[row, k]

    path = np.empty(count, np.int64)
    place = totals[-1].argmax()
    for row in range(count - 1, 0, -1):
        path[row] = place - MAX_STEP
        before = totals[row - 1]
        near = before[place - MAX_STEP : place + MAX_STEP + 1] - _STEP_COSTS
        highest, nearest = before.argmax(), near.argmax()
        place = highest if before[highest] - JUMP_COST > near[nearest] else place - MAX_STEP + nearest
    path[0] = place - MAX_STEP
    return path
