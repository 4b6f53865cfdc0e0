"""Whether packets send each bit as a few chips. Then only two groups of so many are ever seen."""

import numpy as np

from pfdemod.core.arrays import Bits, Indices
from pfdemod.protocols.framings.chips import Chips

SIZES = 2, 3, 4
LONGEST_SYNC, STUDIED = 48, 96  # chips: that may break the code, and that follow them and must obey it
OBEYED, FEWEST_GROUPS = 0.94, 32  # the share of the groups that must be the code's, and of how many
BROKEN = 2, 4  # so many groups of so many end a packet


def line_code(rows: Bits, ends: Indices, steady: int) -> tuple[Chips, int, Indices]:
    """The code, the chip with which a bit starts, and where each row stops obeying it.

    The first `steady` chips never change, and may be a sync word.
    """
    for size in SIZES:
        sync, tried = min(steady, LONGEST_SYNC) // size * size, []
        for phase in range(size):
            first = sync + phase
            chips = rows[:, first:][:, : (rows.shape[1] - first) // size * size]
            groups = chips.reshape(len(rows), -1, size) @ (1 << np.arange(size)[::-1])
            stops = first + size * np.arange(1, groups.shape[1] + 1)
            counts = np.bincount(groups[stops <= np.minimum(ends, first + STUDIED)[:, None]], minlength=2)
            rarer, commoner = both = np.argsort(counts)[-2:]
            share = counts[both].sum() / max(counts.sum(), FEWEST_GROUPS)
            # A steady level would leave the clock nothing to follow, so no code has two.
            if share > OBEYED and 8 * counts[rarer] > counts[commoner] and set(both) != {0, 2**size - 1}:
                tried.append((share, phase, sorted(both.tolist()), ~np.isin(groups, both)))
        if tried:
            _, phase, values, breaks = max(tried, key=lambda each: each[0])
            stops = sync + phase + size * np.array([_first_broken(row) for row in breaks])
            return Chips(*(f"{each:0{size}b}" for each in values)), phase, np.minimum(ends, stops)
    return Chips(), 0, ends


def _first_broken(breaks: Bits) -> int:
    count, span = BROKEN
    is_broken = (np.convolve(breaks, np.ones(span, int))[span - 1 :] >= count) & (breaks > 0)
    return int(np.append(is_broken, True).argmax())
