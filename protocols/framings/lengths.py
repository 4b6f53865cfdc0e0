"""Reed-Solomon blocks whose length is given by a field that the code does not cover."""

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import whitening
from pfdemod.core.coding.bits import signs, surprise
from pfdemod.protocols.framings.blocks import Block

# Values that are tried. A bare byte is often far from its likeliest reading, and a Golay word seldom.
BYTE_TRIALS, GOLAY_TRIALS = 16, 2
UNLIKELY = 10.0  # nats, beyond which one is not
CERTAIN = 7.0  # nats by which a length must beat any other that gives a codeword


def likely_values(costs: Floats, most: int) -> list[int]:
    """The likeliest first."""
    near = np.flatnonzero(costs < UNLIKELY)
    values: list[int] = near[np.argsort(costs[near], kind="stable")[:most]].tolist()
    return values


def is_the_length(block: Block, bits: Bits, llr: Floats, field_costs: Floats, field: int) -> bool:
    """A codeword is still one when zeros are put on its end, or taken off. So weigh those lengths too.

    `llr` goes on for a byte after the block. `field_costs[field + n]` is the field's cost for n bytes more.
    """
    plain = block.plain(bits)
    zeros = len(plain) - len(plain.rstrip(b"\0"))
    if zeros == len(plain):
        return False
    mask = whitening.sequence(block.scrambler, block.whitened_before + len(llr))[block.whitened_before :]
    as_zeros = (llr * signs(mask))[8 * (len(plain) - zeros) :]
    costs = {
        value: float(field_costs[value]) + surprise(as_zeros[: 8 * (value - field + zeros)])
        for value in range(max(field - zeros, 0), min(field + 2, len(field_costs)))
    }
    return costs.pop(field) + CERTAIN < min(costs.values(), default=np.inf)
