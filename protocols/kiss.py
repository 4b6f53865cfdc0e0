"""KISS, the framing in which a TNC hands frames to packet programs (Chepponis and Karn, 1987)."""

from pfdemod.protocols.timeline import as_ms

FEND, FESC, TFEND, TFESC = b"\xc0", b"\xdb", b"\xdc", b"\xdd"
CHANNELS = 16  # the protocol's "ports": the high four bits of the command byte
TIME_STAMP = b"\x09"  # gr-satellites' own command
MAX_PACKET = 1 << 17  # bytes, as they are escaped


def encode(frame: bytes, channel: int = 0) -> bytes:
    """A received frame, without its FCS, as a KISS data frame."""
    return _framed(bytes([channel << 4]) + frame)


def encode_for_file(frame: bytes, utc_ns: int | None) -> bytes:
    """As gr-satellites keeps a frame: after its UTC in milliseconds, if that is known."""
    if utc_ns is None or not 0 <= as_ms(utc_ns) < 2**64:
        return encode(frame)
    return _framed(TIME_STAMP + as_ms(utc_ns).to_bytes(8, "big")) + encode(frame)


def is_data(command: int) -> bool:
    return command % CHANNELS == 0


class Stream:
    """Bytes in, and what lay between two FENDs out. It may be joined in the middle of a packet."""

    def __init__(self) -> None:
        self._begun: bytes | None = None  # since the last FEND

    def push(self, data: bytes) -> list[bytes]:
        first, *parts = data.split(FEND)
        if self._begun is not None:
            parts.insert(0, self._begun + first)
        self._begun = parts.pop() if parts else None
        if len(self._begun or b"") > MAX_PACKET:
            self._begun = None
        return [
            part.replace(FESC + TFEND, FEND).replace(FESC + TFESC, FESC)
            for part in parts
            if part and part.count(FESC) == part.count(FESC + TFEND) + part.count(FESC + TFESC)
        ]


def _framed(content: bytes) -> bytes:
    return FEND + content.replace(FESC, FESC + TFESC).replace(FEND, FESC + TFEND) + FEND
