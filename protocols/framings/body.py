"""What follows a sync word, as a framing reads it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import polynomials
from pfdemod.core.coding.bits import expected_errors, hard
from pfdemod.core.coding.chase import likely_errors
from pfdemod.core.coding.linecode import Line
from pfdemod.core.coding.soft_reed_solomon import Causes
from pfdemod.core.coding.sync import Hit
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.framing import Framing

NOISE = 12  # expected wrong symbols, with which a short check that holds was more likely fooled
# The most trust in a burst's last symbol, during which some radios switch off. It buys one trial. Any less
# would buy many, on frames that are beyond repair too.
LAST_LLR = 4.5


class UnfinishedError(Exception):
    """Reading must wait until this many bits have come."""

    def __init__(self, needed: int) -> None:
        self.needed = needed


class Read(NamedTuple):
    data: bytes
    bits: Bits  # as they were sent, from the body's start
    evidence: float  # in what follows the sync word
    repaired: bool = False
    framing: Framing | None = None  # where reading it settled an option


@dataclass(frozen=True)
class Body:
    """Places count bits from the end of the sync word, or from its start if it is spread over the frame."""

    symbols: Floats  # from the line code's memory before the first bit on
    line: Line
    hit: Hit
    risk: float
    is_sure: bool  # the sync word was too good to be chance
    is_a_guess: bool  # other options are being tried too
    next_sync: int | None  # where the next sure one starts, if it has been seen
    last_read_as: Framing | None = None  # what this framing's last frame in the stream turned out to be

    def line_llr(self, start: int, stop: int) -> Floats:
        """Of the symbols on which these bits depend."""
        if stop + self.line.memory > len(self.symbols):
            raise UnfinishedError(stop)
        return self.symbols[start : stop + self.line.memory]

    def llr(self, start: int, stop: int) -> Floats:
        llr = self.line.soften(self.line_llr(start, stop))
        return llr if self.hit.correlation > 0 else -llr

    def causes(self, start: int, stop: int) -> Causes:
        return Causes(np.abs(self.line_llr(start, stop)), self.line.taps)

    def code_evidence(self, start: int, sent: Bits, data_bits: int) -> float:
        """Of any code: that of its word as if it were known, less the choice among its words."""
        return evidence.of_known_bits(self.llr(start, start + len(sent)), sent) - data_bits

    def is_clear(self, stop: int, length_bits: int, miss: float) -> bool:
        """Whether the llr values make up for a short check, which misses this share of damaged frames.

        To fool it takes two wrong symbols, or one in the length, which moves the check itself.
        """
        anywhere, in_length = (expected_errors(self.line_llr(0, each)) for each in (stop, length_bits))
        return (anywhere**2 / 2 + in_length) * miss < self.risk

    def trials(self, start: int, stop: int, check_bits: int) -> Iterator[Bits]:
        """For a short check: the bits as they were read, and then with the likeliest errors undone."""
        bits, (sureness, taps) = hard(self.llr(start, stop)), self.causes(start, stop)
        if expected_errors(sureness) > NOISE:
            return
        yield bits
        sureness[-1] = min(sureness[-1], LAST_LLR)
        for errors in likely_errors(sureness, self.risk * 2**check_bits):
            flips = np.zeros(len(sureness), np.uint8)
            flips[errors] = 1
            yield bits ^ polynomials.multiply(flips, taps)[self.line.memory :]
