"""An AX.25 frame as the monitor line that packet programs show: `SRC>DEST,VIA*:text`."""

import math
import re
import string

from pfdemod.protocols.letters import is_text

ADDRESS_BYTES = 7
MAX_ADDRESSES = 10  # destination, source and eight repeaters
LAST_ADDRESS, REPEATED, COMMAND = 0x01, 0x80, 0x80  # bits of an address's seventh byte

# The control byte, AX.25 2.2 section 4.3. Numbers are modulo 8: a lone frame cannot show that they are not.
UI, POLL = 0x03, 0x10
SUPERVISORY = ("RR", "RNR", "REJ", "SREJ")
UNNUMBERED = {
    0x0F: "DM",
    0x2F: "SABM",
    0x43: "DISC",
    0x63: "UA",
    0x6F: "SABME",
    0x87: "FRMR",
    0xAF: "XID",
    0xE3: "TEST",
}
_ROLES = {True: ("C", "P"), False: ("R", "F"), None: ("", "P/F")}  # and what each calls the poll bit

# The bytes of call signs: capitals, digits and spaces; what those who bend the rules use; and all others.
_PROPER = {2 * ord(letter) for letter in string.ascii_uppercase + string.digits + " "}
_BENT = {2 * code for code in (0, *range(32, 127))} - _PROPER
_SHARES = (_PROPER, 0.9), (_BENT, 0.08), (set(range(256)) - _PROPER - _BENT, 0.02)
_EVIDENCE = {byte: math.log2(256 * share / len(kind)) for kind, share in _SHARES for byte in kind}


def monitor_line(frame: bytes) -> str:
    """One printable line for any bytes; whatever else they hold is spelled `<0x0d>`.

    Satellites bend the rules for addresses, so nothing is refused: a frame too short for two is all text.
    """
    addresses = _addresses(frame)
    if not addresses:
        return "?>?:" + _spelled(frame)
    destination, source, *path = map(_callsign, addresses)
    used = [hop for hop, address in enumerate(addresses[2:]) if address[-1] & REPEATED]
    if used:
        path[used[-1]] += "*"
    body = _body(frame[len(addresses) * ADDRESS_BYTES :], _is_command(*addresses[:2]))
    return f"{source}>{','.join([destination, *path])}:{body}"


def callsign_evidence(frame: bytes) -> float:
    """In bits, that it opens with two call signs and not with random bytes. Proper ones give 32."""
    return sum(_EVIDENCE[byte] for address in _addresses(frame)[:2] for byte in address[:-1])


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
    """The line's own punctuation is spelled out too, so that no address can pass for another."""
    letters = _letters(address).rstrip(b" \0").decode("ascii")
    name = re.sub(r"[^ -~]|[>,:*]", lambda found: _in_hex(found[0]), letters)
    ssid = address[-1] >> 1 & 0x0F
    return f"{name}-{ssid}" if ssid else name


def _body(body: bytes, is_command: bool | None) -> str:
    """The control field by name, then the text. A UI frame, the usual kind, is its text alone."""
    if not body:
        return ""
    control, received = body[0], f"R{body[0] >> 5}"
    if control & ~POLL == UI:
        return _spelled(body[2:])
    if control & 1 == 0:
        name, numbers, text = "I", [f"S{control >> 1 & 7}", received], body[2:]
    elif control & 2 == 0:
        name, numbers, text = SUPERVISORY[control >> 2 & 3], [received], body[1:]
    elif control & ~POLL in UNNUMBERED:
        name, numbers, text = UNNUMBERED[control & ~POLL], [], body[1:]
    else:
        return _spelled(body)
    role, poll = _ROLES[is_command]
    words = [name, role, poll if control & POLL else "", *numbers]
    return f"<{' '.join(filter(None, words))}>{_spelled(text)}"


def _is_command(destination: bytes, source: bytes) -> bool | None:
    """None from a sender older than version 2, which sets both bits alike."""
    return bool(destination[-1] & COMMAND) if (destination[-1] ^ source[-1]) & COMMAND else None


def _spelled(text: bytes) -> str:
    """UTF-8 stays text. Controls, direction marks, line separators and other bytes are spelled out."""
    return "".join(
        letter if is_text(letter) else _in_hex(letter) for letter in text.decode("utf-8", "surrogateescape")
    )


def _in_hex(letter: str) -> str:
    return "".join(f"<0x{byte:02x}>" for byte in letter.encode("utf-8", "surrogateescape"))
