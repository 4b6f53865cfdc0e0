"""The newest frames of all streams, to be shown and filtered."""

import math
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.watch.streams import Key

MAX_FRAMES = 10_000
MAX_CHARACTERS = 8_000_000  # of their text, content and hex together

# A filter's terms: a run of bytes in spaced hex, or else a word.
_TERM = re.compile(r"((?:[0-9a-f]{2} )+[0-9a-f]{2})(?!\S)|(\S+)")


class Kept(NamedTuple):
    serial: int
    entry: Entry


class Frames:
    def __init__(self) -> None:
        # From the clock, so that serials go on rising for a page that outlives this list.
        self.newest_serial = time.time_ns() // 1000
        self._kept: deque[Kept] = deque()
        self._characters = 0

    def __iter__(self) -> Iterator[Entry]:
        return (kept.entry for kept in self._kept)

    def add(self, entry: Entry) -> None:
        self.newest_serial += 1
        self._kept.append(Kept(self.newest_serial, entry))
        self._characters += len(entry.searched)
        while len(self._kept) > MAX_FRAMES or self._characters > MAX_CHARACTERS:
            self._characters -= len(self._kept.popleft().entry.searched)

    def matching(self, words: str, labels: Mapping[Key, str], until: float = math.inf) -> list[Kept]:
        """Those up to that serial that hold every term, oldest first. `labels` name the streams."""
        found = [kept for kept in self._kept if kept.serial <= until]
        for spaced, word in set(_TERM.findall(" ".join(words.casefold().split()))):
            term, run = spaced or word, bytes.fromhex(spaced)
            found = [
                kept
                for kept in found
                if term in kept.entry.searched
                or (run and run in kept.entry.data)
                or term in label(kept.entry, labels).casefold()
            ]
        return found


def label(entry: Entry, labels: Mapping[Key, str]) -> str:
    """Its stream may have been forgotten."""
    name: str = entry.record["stream"]
    return labels.get((entry.record["source"], name), name)
