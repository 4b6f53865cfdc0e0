"""Who sent a frame, for MQTT and the dashboard alike."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pfdemod.protocols.content.ax25 import addresses_of
from pfdemod.protocols.framings.display import CARRY_AX25, SENSOR

MAX_LENGTH = 80
SENSOR_KEYS = "model", "subtype", "channel", "id"

Kind = Literal["station", "object", "ship", "sensor", "sonde", "pager", "satellite"]


class Sender(NamedTuple):
    kind: Kind
    id: str  # the same in all its frames, and printable: N0CALL-9, 305323000, Nexus-TH/1/181
    name: str | None = None  # a ship's or a satellite's, if this frame gives it


def sender_of(facts: Mapping[str, Any], frame: bytes) -> Sender | None:
    """`facts` are a frame's JSON line, or the header of its message. Nothing in them is taken on trust.

    Whom the frame speaks of counts: an APRS object and not its owner, a station and not what relayed it.
    """
    framing, fields = facts.get("framing"), facts.get("fields")
    fields = fields if isinstance(fields, Mapping) else {}
    name, satellite = _word(fields.get("name")), _word(facts.get("satellite"))
    candidates: list[tuple[Kind, str, str | None]]
    if framing == "ais":
        mmsi = f"{int.from_bytes(frame[1:5]) >> 2:09d}" * (len(frame) >= 5)  # bits 8 to 37
        candidates = [("ship", mmsi, name or None)]
    elif framing == SENSOR:
        words = filter(None, (_word(fields.get(key)) for key in SENSOR_KEYS))
        candidates = [("sensor", "/".join(words) * ("model" in fields), None)]
    else:
        is_packet = framing in CARRY_AX25
        call = _call_sign(fields, frame) if is_packet else ""
        is_placed = is_packet and "lat" in fields  # so a satellite has only repeated it
        candidates = [
            ("object", name * is_placed, None),
            ("station", call * is_placed, None),
            ("satellite", _word(facts.get("norad")) or satellite, satellite or None),
            ("station", call, None),
            ("sonde", _word(fields.get("serial")), None),
            ("pager", _word(fields.get("address")) * (framing == "pocsag"), None),
        ]
    return next((Sender(*each) for each in candidates if each[1]), None)


def _call_sign(fields: Mapping[str, Any], frame: bytes) -> str:
    return _word(fields.get("source")) if "relayed_by" in fields else "".join(addresses_of(frame)[:1])


def _word(value: object) -> str:
    text = str(value)[:MAX_LENGTH] if isinstance(value, str | int) else ""
    return "".join(filter(str.isprintable, text)).strip()
