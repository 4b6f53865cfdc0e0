"""A frame's `fields`, by the name of its framing. One that knows its own content gives `Found.fields`."""

import math
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from pfdemod.protocols.content import ais, aprs
from pfdemod.protocols.framings.display import CARRY_AX25

Fields = dict[str, Any]
Parser = Callable[[bytes], Mapping[str, Any]]

_PARSERS: dict[str, Parser] = {"ais": ais.parse} | dict.fromkeys(CARRY_AX25, aprs.parse)


def fields_of(framing: str, frame: bytes, telemetry: Parser | None = None) -> Fields | None:
    """None where nothing is understood. `telemetry` is the parser of the satellite that sent it."""
    return _tried(telemetry, frame) | _tried(_PARSERS.get(framing), frame) or None


def _tried(parse: Parser | None, frame: bytes) -> Fields:
    try:
        return _plain(parse(frame)) if parse else {}
    except Exception:  # these libraries raise all kinds on bytes that they did not expect
        return {}


def _plain(value: Any) -> Any:
    """As both JSON and msgpack can hold it. None stands for what they cannot, and a map leaves that out."""
    match value:
        case Enum():
            return value.name
        case Mapping():
            pairs = ((str(key), _plain(each)) for key, each in value.items())
            return {key: each for key, each in pairs if each not in (None, "")}
        case list() | tuple():
            return list(map(_plain, value))
        case bytes() | bytearray():
            return value.hex()
        case float():
            return value if math.isfinite(value) else None
        case int():
            return value if -(2**63) <= value < 2**64 else str(value)
        case str():
            return value.encode(errors="replace").decode().strip(" \0")
    return None
