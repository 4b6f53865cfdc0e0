"""Keeps a link to the signal at the carrier that it was told. A modem would take the strongest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning.humps import RELIEF, Hump, Profile, profile
from pfdemod.core.cleaning.neighbours import filtered
from pfdemod.core.cleaning.versions import NEIGHBOUR, Trouble, Version
from pfdemod.core.modems.modem import Modem
from pfdemod.core.modems.occupancy import KEYED
from pfdemod.receiver.link.tuner import SEARCH_HZ

ROUGH_HZ = SEARCH_HZ / 2  # by which a told carrier may be off, as it is with Doppler at 435 MHz
PLAIN, SKIRTS = 6, 0.03  # of the noise and of the highest hump: a lower one may be no signal of its own


def without_others(samples: NDArray[Any], modem: Modem) -> Version:
    """Less each signal that lies well beyond the one nearest to the centre, or outside the searched band."""
    band, period = profile(samples, modem.period), modem.period
    middles = {hump: _middle(band, hump) for hump in band.humps}
    rough = max(ROUGH_HZ / modem.baud, 1) / period
    if all(abs(each) <= rough for each in middles.values()):
        return Version(samples)
    if len(highest := band.humps[:2]) == 2 and _take_turns(samples[:1], band, highest, round(period)):
        low, high = sorted(middles[each] for each in highest)
        middles |= {hump: (low + high) / 2 for hump, middle in middles.items() if low <= middle <= high}
    least = max(PLAIN * _floor(band), SKIRTS * band.power.max())
    farthest = min([rough, *(abs(middles[each]) for each in middles if band.power[each.top] > least)]) + rough
    if not (others := [hump for hump, middle in middles.items() if abs(middle) > farthest]):
        return Version(samples)
    return Version(_drowned(samples, band, others), (Trouble(NEIGHBOUR, middles[others[0]]),))


def _middle(band: Profile, hump: Hump) -> float:
    bins = slice(hump.low, hump.high + 1)
    return float(band.frequencies[bins][band.power[bins] > band.power[hump.top] / RELIEF].mean())


def _bins_of(band: Profile, humps: list[Hump]) -> Floats:
    """1 where they stand above the noise, and 0 elsewhere."""
    bins, least = np.zeros_like(band.power), RELIEF * _floor(band)
    for low, _, high in humps:
        bins[low : high + 1] = band.power[low : high + 1] > least
    return bins


def _floor(band: Profile) -> float:
    return float(np.quantile(band.power, 0.2))


def _take_turns(samples: NDArray[Any], band: Profile, humps: list[Hump], period: int) -> bool:
    """As the two tones of wide FSK do: from symbol to symbol, one rises when the other falls."""
    parts = (filtered(samples, band.frequencies, _bins_of(band, [each])) for each in humps)
    one, other = (np.diff(np.abs(each[0, ::period])) for each in parts)
    return bool(one @ other < KEYED * np.linalg.norm(one) * np.linalg.norm(other))


def _drowned(samples: NDArray[Any], band: Profile, humps: list[Hump]) -> NDArray[Any]:
    """Noise takes their place. If they were only pressed down to it, they could still be read."""
    reals = np.random.default_rng(0).standard_normal((len(samples), 2 * samples.shape[1]), np.float32)
    noise = reals.view(np.complex64) * (_floor(band) / 2) ** 0.5
    drowned: NDArray[Any] = noise + filtered(samples - noise, band.frequencies, 1 - _bins_of(band, humps))
    return drowned
