"""The choice between readings of the same symbols."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.framing import Found, Framing

CLEARLY = 10.0  # bits by which a reading must beat another to leave no doubt
NOVELTY = 2.0**-20  # what a framing that the stream has never shown counts as, in frames


class Judge:
    """Weighs each reading's evidence, the order in its bytes, and the stream's earlier frames."""

    def __init__(self) -> None:
        self._undoubted: Counter[Framing] = Counter()

    def choose(self, readings: Sequence[Found]) -> Found:
        """The best, with any other bytes that are nearly as good as its `alternatives`."""
        best = readings[0]
        if len(readings) > 1:
            weighed = sorted(((self._weight(each), each) for each in readings), key=_best_first)
            close: dict[bytes, Found] = {}
            for weight, each in weighed:
                if weight > weighed[0][0] - CLEARLY:
                    close.setdefault(each.data, each)
            best, *others = close.values()
            best = replace(best, alternatives=tuple(others))
        self._undoubted[best.framing] += not best.alternatives
        return best

    def _weight(self, found: Found) -> float:
        precedent = math.log2(self._undoubted[found.framing] + NOVELTY)
        return found.evidence + evidence.of_order(found.data) + precedent


def _best_first(weighed: tuple[float, Found]) -> tuple[float, str]:
    return -weighed[0], str(weighed[1].framing)
