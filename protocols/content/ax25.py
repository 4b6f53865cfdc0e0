"""The parts of an AX.25 frame that content is read from."""

import re

from pfdemod.protocols.framings.ax25.monitor import ADDRESS_BYTES, POLL, UI, callsign_evidence, monitor_line

NO_LAYER_3 = 0xF0


def addresses_of(frame: bytes) -> list[str]:
    """The source, the destination and the repeaters. None at all unless it opens with call signs."""
    if callsign_evidence(frame) <= 0:
        return []
    return re.split(r"(?<!<0x..)>|,", monitor_line(frame).partition(":")[0])


def information_of(frame: bytes, addresses: int) -> bytes:
    """Of a UI frame without a higher protocol, as APRS uses."""
    body = frame[addresses * ADDRESS_BYTES :]
    return body[2:] if len(body) > 2 and (body[0] & ~POLL, body[1]) == (UI, NO_LAYER_3) else b""
