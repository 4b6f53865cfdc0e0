"""KISS, the framing in which a TNC hands frames to packet programs (Chepponis and Karn, 1987)."""

FEND, FESC, TFEND, TFESC = b"\xc0", b"\xdb", b"\xdc", b"\xdd"
DATA_ON_PORT_0 = b"\x00"


def encode(frame: bytes) -> bytes:
    """A received frame, without its FCS, as a KISS data frame."""
    escaped = frame.replace(FESC, FESC + TFESC).replace(FEND, FESC + TFEND)
    return FEND + DATA_ON_PORT_0 + escaped + FEND
