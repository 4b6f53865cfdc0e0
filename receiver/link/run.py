"""A link's soft symbols, for whoever joins them with those of other radios."""

from collections.abc import Callable
from typing import NamedTuple

from pfdemod.core.combining.soft import Soft
from pfdemod.receiver.mode import Mode


class Run(NamedTuple):
    """One segment's. Its times are the input's seconds."""

    reading: object  # the same for all runs that follow on from each other
    mode: Mode
    soft: Soft
    delay: float  # seconds of input within which the next run comes, if one does
    is_present: bool  # whether the link saw a signal in it
    is_likely: bool = False  # whether a search had good reason to choose its mode


Overhearer = Callable[[Run], None]
