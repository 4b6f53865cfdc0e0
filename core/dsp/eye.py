"""A band sampled once at each symbol and once between, at the right times and levels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.dsp.averaging import block_means
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.jitter import retimed
from pfdemod.core.dsp.quality import Quality, clarity
from pfdemod.core.dsp.smoothing import smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING
from pfdemod.core.dsp.verdict import HEARD_CLOSURE

CLEARER = 1.25
BEATING = 4.5  # deviations; a clock that was fitted to chance reaches 3 or 4
ERROR_SPAN, MOST_ERROR = 3, 0.1  # symbols

Levels = Callable[[NDArray[Any]], tuple[Floats, Floats]]  # symbols to an offset and a gain for each


class Eye(NamedTuple):
    times: Doubles
    gain: Floats
    middles: NDArray[Any]  # of a size near 1
    edges: NDArray[Any]  # half a symbol later


def find_eye(band: NDArray[Any], times: Doubles, levels: Levels) -> Eye:
    """`times` are the clock's. The eye's own differ from them where the signal jitters."""
    times = times[: np.searchsorted(times, len(band) / OVERSAMPLING - 1)]  # the rest would look like errors
    middles = sample_at(band, times)
    offset, gain = levels(middles)
    if (better := retimed(band, times, offset, gain)) is not None:
        others = sample_at(band, better)
        other_offset, other_gain = levels(others)
        # Times that follow the noise open the eye a little too, and slip.
        if clarity(np.abs(others - other_offset)) > CLEARER * clarity(np.abs(middles - offset)):
            times, middles, offset, gain = better, others, other_offset, other_gain
    return Eye(times, gain, (middles - offset) * gain, (sample_at(band, times + 0.5) - offset) * gain)


def heard_times(eye: Eye, soft: Floats) -> Doubles:
    """Where the symbols seem to lie. That is on the clock, unless their eye is as open between its ticks.

    So it is at a wrong baud, where a long average still gives a steady clock. The symbols then stray from it
    by what Gardner's detector shows, and do not pass for a locked signal.
    """
    middles, edges = eye.middles.real, eye.edges.real
    wider = block_means(np.abs(middles) - np.abs(edges))
    if _beats(wider) or _beats(wider[Quality(soft).closure < HEARD_CLOSURE]):
        return eye.times
    errors = smooth(edges * (middles - np.roll(middles, -1)) / 2, ERROR_SPAN)
    times: Doubles = eye.times + errors.clip(-MOST_ERROR, MOST_ERROR)
    return times


def _beats(wider: Floats) -> bool:
    """Too few to tell by get the benefit of the doubt."""
    return len(wider) < 2 * BEATING**2 or bool(wider.sum() > BEATING * np.sqrt(wider @ wider))
