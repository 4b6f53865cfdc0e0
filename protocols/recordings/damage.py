"""Readers go on past damage where they can, and report it once all that is sound has been given."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.recording import Block

Piece = TypeVar("Piece")


class Damage:
    def __init__(self) -> None:
        self._first = ""
        self._count = 0

    def __bool__(self) -> bool:
        return bool(self._count)

    def note(self, what: str) -> None:
        self._first = self._first or what
        self._count += 1

    def reported_after(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        yield from pieces
        if self:
            more = f" (the first of {self._count:,} faults)" if self._count > 1 else ""
            raise DataError(f"{self._first}{more}")


def after_gap(blocks: Iterable[Block], lost: int) -> Iterator[Block]:
    for block in blocks:
        yield replace(block, lost=lost) if lost else block
        lost = 0
