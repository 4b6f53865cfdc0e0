"""The AX.25 frames that the generator sends."""

CALLSIGN, RIVAL_CALLSIGN = "N0CALL", "N1CALL"

_UI = b"\x03\xf0"  # an unnumbered information frame, with no layer 3


def numbered_frame(number: int, callsign: str = CALLSIGN) -> bytes:
    return ui_frame(b"pfdemod test frame %d" % number, callsign)


def ui_frame(text: bytes, callsign: str = CALLSIGN) -> bytes:
    return _address("CQ") + _address(callsign, last=True) + _UI + text


def _address(callsign: str, last: bool = False) -> bytes:
    return bytes(letter << 1 for letter in callsign.ljust(6).encode()) + bytes([0x60 | last])
