"""Just when a transmitter was on. The detector's times are too coarse to give a packet's length."""

from collections.abc import Iterator

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.detect.emission import Emission
from pfdemod.core.detect.extents import LEVELS, raised_stretches
from pfdemod.receiver.sensors.recent import Recent

GAP = 0.02  # seconds, the longest between the pulses of one transmission
BRIEFEST = 40  # over its width: the time of one
SPLATTER = 20  # times less than its power, below which nothing counts as more of it
REACH, NOISE_WIDTH = 0.7, 1.1  # of the filter, in widths


def transmissions(recent: Recent, emission: Emission) -> list[list[Emission]]:
    """Each is the stretches in which its power was raised: its pulses, if it is keyed on and off."""
    width = emission.width or 0
    cut = recent.cut(emission, REACH * width, 1)
    looks = min(NOISE_WIDTH * width / cut.rate, 1)  # independent values in a sample
    powers = np.abs(cut.samples).astype(np.float64) ** 2 / (cut.noise * looks)

    def placed(start: int, stop: int) -> Emission:
        first, last = (cut.start + round(each * recent.rate / cut.rate) for each in (start, stop))
        return emission._replace(start=first, stop=last, level=float(powers[start:stop].mean()) - 1)

    groups = _strongest_first(powers.copy(), looks, round(GAP * cut.rate))
    return [[placed(*each) for each in group.tolist()] for group in groups]


def _strongest_first(powers: Doubles, looks: float, gap: int) -> Iterator[Indices]:
    """Those that have been given are blanked, so that much weaker ones show."""
    floor = np.inf
    while floor > 1:
        usual = np.sort(powers)[-min(round(2 * BRIEFEST / looks), len(powers))] / 2
        floor = max(min(usual / SPLATTER, floor / 2), 1)
        stretches = raised_stretches(powers / floor, looks, np.maximum(LEVELS[1:], usual / floor - 1))
        for group in np.split(stretches, np.flatnonzero(stretches[1:, 0] - stretches[:-1, 1] > gap) + 1):
            if len(group):
                powers[max(group[0, 0] - gap, 0) : group[-1, 1] + gap] = 0
                yield from [group] * bool((group[-1, 1] - group[0, 0]) * looks > BRIEFEST)
