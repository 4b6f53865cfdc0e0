"""All that has been received: the frames, and who sent them."""

import heapq
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.dashboard.frame_log import newest_entries
from pfdemod.tools.dashboard.frames import Frames
from pfdemod.tools.dashboard.heard import Heard

log = logging.getLogger(__name__)


class Logbook:
    def __init__(self) -> None:
        self.frames, self.heard = Frames(), Heard()
        self.notes: list[str] = []  # on what may be missing

    @classmethod
    def recalled(cls, frame_logs: Sequence[Path]) -> Self:
        book = cls()
        logs = [newest_entries(path, book.notes) for path in dict.fromkeys(frame_logs)]
        for entry in heapq.merge(*logs, key=lambda entry: entry.record["utc"] or ""):
            book.add(entry)
        for note in book.notes:
            log.warning("%s", note)
        return book

    def add(self, entry: Entry) -> None:
        self.frames.add(entry)
        self.heard.add(entry)

    def catch_up(self, live: "Logbook") -> None:
        """Take the frames that came while the logs were read, unless they were logged in time."""
        logged = {entry.identity for entry in self.frames}
        for entry in live.frames:
            if entry.identity not in logged:
                self.add(entry)
