"""A frame as text for people, by the name of its framing. Light to import: no numba."""

import re
from collections.abc import Mapping
from functools import reduce
from operator import xor

from pfdemod.protocols.framings.ax25.monitor import callsign_evidence, monitor_line

CARRY_AX25 = ("ax25", "fx25", "il2p", "usp")
SENSOR = "pulses"  # stands for the framing of a sensor's frame
SENTENCE = 60  # characters of payload that keep an NMEA sentence within its 82
AIS_CHANNELS = {"A": 161.975e6, "B": 162.025e6}
CHANNEL_WIDTH = 25e3  # Hz


def frame_text(
    framing: object, frame: bytes, frequency: float | None = None, fields: Mapping[str, object] | None = None
) -> str:
    """A monitor line for AX.25 that has call signs, `!AIVDM` for AIS, and otherwise its fields, or hex."""
    if framing in CARRY_AX25 and callsign_evidence(frame) > 0:
        return monitor_line(frame)
    if framing == "ais":
        return "\n".join(aivdm(frame, frequency))
    return fields_text(fields) if fields else frame.hex()


def fields_text(fields: Mapping[str, object]) -> str:
    """One printable line: a sensor's model, and then all else as key=value."""
    rest = (f"{key}={value}" for key, value in fields.items() if key != "model")
    line = " ".join((str(fields.get("model", "")), *rest)).strip()
    return "".join(filter(str.isprintable, re.sub(r"[\t\r\n]+", " ", line)))


def aivdm(message: bytes, frequency: float | None = None) -> list[str]:
    """The channel's field is empty unless the frequency shows it."""
    near = (name for name, hz in AIS_CHANNELS.items() if abs((frequency or 0) - hz) < CHANNEL_WIDTH / 2)
    channel = next(near, "")
    fill = -8 * len(message) % 6
    number = int.from_bytes(message) << fill
    values = [number >> shift & 63 for shift in range(8 * len(message) + fill - 6, -1, -6)]
    payload = "".join(chr(value + (48 if value < 40 else 56)) for value in values)
    parts = [payload[start : start + SENTENCE] for start in range(0, len(payload), SENTENCE)]
    group = sum(message) % 10 if len(parts) > 1 else ""
    fields = [
        f"AIVDM,{len(parts)},{n},{group},{channel},{part},{fill * (n == len(parts))}"
        for n, part in enumerate(parts, 1)
    ]
    return [f"!{each}*{reduce(xor, each.encode()):02X}" for each in fields]
