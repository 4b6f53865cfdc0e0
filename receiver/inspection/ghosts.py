"""Leaves out a strong burst's images and splatter, and second readings of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.sensors.ghosts import WEAKER
from pfdemod.receiver.sensors.tracks import LEAST_REACH


def without_ghosts(powers: Mapping[Burst, float]) -> list[Burst]:
    """Those with the most energy go first, so a whole burst stands for a piece of it."""
    kept: list[Burst] = []
    by_second: dict[int, list[tuple[Burst, float]]] = defaultdict(list)  # so that few need comparing
    for burst, power in sorted(powers.items(), key=lambda pair: pair[1] * (pair[0].start - pair[0].stop)):
        others = by_second[int((burst.start + burst.stop) / 2)]
        if not any(_is_ghost(burst, other, WEAKER * power < its_power) for other, its_power in others):
            kept.append(burst)
            for second in range(int(burst.start), int(burst.stop) + 1):
                by_second[second].append((burst, power))
    return kept


def _is_ghost(burst: Burst, other: Burst, is_weaker: bool) -> bool:
    """Only a clock of its own, well away, shows that a weaker one is another station."""
    apart = abs((burst.carrier or 0) - (other.carrier or 0))
    if burst.overlap(other) < 1 / 3 or (burst.heard and not other.baud):
        return False
    is_another = (
        burst.modulation not in ("ook", "unknown") and not burst.is_keyed_like(other) and apart > LEAST_REACH
    )
    is_a_tone = replace(burst, modulation="fsk").is_keyed_like(other) and burst.modulation == "ook"
    return (
        apart < (other.baud or 0)
        or is_a_tone
        or _say_the_same(burst, other)
        or (is_weaker and not is_another)
    )


def _say_the_same(one: Burst, other: Burst) -> bool:
    return bool(one.coding and one.heard and other.heard and np.array_equal(one.heard.llr, other.heard.llr))
