"""A strong burst shows in other places too: as images, harmonics of clipping, and key clicks."""

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.modems.pulses.train import Train

WEAKER = 4  # times, at the least. Two devices of one make may keep step by chance
LOBES = 3  # over the unit: the reach of a burst's own spectrum
LOCKED = 0.4  # of the distance between edges that chance would leave


def is_ghost(train: Train, other: Train) -> bool:
    """Whether it keeps step with one that was read before. So does one tone of FSK."""
    edges = train.edges[(train.edges > other.start - other.unit) & (train.edges < other.stop + other.unit)]
    is_weaker = WEAKER * train.snr / train.unit < other.snr / other.unit
    is_near = abs(train.carrier - other.carrier) < LOBES / other.unit
    is_part = other.modulation == "fsk" or (
        is_near and train.snr / train.unit < WEAKER * other.snr / other.unit
    )
    if 2 * len(edges) < len(train.edges) or not (is_weaker or is_part):
        return False
    middles = (edges[:-1] + edges[1:]) / 2  # a click's lies on an edge
    nearest = min(_distance(each, other.edges) for each in (edges, middles[::2], middles[1::2]))
    by_chance = np.concatenate([edges + shift * other.unit for shift in (1.25, 2.5, 3.75, 5)])
    return nearest < LOCKED * _distance(by_chance, other.edges)


def _distance(times: Doubles, edges: Doubles) -> float:
    """To the nearest edge, for most of them."""
    after = np.searchsorted(edges, times).clip(1, len(edges) - 1)
    return float(np.quantile(np.minimum(abs(times - edges[after - 1]), abs(edges[after] - times)), 0.7))
