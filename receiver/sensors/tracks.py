"""Joins emissions into bursts. A message's repeats, and the steps that cut them, come as many emissions."""

import math
from dataclasses import dataclass
from itertools import permutations

from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.band.delivery import Look
from pfdemod.receiver.sensors.recent import Recent

LEAST_REACH = 20_000  # Hz, which a chirp or a short pulse needs
LIKE_WIDTHS = 6
IN_STEP = 0.025  # seconds, within which the two tones of FSK come and go
WIDEST_SHIFT = 200_000  # Hz
LIKE_ENERGIES = 12


@dataclass(eq=False)
class Track:
    emission: Emission  # all that has not been read
    best: Emission  # the strongest part, which has the truest edges
    is_barren: bool = False  # it lasts, and is no sensor

    def takes(self, other: Emission, pause: float) -> bool:
        (low, high), (other_low, other_high) = edges(self.best), edges(other)
        narrow, wide = sorted((high - low, other_high - other_low))
        is_alike = min(high, other_high) - max(low, other_low) > narrow / 2 and wide < LIKE_WIDTHS * narrow
        return is_alike and other.start < self.emission.stop + pause

    def lies_in(self, other: Emission, pause: float) -> bool:
        """As when it is detected as one with a neighbour."""
        (low, high), (other_low, other_high) = edges(self.best), edges(other)
        is_strong = LIKE_ENERGIES * power(other) > power(self.best)
        return (
            other_low < (low + high) / 2 < other_high
            and is_strong
            and other.start < self.emission.stop + pause
        )

    def is_skirt_of(self, other: "Track") -> bool:
        ours, theirs = self.emission, other.emission
        is_near = abs((ours.centre or 0) - (theirs.centre or 0)) < LEAST_REACH
        is_weaker = LIKE_ENERGIES * power(self.best) < power(other.best)
        return is_near and is_weaker and ours.start < theirs.stop and theirs.start < ours.stop

    def add(self, other: Emission) -> None:
        self.best = max(self.best, other, key=lambda each: each.energy)
        self.extend(other)

    def extend(self, other: Emission) -> None:
        start, stop = min(self.emission.start, other.start), max(self.emission.stop, other.stop)
        self.emission = self.best._replace(start=start, stop=stop)


class Tracks:
    """Those of a band, and its samples for as long as they may be needed."""

    def __init__(self, rate: float, pause: float) -> None:
        """A `pause` of so many seconds ends a burst."""
        self.recent, self.open, self._pause = Recent(rate), list[Track](), pause * rate

    def see(self, look: Look) -> list[Track]:
        """Those that are over, or that cannot be held any longer and are still `open`."""
        if not look.spectra:
            return []
        self.recent.add(look.spectra)
        self._follow([each for each in look.emissions if not each.is_line])
        quiet_since = math.inf if look.is_last else look.stop - self._pause
        due = [
            each
            for each in self.open
            if not each.is_barren
            and (each.emission.stop <= quiet_since or self.recent.is_slipping_away(each.emission.start))
        ]
        self.open = [each for each in self.open if each.emission.stop > quiet_since]
        return due

    def forget(self, look: Look, margin: float) -> None:
        """Once those that were due have been read: all but `margin` seconds before the rest."""
        unread = (each.emission.start for each in self.open if not each.is_barren)
        if look.is_last:
            self.recent = Recent(self.recent.rate)
        elif look.spectra:
            self.recent.keep_from(min(unread, default=look.stop) - round(margin * self.recent.rate))

    def _follow(self, emissions: list[Emission]) -> None:
        for emission in emissions:
            for covered in (each for each in self.open if each.lies_in(emission, self._pause)):
                covered.extend(emission)
            if track := next((each for each in self.open if each.takes(emission, self._pause)), None):
                track.add(emission)
            else:
                self.open.append(Track(emission, emission))
        # A skirt must not be read before its burst, or it would not be known for a ghost.
        for track, other in permutations([each for each in self.open if not each.is_barren], 2):
            if track.is_skirt_of(other):
                track.extend(other.emission)


def power(emission: Emission) -> float:
    return (emission.level or 0) * (emission.width or 0)


def edges(emission: Emission) -> tuple[float, float]:
    centre, half = emission.centre or 0, (emission.width or 0) / 2
    return centre - half, centre + half


def padded(emission: Emission, samples: float) -> Emission:
    return emission._replace(start=emission.start - round(samples), stop=emission.stop + round(samples))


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
