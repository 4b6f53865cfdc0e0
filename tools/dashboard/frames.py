"""The newest frames of all streams, to be shown and filtered."""

import math
import re
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pfdemod.protocols.framings.display import CARRY_AX25, fields_text
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.wording import about_frame
from pfdemod.tools.watch.packets import Packet
from pfdemod.tools.watch.streams import Key, as_number, plain

MAX_FRAMES = 10_000
MAX_CHARACTERS = 8_000_000  # of their text and hex together
MAX_FRAME_BYTES = 16_384  # of one; `length` tells if it was cut

NAMES = ("framing", "modulation")
NUMBERS = ("baud", "carrier", "frequency", "snr_db", "corrected")
FIELDS = ("utc", "clock", "source", "stream", "sender", *NAMES, *NUMBERS, "length", "text", "frame")
# A filter's terms: a run of bytes in spaced hex, or else a word.
_TERM = re.compile(r"((?:[0-9a-f]{2} )+[0-9a-f]{2})(?!\S)|(\S+)")

Record = dict[str, Any]


class Kept(NamedTuple):
    serial: int
    record: Record
    shown: dict[str, str]
    data: bytes
    searched: str


class Frames:
    def __init__(self) -> None:
        # From the clock, so that serials go on rising for a page that outlives this process.
        self.newest_serial = time.time_ns() // 1000
        self._kept: deque[Kept] = deque()
        self._characters = 0

    def add(self, message: Message) -> None:
        packet = Packet.of(message, MAX_FRAME_BYTES)
        record = _record(message, packet)
        shown = about_frame(record)
        texts = *shown.values(), record["utc"], record["text"] or "", record["frame"], *packet.alternatives
        searched = "\n".join(map(str, texts)).casefold()
        self.newest_serial += 1
        self._kept.append(Kept(self.newest_serial, record, shown, packet.data, searched))
        self._characters += len(searched)
        while len(self._kept) > MAX_FRAMES or self._characters > MAX_CHARACTERS:
            self._characters -= len(self._kept.popleft().searched)

    def matching(self, words: str, labels: Mapping[Key, str], until: float = math.inf) -> list[Kept]:
        """Those up to that serial that hold every term, oldest first. `labels` name the streams."""
        found = [kept for kept in self._kept if kept.serial <= until]
        for spaced, word in set(_TERM.findall(" ".join(words.casefold().split()))):
            term, run = spaced or word, bytes.fromhex(spaced)
            found = [
                kept
                for kept in found
                if term in kept.searched
                or (run and run in kept.data)
                or term in label(kept, labels).casefold()
            ]
        return found


def label(kept: Kept, labels: Mapping[Key, str]) -> str:
    """Its stream may have been forgotten."""
    name: str = kept.record["stream"]
    return labels.get((kept.record["source"], name), name)


def _record(message: Message, packet: Packet) -> Record:
    header, digits = plain(message.header), packet.data.hex()
    names = {key: header[key] if isinstance(header.get(key), str) else None for key in NAMES}
    device = fields_text({key: packet.fields[key] for key in ("model", "id") if key in packet.fields})
    sender = device[:MAX_FRAME_BYTES] or _sender(names["framing"], packet.data, packet.text)
    return {
        **_time(header.get("utc")),
        "source": message.endpoint,
        "stream": message.stream,
        "sender": sender,
        **names,
        **{key: as_number(header.get(key)) for key in NUMBERS},
        "length": sum(map(len, message.payload)),
        "text": None if packet.text == digits else packet.text,
        "frame": digits,
        "alternatives": [each._asdict() for each in packet.alternatives],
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
