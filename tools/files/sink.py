"""Where one source's results go: to the user, or into a worker's report."""

from pathlib import Path
from typing import Any, Protocol

from pfdemod.daemon.records import Record
from pfdemod.receiver.output import Reception
from pfdemod.receiver.settings import ReceiverSettings


class Sink(Protocol):
    plot: Path | None

    def expect(self, settings: ReceiverSettings) -> None:
        """Raise `SettingsError` if what a receiver with these settings gives is of no use."""

    def advance(self, share: float) -> None:
        """So much of the source has been decoded."""

    def add_symbols(self, reception: Reception) -> None: ...
    def add_frames(self, source: str, records: list[Record]) -> None: ...
    def summarise(self, source: str, stats: dict[str, Any]) -> None: ...
    def check_readers(self) -> None: ...
