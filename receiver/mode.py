"""What one link listens for. Light to import: no numba."""

from collections.abc import Iterable
from dataclasses import dataclass

from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.several import any_of


@dataclass(frozen=True)
class Mode:
    """One modem, and the framings that are sought in its symbols. DBPSK is BPSK with framings to suit."""

    modulation: str
    baud: float
    framings: tuple[Framing, ...] = ()

    def __post_init__(self) -> None:
        if self.modulation == "dbpsk":
            object.__setattr__(self, "modulation", "bpsk")
            object.__setattr__(self, "framings", tuple(each.on_dbpsk() for each in self.framings))

    def __str__(self) -> str:
        """The flags that select it."""
        framing = f" --framing {self.framing}" if self.framings else ""
        return f"--modulation {self.modulation} --baud {self.baud:g}{framing}"

    @property
    def framing(self) -> Framing | None:
        """All of them as one."""
        return any_of(self.framings) if self.framings else None


def merged(modes: Iterable[Mode]) -> tuple[Mode, ...]:
    """Those that share a modulation and a baud share a modem."""
    framings: dict[tuple[str, float], dict[Framing, None]] = {}
    for mode in modes:
        framings.setdefault((mode.modulation, mode.baud), {}).update(dict.fromkeys(mode.framings))
    return tuple(Mode(*modem, tuple(each)) for modem, each in framings.items())
