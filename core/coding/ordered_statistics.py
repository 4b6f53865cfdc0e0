"""Ordered statistics decoding of any binary linear code (Fossorier and Lin, 1995).

As many of the least sure bits as there are checks are taken as erased, and solved for. That succeeds if the
surer bits are all right, so up to three of those are tried flipped as well.
"""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.coding.popcount import popcount
from pfdemod.core.jit import kernel

Words = NDArray[np.uint64]

FEWEST_CHECKS = 128
# Among how many of the next least sure bits pairs and triples are sought. Each takes about 0.2 ms.
PAIRS, TRIPLES = 768, 128
FEW = 14  # flips among the 64 surest of the erased bits. A wrong trial has 32 ± 4.


def likeliest_flips(checks: Words, syndrome: Words, sureness: Floats) -> Bits | None:
    """Which bits to flip so that the syndrome vanishes. `checks` has a row for each bit, of what it adds."""
    order = np.argsort(sureness, kind="stable")
    matrix = np.ascontiguousarray(np.vstack((checks[order], syndrome)).T)
    flips = np.zeros(len(order), np.uint8)
    flips[order] = _search(matrix, _eliminate(matrix), sureness[order])
    return flips if flips.any() else None


@kernel
def _eliminate(matrix: Words) -> Indices:
    """Gauss-Jordan, from the left. Returns for each check the column that alone has it, or −1."""
    words, columns = matrix.shape
    one, pivots, left = np.uint64(1), np.full(64 * words, -1), 64 * words
    unused, has = np.full(words, ~np.uint64(0)), np.empty(columns, np.uint64)
    for column in range(columns - 1):
        word = 0
        while word < words and not matrix[word, column] & unused[word]:
            word += 1
        if word == words:
            continue
        free = matrix[word, column] & unused[word]
        lowest = free & (~free + one)
        unused[word] ^= lowest
        pivots[64 * word + popcount(lowest - one)] = column
        row = matrix[word]
        for n in range(columns):
            has[n] = ~np.uint64(0) if row[n] & lowest else np.uint64(0)
        for other in range(words):
            row = matrix[other]
            added = row[column] ^ (lowest if other == word else np.uint64(0))
            for n in range(columns):
                row[n] ^= has[n] & added
        if (left := left - 1) == 0:
            break
    return pivots


@kernel
def _search(matrix: Words, pivots: Indices, sureness: Floats) -> Bits:
    """The last word of a column holds the surest pivots, so it alone tells a promising trial."""
    count, one = len(sureness), np.uint64(1)
    best, least = np.zeros(count, np.uint8), np.inf
    is_pivot = np.zeros(count + 1, np.bool_)
    for pivot in pivots:
        is_pivot[pivot] = True
    others = np.array([-1, -1, -1] + [n for n in range(count) if not is_pivot[n]])  # −1 flips nothing
    keys = np.array([matrix[-1, n] if n >= 0 else np.uint64(0) for n in others])
    for i in range(2, len(others)):
        for j in range(1, i if i < PAIRS else 2):
            key = matrix[-1, count] ^ keys[i] ^ keys[j]
            for k in range(j if i < TRIPLES else 1):
                if popcount(key ^ keys[k]) > FEW:
                    continue
                flips, rest, cost = np.zeros(count, np.uint8), matrix[:, count].copy(), 0.0
                for n in others[i], others[j], others[k]:
                    if n >= 0:
                        flips[n], cost = 1, cost + sureness[n]
                        for word in range(len(rest)):
                            rest[word] ^= matrix[word, n]
                for check in range(len(pivots)):
                    if rest[check // 64] >> np.uint64(check % 64) & one:
                        flips[pivots[check]] = 1
                        cost += sureness[pivots[check]] if pivots[check] >= 0 else np.inf
                if cost < least:
                    best, least = flips, cost
    return best
