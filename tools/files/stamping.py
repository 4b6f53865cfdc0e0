"""When a live source's samples were taken, from when they arrived.

What piled up in a pipe comes out in one burst, and only its end tells how old its start is.
"""

import time
from collections.abc import Iterator, Sequence

from pfdemod.protocols.recordings.recording import Block
from pfdemod.protocols.timeline import Timeline
from pfdemod.tools.files.relay import TICK_SECONDS, Arrivals

# The longest that a block waits for its stamp, to within a tick. A full pipe empties in far less.
BURST_NS = round(1e9 * TICK_SECONDS)

Timed = tuple[Block, int]


def stamped(arrivals: Arrivals, rate: float) -> Iterator[Timed]:
    """Each block, with the time of its first sample in ns."""
    burst: list[Timed] = []
    for block in arrivals:
        now = time.time_ns()
        if block:
            burst.append((block, now))
        if burst and not 0 <= now - burst[0][1] < BURST_NS:
            yield from _dated(burst, rate)
            burst = []
    if burst:
        yield from _dated(burst, rate)


def _dated(burst: Sequence[Timed], rate: float) -> Iterator[Timed]:
    timeline, starts, stop = Timeline(rate), [], 0
    for block, arrived_ns in burst:
        starts.append(stop + block.lost)
        stop = starts[-1] + len(block.samples)
        timeline.add_arrival(starts[-1], stop, arrived_ns)
    return ((block, timeline.at(start).time_ns or 0) for (block, _), start in zip(burst, starts, strict=True))
