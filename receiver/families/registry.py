"""The families by name. Their order decides nothing. Light to import: each is loaded when it is asked for."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from pfdemod.protocols import outside

if TYPE_CHECKING:
    from pfdemod.receiver.families.family import Family

BUILT_IN = ("afsk", "bpsk", "fsk", "ook")  # each is a module here, and in capitals its `Family`


class _Families(Mapping[str, "Family"]):
    """Other packages are not looked at for a name that is built in."""

    def __getitem__(self, name: str) -> "Family":
        return _built_in(name) if name in BUILT_IN else _outside()[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*BUILT_IN, *_outside()))

    def __len__(self) -> int:
        return len(BUILT_IN) + len(_outside())


@cache
def _built_in(name: str) -> "Family":
    family: Family = getattr(import_module(f"{__package__}.{name}"), name.upper())
    return family


@cache
def _outside() -> dict[str, "Family"]:
    from pfdemod.receiver.families.family import Family

    return outside.added(Family, BUILT_IN)


FAMILIES = _Families()
