"""The newest frames of all streams, to be shown and filtered."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

from pfdemod.protocols.framings.display import CARRY_AX25, frame_text
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.streams import as_number, plain

MAX_FRAMES = 10_000
MAX_CHARACTERS = 8_000_000  # of their text and hex together
MAX_FRAME_BYTES = 16_384  # of one; `length` tells if it was cut

NAMES = ("framing", "modulation")
NUMBERS = ("baud", "carrier", "frequency", "snr_db", "corrected")
FIELDS = ("utc", "clock", "source", "stream", "sender", *NAMES, *NUMBERS, "length", "text", "frame")
_SEARCHED = ("stream", "sender", *NAMES, "baud", "text", "frame")

Record = dict[str, Any]


class _Kept(NamedTuple):
    serial: int
    record: Record
    searched: str


class Frames:
    def __init__(self) -> None:
        self._kept: deque[_Kept] = deque()
        self._characters = 0
        # From the clock, so that serials go on rising for a page that outlives this process.
        self._serials = count(time.time_ns() // 1000)

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, packet: Message) -> None:
        record = _record(packet)
        searched = "\n".join(str(record[key]) for key in _SEARCHED if record[key] is not None).casefold()
        self._kept.append(_Kept(next(self._serials), record, searched))
        self._characters += len(searched)
        while len(self._kept) > MAX_FRAMES or self._characters > MAX_CHARACTERS:
            self._characters -= len(self._kept.popleft().searched)

    def matching(self, words: str) -> Iterator[tuple[int, Record]]:
        """The serials and records of those that hold every word, oldest first."""
        wanted = set(words.casefold().split())
        return (
            (kept.serial, kept.record) for kept in self._kept if all(map(kept.searched.__contains__, wanted))
        )


def _record(packet: Message) -> Record:
    header, whole = plain(packet.header), b"".join(packet.payload)
    data = whole[:MAX_FRAME_BYTES]
    names = {key: header[key] if isinstance(header.get(key), str) else None for key in NAMES}
    text = frame_text(names["framing"], data)
    return {
        **_time(header.get("utc")),
        "source": packet.endpoint,
        "stream": packet.stream,
        "sender": _sender(names["framing"], data, text),
        **names,
        **{key: as_number(header.get(key)) for key in NUMBERS},
        "length": len(whole),
        "text": None if text == data.hex() else text,
        "frame": data.hex(),
    }


def _time(utc: Any) -> Record:
    """`time_ns` is of no use here: it may count from anything."""
    when, clock = datetime.now(UTC), "arrival"
    with suppress(TypeError, ValueError, OverflowError):
        when, clock = datetime.fromisoformat(utc).astimezone(UTC), "signal"
    return {"utc": when.isoformat(timespec="milliseconds").replace("+00:00", "Z"), "clock": clock}


def _sender(framing: str | None, data: bytes, text: str) -> str | None:
    if framing in CARRY_AX25:
        return text.partition(">")[0]
    if framing == "ais" and len(data) >= 5:
        return f"{int.from_bytes(data[1:5]) >> 2:09d}"  # the MMSI: bits 8 to 37
    return None
