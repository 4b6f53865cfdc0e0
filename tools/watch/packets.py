"""What a packets message says. It comes from another process, so nothing in it is taken on trust."""

from typing import NamedTuple, Self

from pfdemod.protocols.framings.display import fields_text, frame_text
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.streams import as_number, plain

MAX_FIELDS = 512  # a satellite's telemetry has hundreds


class Alternative(NamedTuple):
    """Another reading of the same symbols."""

    frame: str  # hex
    framing_full: str

    def __str__(self) -> str:
        return f"or, as {self.framing_full}: {self.frame}"


class Packet(NamedTuple):
    data: bytes
    text: str
    alternatives: list[Alternative]
    fields: dict[str, object]

    @classmethod
    def of(cls, message: Message, most_bytes: int | None = None) -> Self:
        header, data = message.header, b"".join(message.payload)[:most_bytes]
        frequency, given = as_number(plain(header.get("frequency"))), header.get("fields")
        fields = plain(given, keys=MAX_FIELDS) if isinstance(given, dict) else {}
        text = frame_text(header.get("framing"), data, frequency, fields)
        return cls(data, text, _alternatives(header.get("alternatives")), fields)

    @property
    def gloss(self) -> str:
        """What it says, where `text` is in a notation of its own."""
        return "" if (line := fields_text(self.fields)) == self.text else line


def _alternatives(listed: object) -> list[Alternative]:
    return [
        Alternative(each["frame"], each["framing_full"])
        for each in (listed if isinstance(listed, list) else [])
        if isinstance(each, dict) and all(isinstance(each.get(key), str) for key in Alternative._fields)
    ]
