"""A band sampled once at each symbol and once between, at the right times and levels."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.jitter import retimed

Levels = Callable[[NDArray[Any]], tuple[Floats, Floats]]  # symbols to an offset and a gain for each


class Eye(NamedTuple):
    times: Doubles
    gain: Floats
    middles: NDArray[Any]  # of a size near 1
    edges: NDArray[Any]  # half a symbol later


def find_eye(band: NDArray[Any], times: Doubles, levels: Levels) -> Eye:
    """`times` are the clock's. The eye's own differ from them where the signal jitters."""
    middles = sample_at(band, times)
    offset, gain = levels(middles)
    if (better := retimed(band, times, offset, gain)) is not None:
        times, middles = better, sample_at(band, better)
        offset, gain = levels(middles)
    return Eye(times, gain, (middles - offset) * gain, (sample_at(band, times + 0.5) - offset) * gain)
