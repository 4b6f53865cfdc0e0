"""Joins emissions into bursts. A message's repeats, and the steps that cut them, come as many emissions."""

from dataclasses import dataclass

from pfdemod.core.detect.emission import Emission

PAUSE = 0.2  # seconds, that end a burst
LIKE_WIDTHS = 6
IN_STEP = 0.025  # seconds, within which the two tones of FSK come and go
WIDEST_SHIFT = 200_000  # Hz
LIKE_ENERGIES = 12


@dataclass(eq=False)
class Track:
    emission: Emission  # all that has not been read
    best: Emission  # the strongest part, which has the truest edges
    is_barren: bool = False  # it lasts, and is no sensor

    def takes(self, other: Emission, rate: float) -> bool:
        (low, high), (other_low, other_high) = edges(self.best), edges(other)
        narrow, wide = sorted((high - low, other_high - other_low))
        is_alike = min(high, other_high) - max(low, other_low) > narrow / 2 and wide < LIKE_WIDTHS * narrow
        return is_alike and other.start < self.emission.stop + PAUSE * rate

    def lies_in(self, other: Emission, rate: float) -> bool:
        """As when it is detected as one with a neighbour."""
        (low, high), (other_low, other_high) = edges(self.best), edges(other)
        is_strong = LIKE_ENERGIES * _power(other) > _power(self.best)
        return (
            other_low < (low + high) / 2 < other_high
            and is_strong
            and other.start < self.emission.stop + PAUSE * rate
        )

    def is_skirt_of(self, other: "Track", reach: float) -> bool:
        ours, theirs = self.emission, other.emission
        is_near = abs((ours.centre or 0) - (theirs.centre or 0)) < reach
        is_weaker = LIKE_ENERGIES * _power(self.best) < _power(other.best)
        return is_near and is_weaker and ours.start < theirs.stop and theirs.start < ours.stop

    def add(self, other: Emission) -> None:
        self.best = max(self.best, other, key=lambda each: each.energy)
        self.extend(other)

    def extend(self, other: Emission) -> None:
        start, stop = min(self.emission.start, other.start), max(self.emission.stop, other.stop)
        self.emission = self.best._replace(start=start, stop=stop)


def _power(emission: Emission) -> float:
    return (emission.level or 0) * (emission.width or 0)


def edges(emission: Emission) -> tuple[float, float]:
    centre, half = emission.centre or 0, (emission.width or 0) / 2
    return centre - half, centre + half


def with_other_tones(emission: Emission, others: list[Emission], rate: float) -> Emission:
    """Widened to hold those that come and go with it. Tones far apart are detected apart."""
    parts = [emission] + [
        each
        for each in others
        if max(abs(each.start - emission.start), abs(each.stop - emission.stop)) < IN_STEP * rate
        and abs((each.centre or 0) - (emission.centre or 0)) < WIDEST_SHIFT
        and LIKE_ENERGIES * each.energy > emission.energy
    ]
    low, high = min(edges(each)[0] for each in parts), max(edges(each)[1] for each in parts)
    return emission._replace(centre=(low + high) / 2, width=high - low)
