"""Adds up the copies of a message that a burst repeats. Time counts ticks."""

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from pfdemod.core.arrays import Doubles
from pfdemod.core.modems.pulses.runs import TICKS

SHORTEST = 40 * TICKS  # period
DISSENT = 9.0  # nats against the other copies, in one stretch, that show a copy to be another message
PAUSE = 8 * TICKS
NEAR_BEST, HIGH, LEAST = 0.93, 0.85, 0.3  # correlations; the first two are shares of the highest
WANDER = 0.01  # of a period, by which one copy may come early or late


def add_repeats(llr: Doubles, start: int, stop: int) -> tuple[Doubles, int]:
    """Each copy between these ticks becomes the sum of them all. Also returns their number."""
    sums = (_added(llr, start, stop, period) for period in _periods(llr[start:stop]))
    return next(filter(None, sums), (llr, 1))


def _added(llr: Doubles, start: int, stop: int, period: int) -> tuple[Doubles, int] | None:
    """None unless most copies agree."""
    reach = round(WANDER * period) + TICKS
    padded = np.pad(llr, 2 * period, constant_values=np.median(llr[llr < 0]))
    level = llr[start:stop].mean()
    centred = padded - level
    first = 2 * period + start - _since_pause(llr[start:stop], period)
    middle = first + round((2 * period + (start + stop - period) / 2 - first) / period) * period
    places, pattern = [middle], centred[middle : middle + period].copy()
    for direction in -period, period:
        place = middle
        while start - 0.9 * period < place + direction - 2 * period < stop - period / 10:
            low = place + direction - reach
            place = low + int(np.correlate(centred[low : low + period + 2 * reach], pattern).argmax())
            places.append(place)
            pattern += centred[place : place + period]
    kept = [
        place
        for place in places
        if _agrees(
            padded[place : place + period],
            pattern - centred[place : place + period] + (len(places) - 1) * level,
        )
    ]
    if 2 * len(kept) <= len(places):
        return None
    total = sum(padded[place : place + period] for place in kept)
    for place in kept:
        padded[place : place + period] = total
    return padded[2 * period : -2 * period], len(kept)


def _since_pause(llr: Doubles, period: int) -> int:
    """At the start. Copies are cut in their quietest stretch, so that the first and the last are whole."""
    folded = np.pad(llr, (0, -len(llr) % period), constant_values=llr.mean()).reshape(-1, period).sum(0)
    return -int(uniform_filter1d(folded, PAUSE, mode="wrap").argmin()) % period


def _agrees(own: Doubles, others: Doubles) -> bool:
    """By Page's test, on pulses and on gaps. Near the others' edges, a copy is free to differ."""
    is_on = others > 0
    is_plain = maximum_filter1d(is_on, 3) == minimum_filter1d(is_on, 3)
    against = np.cumsum(np.array([-own * is_on, own * ~is_on]) * is_plain, axis=1)
    return bool((against - np.minimum.accumulate(against, axis=1)).max() < DISSENT)


def _periods(llr: Doubles) -> list[int]:
    """The first of the highest peaks of the autocorrelation; and before that, a high one that divides it."""
    count, centred = len(llr), llr - llr.mean()
    lags = np.arange(SHORTEST, count * 2 // 3)
    if not len(lags):
        return []
    size = fft.next_fast_len(2 * count, real=True)
    products = fft.irfft(np.abs(fft.rfft(centred, size)) ** 2, size)
    energy = np.cumsum(centred**2)
    alike = products[lags] / np.sqrt(energy[count - lags - 1] * (energy[-1] - energy[lags - 1]))
    if alike.max() < LEAST:
        return []

    def peak(low: int) -> int:
        return low + int(alike[low : low + TICKS].argmax())

    best = SHORTEST + peak(int(np.argmax(alike >= NEAR_BEST * alike.max())))
    parts = (peak(max(best // k - SHORTEST - TICKS // 2, 0)) for k in range(best // SHORTEST, 1, -1))
    return [*[SHORTEST + each for each in parts if alike[each] > HIGH * alike.max()][:1], best]
