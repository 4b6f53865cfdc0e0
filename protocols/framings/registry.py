"""The framings by name. Each is made from the name of its scrambler, if it has one."""

from collections.abc import Callable

from pfdemod.protocols.framings.ax25.framing import Ax25
from pfdemod.protocols.framings.framing import Framing

FRAMINGS: dict[str, Callable[[str | None], Framing]] = {"ax25": Ax25}
