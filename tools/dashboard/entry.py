"""One frame as the page has it, whether it has just come or was read from a frame log."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from pfdemod.protocols.content.senders import Sender, sender_of
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.wording import about_frame
from pfdemod.tools.watch.packets import Packet
from pfdemod.tools.watch.streams import as_number, plain

MAX_FRAME_BYTES = 16_384  # `length` tells if a frame was cut

NAMES = ("framing", "modulation")
NUMBERS = ("baud", "carrier", "frequency", "snr_db", "corrected")

Record = dict[str, Any]


class Entry(NamedTuple):
    record: Record  # what the downloads hold
    shown: dict[str, str]
    data: bytes
    searched: str
    sender: Sender | None
    when: datetime | None

    @classmethod
    def of(cls, message: Message, arrival: datetime | None) -> Self:
        packet = Packet.of(message, MAX_FRAME_BYTES)
        sender = sender_of(message.header, packet.data)
        when, clock = arrival, arrival and "arrival"
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # `time_ns` may count from anything
            when, clock = datetime.fromisoformat(message.header["utc"]).astimezone(UTC), "signal"
        utc = when and when.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"utc": utc, "clock": clock, **_record(message, packet, sender)}
        shown = about_frame(record) | {"said": packet.gloss}
        texts = (
            *shown.values(),
            utc,
            sender and sender.id,
            record["text"],
            record["frame"],
            *packet.alternatives,
        )
        searched = "\n".join(map(str, filter(None, texts))).casefold()
        return cls(record, shown, packet.data, searched, sender, when)

    @property
    def identity(self) -> tuple[object, ...]:
        """The same in a message and in the log's line for it."""
        record = self.record
        utc = record["utc"] if record["clock"] == "signal" else None
        return record["stream"], self.data, utc, record["carrier"], record["snr_db"]


def _record(message: Message, packet: Packet, sender: Sender | None) -> Record:
    header, digits = message.header, packet.data.hex()
    inputs = header.get("inputs")
    return {
        "source": message.endpoint,
        "stream": message.stream,
        "sender": sender and (sender.name or sender.id if sender.kind == "satellite" else sender.id),
        **{key: _text(header.get(key)) for key in NAMES},
        **{key: as_number(plain(header.get(key))) for key in NUMBERS},
        "length": sum(map(len, message.payload)),
        "text": None if packet.text == digits else packet.text,
        "frame": digits,
        "alternatives": [each._asdict() for each in packet.alternatives],
        "satellite": _text(header.get("satellite")),
        "norad": as_number(plain(header.get("norad"))),
        "inputs": list(filter(_text, plain(inputs))) if isinstance(inputs, list) else [],
        "fields": packet.fields,
    }


def _text(value: object) -> str | None:
    return plain(value) if isinstance(value, str) else None
