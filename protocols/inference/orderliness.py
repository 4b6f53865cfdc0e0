"""How much some packets' bytes look like data that were read the right way, in bits against random ones.

Polarity, bit order and whitening leave a CRC as good as it was, but not zeros, text or a counter. Each figure
is a likelihood ratio, so random bytes reach n bits once in 2ⁿ times at most.
"""

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.protocols.inference.rows import Bytes

STEPPED = 128  # the first bytes, in which counters and readings are sought


def _ratios(*kinds: tuple[float, range]) -> Doubles:
    """For each byte, if these shares of all are of these values, and the rest are any."""
    chances = np.full(256, (1 - sum(share for share, _ in kinds)) / 256)
    for share, values in kinds:
        chances[values] += share / len(values)
    ratios: Doubles = np.log2(256 * chances)
    return ratios


_NUMBERS = _ratios((0.25, range(1)), (0.02, range(255, 256)), (0.15, range(1, 16)), (0.1, range(16, 128)))
_TEXT = _ratios((0.9, range(32, 127)))
_COUNTING = _ratios((0.8, range(1, 2)), (0.15, range(2, 5)))
_DRIFTING = _ratios((0.25, range(1, 5)), (0.25, range(252, 256)), (0.3, range(-16, 17)))
_COUNTING[0] = _DRIFTING[0] = 0  # a byte that stays does so however it is read


def orderliness(packets: Bytes) -> float:
    """They are rows, in the order of time."""
    first = packets[0]
    of_values = np.logaddexp2(_NUMBERS[first].sum() - 2, _TEXT[first].sum() - 4)
    return float(np.logaddexp2(of_values, -0.55) + _of_steps(packets[:, :STEPPED]).sum())


def orderliness_under_any_mask(packets: Bytes) -> float:
    """A counter still shows, though it takes some bits to say what was added to it."""
    masks = np.arange(256, dtype=np.uint8)[:, None]
    return float((np.logaddexp2.reduce(_of_steps(packets[:, None, :STEPPED] ^ masks)) - 8).sum())


def _of_steps(packets: Bytes) -> Doubles:
    """For each column. Bits that never change do so in any reading, so only the rest count."""
    steps, changing = packets[1:] - packets[:-1], np.bitwise_or.reduce(packets ^ packets[0])
    spare = (8 - np.bitwise_count(changing)) * np.count_nonzero(steps, axis=0)
    ratios = np.logaddexp2(_COUNTING[steps].sum(0), _DRIFTING[steps].sum(0)) - spare
    mixed: Doubles = np.logaddexp2(ratios - 5, -0.1)
    return mixed
