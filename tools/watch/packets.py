"""What a packets message says. It comes from another process, so nothing in it is taken on trust."""

from typing import NamedTuple, Self

from pfdemod.protocols.framings.display import SENSOR, fields_text, frame_text
from pfdemod.protocols.messages import Message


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
    fields: dict[str, object]  # of a sensor's reading

    @classmethod
    def of(cls, message: Message, most_bytes: int | None = None) -> Self:
        header, data = message.header, b"".join(message.payload)[:most_bytes]
        frequency = hertz if isinstance(hertz := header.get("frequency"), int | float) else None
        framing, given = header.get("framing"), header.get("fields")
        fields = given if framing == SENSOR and isinstance(given, dict) else {}
        text = fields_text(fields)[:most_bytes] if fields else frame_text(framing, data, frequency)
        return cls(data, text, _alternatives(header.get("alternatives")), fields)


def _alternatives(listed: object) -> list[Alternative]:
    return [
        Alternative(each["frame"], each["framing_full"])
        for each in (listed if isinstance(listed, list) else [])
        if isinstance(each, dict) and all(isinstance(each.get(key), str) for key in Alternative._fields)
    ]
