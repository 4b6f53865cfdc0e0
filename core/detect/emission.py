"""What a detector hands down."""

from typing import NamedTuple


class Emission(NamedTuple):
    """A burst, or as much of a lasting signal as one look has seen.

    In audio only its times are known: an FM receiver's noise tells nothing of a signal's width or strength.
    """

    start: int  # samples
    stop: int
    centre: float | None = None  # Hz
    width: float | None = None
    level: float | None = None  # its power over that of the noise in its width
    is_line: bool = False  # a bare carrier, which holds nothing to read
    is_shadowed: bool = False  # by a far stronger one beside it, whose splatter it may be

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def energy(self) -> float:
        return (self.level or 1) * (self.width or 1) * self.length

    def with_next(self, other: "Emission") -> "Emission":
        """The two as one. A scrap of a signal has poor edges, so the larger part's stand."""
        larger = max(self, other, key=lambda each: each.energy)
        return larger._replace(start=min(self.start, other.start), stop=max(self.stop, other.stop))
