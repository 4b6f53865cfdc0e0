"""A frame as text for people, by the name of its framing. Light to import: no numba."""

from functools import reduce
from operator import xor

from pfdemod.protocols.framings.ax25.monitor import monitor_line

CARRY_AX25 = ("ax25", "fx25", "il2p", "usp")
SENTENCE = 60  # characters of payload that keep an NMEA sentence within its 82


def frame_text(framing: object, frame: bytes) -> str:
    """A monitor line for AX.25, `!AIVDM` sentences for AIS, and otherwise hex."""
    if framing in CARRY_AX25:
        return monitor_line(frame)
    return "\n".join(aivdm(frame)) if framing == "ais" else frame.hex()


def aivdm(message: bytes) -> list[str]:
    """The radio channel is not known, and is given as A."""
    fill = -8 * len(message) % 6
    number = int.from_bytes(message) << fill
    values = [number >> shift & 63 for shift in range(8 * len(message) + fill - 6, -1, -6)]
    payload = "".join(chr(value + (48 if value < 40 else 56)) for value in values)
    parts = [payload[start : start + SENTENCE] for start in range(0, len(payload), SENTENCE)]
    group = sum(message) % 10 if len(parts) > 1 else ""
    fields = [
        f"AIVDM,{len(parts)},{n},{group},A,{part},{fill * (n == len(parts))}"
        for n, part in enumerate(parts, 1)
    ]
    return [f"!{each}*{reduce(xor, each.encode()):02X}" for each in fields]
