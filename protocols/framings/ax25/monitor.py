"""An AX.25 frame as the monitor line that packet programs show: `SRC>DEST,VIA*:text`."""

import re

ADDRESS_BYTES = 7
MAX_ADDRESSES = 10  # destination, source and eight repeaters
LAST_ADDRESS, REPEATED = 0x01, 0x80  # bits of an address's seventh byte
UI, POLL = 0x03, 0x10  # of the control byte

_IN_TEXT = [chr(byte) if 0x20 <= byte < 0x7F else f"<0x{byte:02x}>" for byte in range(256)]
# The line's own punctuation is spelled out too, so that no address can pass for another.
_IN_CALLSIGNS = [f"<0x{ord(text):02x}>" if text in (">", ",", ":", "*") else text for text in _IN_TEXT]


def monitor_line(frame: bytes) -> str:
    """One line of printable ASCII for any bytes; whatever else they hold is spelled `<0x0d>`.

    Satellites bend the rules for addresses, so nothing is refused: a frame too short for two is all text.
    """
    addresses = _addresses(frame)
    if not addresses:
        return "?>?:" + _spelled(frame)
    destination, source, *path = map(_callsign, addresses)
    used = [hop for hop, address in enumerate(addresses[2:]) if address[-1] & REPEATED]
    if used:
        path[used[-1]] += "*"
    text = _information(frame[len(addresses) * ADDRESS_BYTES :])
    return f"{source}>{','.join([destination, *path])}:{_spelled(text)}"


def _addresses(frame: bytes) -> list[bytes]:
    """Repeaters count only if they are well formed: many senders forget to mark the source as the last."""
    whole = min(len(frame) // ADDRESS_BYTES, MAX_ADDRESSES)
    fields = [frame[n * ADDRESS_BYTES : (n + 1) * ADDRESS_BYTES] for n in range(whole)]
    for count, field in enumerate(fields[1:], start=2):
        if count > 2 and not re.fullmatch(rb"[A-Z0-9]+ *", _letters(field)):
            break
        if field[-1] & LAST_ADDRESS:
            return fields[:count]
    return fields[:2] if whole >= 2 else []


def _letters(address: bytes) -> bytes:
    return bytes(byte >> 1 for byte in address[:-1])


def _callsign(address: bytes) -> str:
    name = _spelled(_letters(address).rstrip(b" \0"), _IN_CALLSIGNS)
    ssid = address[-1] >> 1 & 0x0F
    return f"{name}-{ssid}" if ssid else name


def _information(body: bytes) -> bytes:
    """What follows the control and protocol bytes of an I or UI frame. Of any other frame, everything."""
    has_protocol = len(body) >= 2 and (body[0] & 1 == 0 or body[0] & ~POLL == UI)
    return body[2:] if has_protocol else body


def _spelled(text: bytes, spellings: list[str] = _IN_TEXT) -> str:
    return text.decode("latin-1").translate(spellings)
