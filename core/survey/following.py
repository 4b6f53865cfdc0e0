"""Follows each signal in a band from one sighting to the next, through its Doppler shift and its pauses."""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.dsp.filter_bank import STEP
from pfdemod.core.survey.detector import WINDOW, Sighting

DRIFT_HZ_PER_S = 250  # a low orbit's, overhead, at 435 MHz
FARTHEST_HZ = 10_000  # that a signal is taken to have moved in a pause: less than a channel's spacing
MEMORY_SECONDS = 120
MOST_REMEMBERED = 512
SAME = 0.55  # of the wider one, that two extents must share to be the same signal
WITHIN = 0.7  # of the narrower one, that they must share for one to be a part of the other
FRESH = (WINDOW + 1) * STEP  # rows for which a sighting's edges are trusted over newer ones that differ


@dataclass(eq=False)
class Emitter:
    low: float  # bins
    high: float
    level: float  # its mean power over the floor
    start: int  # the rows in which it was last seen
    stop: int
    born: int  # the row at which it was first seen
    matched: int  # and last seen whole

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def power(self) -> float:
        return self.level * self.width


class Follower:
    def __init__(self, bin_hz: float, row_seconds: float) -> None:
        self._drift, self._farthest = DRIFT_HZ_PER_S * row_seconds / bin_hz, FARTHEST_HZ / bin_hz
        self._memory = MEMORY_SECONDS / row_seconds
        self.emitters: list[Emitter] = []

    def see(self, sightings: list[Sighting], now: int) -> None:
        unmatched = self._match(sightings, now) if sightings and self.emitters else sightings
        for sighting in unmatched:
            self._place(sighting, now)
        remembered = [each for each in self.emitters if now - each.stop < self._memory]
        if len(remembered) > MOST_REMEMBERED:
            remembered = sorted(remembered, key=lambda each: (-each.stop, -each.power))[:MOST_REMEMBERED]
        self.emitters = remembered

    def _match(self, sightings: list[Sighting], now: int) -> list[Sighting]:
        """Pairs them off, those still on the air first and then the nearest. Returns the rest."""
        low, high = np.array([each[:2] for each in sightings], float).T[:, :, None]
        lows, highs, pauses = np.array(
            [(each.low, each.high, now - each.matched) for each in self.emitters]
        ).T
        shared = np.minimum(high, highs) - np.maximum(low, lows)
        moved = np.minimum(shared + np.minimum(self._drift * pauses, self._farthest), high - low)
        wider = np.maximum(high - low, highs - lows)
        pairs = np.argwhere(np.minimum(moved, highs - lows) > SAME * wider).tolist()
        pairs.sort(key=lambda pair: (pauses[pair[1]] > FRESH, -shared[*pair] / wider[*pair]))
        left = dict(enumerate(sightings))
        for k, n in pairs:
            if k in left and self.emitters[n].matched < now:
                _update(self.emitters[n], left.pop(k), now)
        return list(left.values())

    def _place(self, sighting: Sighting, now: int) -> None:
        """It is a better view of a newcomer, a part of a known signal, or a new one."""
        low, high, level, start, stop = sighting
        is_new = True
        for each in self.emitters:
            shared = min(high, each.high) - max(low, each.low)
            if now - each.matched > FRESH or shared < WITHIN * min(high - low, each.width):
                continue
            if is_new and now - STEP <= each.born == each.matched < now and level * (high - low) > each.power:
                _update(each, sighting, now)
                return
            each.stop = max(each.stop, stop)
            is_new &= high - low > each.width
        if is_new:
            self.emitters.append(Emitter(low, high, level, start, stop, now, now))


def _update(emitter: Emitter, sighting: Sighting, now: int) -> None:
    """The last scrap of a burst has poor edges, so a sighting counts by its power."""
    power = sighting.level * (sighting.high - sighting.low)
    settled = emitter.born < emitter.matched and now - emitter.matched <= FRESH
    share = power / (power + emitter.power) if settled and power > 0 < emitter.power else 1
    emitter.low += share * (sighting.low - emitter.low)
    emitter.high += share * (sighting.high - emitter.high)
    emitter.level += max(share, 1 / WINDOW**2) * (sighting.level - emitter.level)
    if emitter.born < emitter.matched:
        emitter.start = sighting.start
    emitter.stop, emitter.matched = max(emitter.stop, sighting.stop), now
