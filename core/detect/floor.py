"""What a radio shows with no signal in it: a floor that is not flat, spurs, and a spike at 0 Hz."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.dsp.filter_bank import Step, hann
from pfdemod.core.jit import inline_kernel, kernel

BINS_PER_LOOK = 35 / 18  # under Hann's window, this many neighbouring bins are worth one independent value
BLOCK, CELLS = 32, 768  # the fewest bins that are averaged, and the fewest bins of all rows
USUAL_HZ, WIDEST_HZ = 100_000, 600_000  # by Carson's rule: 38,400 and 250,000 baud with wide deviations
RIPPLE = 2  # in power
WIDEST_SHARE = 0.6  # of a narrow band: what is wider is the radio's own passband
RANGE = 1e-8  # of the highest power. No radio's floor is lower, but a simulation's may be

# A line's shoulders are the bins two away from its peak. Hann's window leaves them 2% at most, and the
# narrowest signal, MSK at 300 baud, 20%.
SHOULDER = 0.05
LINE_LOBE = 3  # bins
CLICKS = (
    0.1  # of a line's power, over the square of the distance in bins: the most that Morse's keying spreads
)

SPIKE_BINS = 40  # on each side, that must be empty for the spike to be measured
SPIKE_ROWS = 100
BARE = 1.6  # times the floor; four deviations


def deviation(rows: float, bins: float) -> float:
    """Of noise's mean power in such a patch, as a share of it."""
    return float((rows * max(bins / BINS_PER_LOOK, 1)) ** -0.5)


def noise_floor(power: Doubles, rows: float, bin_hz: float) -> Doubles:
    """Morphological openings take off the signals, and keep slopes.

    A radio's floor has wide ripples of its own. So what is wider than most signals is one only if it is high.
    """
    block = min(max(BLOCK, round(CELLS / rows)), len(power) // 8)
    starts = np.arange(0, len(power) - block + 1, block)
    means = np.add.reduceat(power, starts) / np.diff(starts, append=len(power))
    means += RANGE * power.max() + np.finfo(float).tiny
    usual, widest = (
        _opened(means, min(hertz / bin_hz, WIDEST_SHARE * len(power)) / block, deviation(rows, block))
        for hertz in (USUAL_HZ, WIDEST_HZ)
    )
    floor: Doubles = np.interp(np.arange(len(power)), starts + block / 2, np.minimum(usual, RIPPLE * widest))
    return floor


def _opened(means: Doubles, width: float, spread: float) -> Doubles:
    reach = max(round(width / 2), 1)
    # One block more, so that a steep edge of the radio's filter does not stand out.
    opened: Doubles = _around(_around(means, reach).min(1), reach + 1).max(1)
    # An opening rests on the noise's dips, and so lies too low. The quiet blocks nearby say by how much.
    ratios = means / opened
    quiet = (ratios >= 1) & (ratios < 1 + 6 * spread)
    opened *= (_around(ratios * quiet, reach).sum(1) + 1) / (_around(quiet.astype(float), reach).sum(1) + 1)
    return opened


def _around(values: Doubles, reach: int) -> Doubles:
    padded = values.take(np.arange(-reach, len(values) + reach), mode="wrap")
    return sliding_window_view(padded, 2 * reach + 1)


@kernel
def level_lines(power: Doubles, spread: float) -> None:
    """Cuts spurs, carriers and Morse down to what lies beside them. The floor is 1, give or take `spread`."""
    size = len(power)
    for k in range(2 * LINE_LOBE, size - 2 * LINE_LOBE):
        peak = power[k]
        if peak < 1 + 3 * spread or peak < power[k - 1] or peak < power[k + 1]:
            continue
        base = _beside(power, k, LINE_LOBE + 1)
        shoulder = (power[k - 2] + power[k + 2]) / 2
        if peak < base * (1 + 3 * spread) or shoulder - base > SHOULDER * (peak - base) + spread * base:
            continue
        reach, room = LINE_LOBE, min(k, size - 1 - k) // 2
        # Its skirt reaches as far as it goes on falling.
        while reach < room and CLICKS * peak > reach**2 * base:
            base = _beside(power, k, reach + 1)
            if base < 1.1 * _beside(power, k, 2 * reach):
                break
            reach += 1 + reach // 8
        base = _beside(power, k, reach + 2)
        for n in range(max(k - reach, 0), min(k + reach + 1, size)):
            power[n] = min(power[n], base)


@inline_kernel
def _beside(power: Doubles, k: int, away: int) -> float:
    """The mean of some bins on each side, the more the farther; or the floor."""
    total, count = 0.0, 2 + away // 6
    for n in range(away, away + count):
        total += power[max(k - n, 0)] + power[min(k + n, len(power) - 1)]
    return max(total / (2 * count), 1.0)


class Spike:
    """A radio's offset at 0 Hz. It is measured only while no signal lies on it, whose carrier must stay."""

    def __init__(self) -> None:
        self._seen: IQ = np.empty(0, np.complex64)

    def remove(self, step: Step, floor: Doubles) -> None:
        size = len(floor)
        zero = size // 2
        near = np.abs(hann(step.bins(zero - SPIKE_BINS, zero + SPIKE_BINS + 1)), dtype=np.float64) ** 2
        near[:, SPIKE_BINS - 2 : SPIKE_BINS + 1] = 0
        bare = near.mean(1) < BARE * size * floor[zero]
        self._seen = np.concatenate((self._seen, step.spectra[bare, zero]))[-SPIKE_ROWS:]
        if len(self._seen) > 2:
            step.spectra[:, zero] -= complex(np.median(self._seen.real), np.median(self._seen.imag))
