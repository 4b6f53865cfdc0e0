"""What a ship says, by pyais, and mostly under its names. Speeds are in knots."""

from typing import Any

_NAMES = {"shipname": "name", "full_name": "name", "shiptype": "ship_type"}
_OF_THE_LINK = ("radio", "repeat", "reserved", "regional", "raim", "dte", "assigned", "ais_version")
_OF_THE_SET = ("cs", "display", "dsc", "band", "msg22")
# ITU-R M.1371 gives "not available" a number: one from here up, or else zero.
_BEYOND = {"course": 360, "heading": 360, "alt": 4095, "hour": 24, "minute": 60, "second": 60}
_NEVER_ZERO = ("imo", "year", "month", "day", "draught")
_NO_SPEED = {9: 1023, 27: 63}  # by the type of message
_USUAL_NO_SPEED = 102.3
_UNDEFINED = ("Undefined", "UNDEFINED", "NotAvailable", "NO_TI_DEFAULT")
_CORRECTIONS = 17  # the type whose position pyais does not give in degrees


def parse(message: bytes) -> dict[str, Any]:
    from pyais import bit_vector
    from pyais.messages import MSG_CLASS

    kind = message[0] >> 2
    said = MSG_CLASS[kind].from_vector(bit_vector.from_bytes(message)).asdict()
    fields: dict[str, Any] = {
        _NAMES.get(key, key): value for key, value in said.items() if _is_news(kind, key, value)
    }
    if kind == _CORRECTIONS or abs(fields.get("lat", 91)) > 90 or abs(fields.get("lon", 181)) > 180:
        fields = {key: value for key, value in fields.items() if key not in ("lat", "lon")}
    return {key: fields[key] for key in ("mmsi", "name", "lat", "lon") if key in fields} | fields


def _is_news(kind: int, key: str, value: Any) -> bool:
    if value is None or key.startswith(_OF_THE_LINK) or key in _OF_THE_SET:
        return False
    if key in _BEYOND:
        return bool(value < _BEYOND[key])
    if key == "speed":
        return bool(value != _NO_SPEED.get(kind, _USUAL_NO_SPEED))
    return bool(value) if key in _NEVER_ZERO else getattr(value, "name", None) not in _UNDEFINED
