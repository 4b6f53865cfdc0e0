"""One transmission, with its symbols if they could be read."""

from dataclasses import dataclass

from pfdemod.protocols.inference.alignment import Heard

SAME_BAUD = 0.04


@dataclass(frozen=True, eq=False)
class Burst:
    start: float  # seconds
    stop: float
    carrier: float | None  # Hz from the centre
    snr_db: float  # as for a frame; or, if it was not read, its power over that of the noise in its width
    modulation: str = "unknown"
    baud: float | None = None
    heard: Heard | None = None
    coding: str | None = None  # if it has no clock, and `heard` is the row of bits that its pulses repeat
    repeats: int = 1
    private: str | None = None  # the framing, if it is other people's mail. Its symbols are then not kept

    def is_keyed_like(self, other: "Burst") -> bool:
        is_as_fast = bool(self.baud and other.baud and abs(self.baud / other.baud - 1) < SAME_BAUD)
        return is_as_fast and (self.modulation, self.coding) == (other.modulation, other.coding)

    def overlap(self, other: "Burst") -> float:
        """The share of its time in which the other is on the air too."""
        return max(min(self.stop, other.stop) - max(self.start, other.start), 0) / (self.stop - self.start)

    def time_of(self, symbol: int) -> float:
        assert self.heard
        share = (symbol - self.heard.start) / (self.heard.stop - self.heard.start)
        return self.start + share * (self.stop - self.start)
