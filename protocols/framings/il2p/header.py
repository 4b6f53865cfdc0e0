"""IL2P's header: thirteen bytes that count the payload and, in type 1, stand for an AX.25 header."""

from typing import NamedTuple

SIZE = 13
MAX_PAYLOAD = 1023

_SUPERVISORY, _UNNUMBERED = 0, 1  # in place of a PID
_PIDS = {2: 0x20, 3: 0x01, 4: 0x06, 5: 0x07, 6: 0x08, 11: 0xCC, 12: 0xCD, 13: 0xCE, 14: 0xCF, 15: 0xF0}
_U_CONTROLS = (0x2F, 0x43, 0x0F, 0x63, 0x87, 0x03, 0xAF, 0xE3)  # SABM, DISC, DM, UA, FRMR, UI, XID, TEST
_UI = 0x03
_RESERVED, _COMMAND, _LAST = 0x60, 0x80, 0x01  # bits of an SSID byte


class Header(NamedTuple):
    payload: int  # bytes
    strong: bool  # the flag for 16 parity bytes
    ax25: bytes  # what goes before the payload


def transparent(payload: int) -> bytes:
    """Of type 0, whose payload is a whole AX.25 frame."""
    return bytes([0x80, 0, *(int(bit) << 7 for bit in f"{payload:010b}"), 0])


def parse(header: bytes) -> Header | None:
    """None where no sender could have meant it."""
    payload, strong = _gathered(header[2:12], 7), bool(header[0] >> 7)
    if not header[1] >> 7:
        return Header(payload, strong, b"") if payload else None
    is_ui, pid, control = header[0] >> 6 & 1, _gathered(header[1:5], 6), _gathered(header[5:12], 6)
    poll, received, is_command = control >> 6 << 4, control >> 3 & 7, control >> 2 & 1
    if pid == _SUPERVISORY:
        rest = [received << 5 | poll | (control & 3) << 2 | 1]
    elif pid == _UNNUMBERED:
        rest = [_U_CONTROLS[received] | poll]
    elif pid not in _PIDS:
        return None
    elif is_ui:
        rest = [_UI | poll, _PIDS[pid]]
    else:
        rest, is_command = [received << 5 | poll | (control & 7) << 1, _PIDS[pid]], 1
    destination = _address(header[:6], header[12] >> 4, _COMMAND * is_command)
    source = _address(header[6:12], header[12] & 15, _COMMAND * (1 - is_command) | _LAST)
    return Header(payload, strong, destination + source + bytes(rest))


def _gathered(header: bytes, bit: int) -> int:
    return sum((byte >> bit & 1) << place for place, byte in enumerate(reversed(header)))


def _address(letters: bytes, ssid: int, flags: int) -> bytes:
    return bytes([*((letter & 0x3F) + 0x20 << 1 for letter in letters), _RESERVED | ssid << 1 | flags])
