"""The header that GNU Radio 3's ZMQ sinks put before the items when `pass_tags` is on."""

import struct

from pfdemod.core.errors import DataError
from pfdemod.protocols.messages import Buffer

_HEADER = struct.Struct("<HBQQ")  # magic, version, offset, number of tags
_MAGIC, _VERSION = 0x5FF0, 1
MAX_PMTS = 100_000  # in one message; walking them takes time from every other stream

# A tag is an offset and three PMTs. A PMT is a type byte and a big-endian body.
_TAG_OFFSET_BYTES = 8
_SYMBOL, _UNIFORM_VECTOR = 0x02, 0x0A
_PAIR_TYPES, _SEQUENCE_TYPES = (0x07, 0x09), (0x08, 0x0C)
_SCALAR_BYTES = {0x00: 0, 0x01: 0, 0x03: 4, 0x04: 8, 0x05: 16, 0x06: 0, 0x0B: 8, 0x0D: 8}
_ELEMENT_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)


def split_header(frame: Buffer) -> tuple[int | None, Buffer]:
    """Return the offset, or None if there is no header, and the items.

    So the sink's `pass_tags` need not be known. Samples could pass for a header only by holding the magic
    number, a version and four zero bytes in just the right places.
    """
    if len(frame) < _HEADER.size:
        return None, frame
    magic, version, offset, tags = _HEADER.unpack_from(frame)
    if magic != _MAGIC or version not in (1, 2) or tags >= 2**32:
        return None, frame
    try:
        if version != _VERSION:
            raise ValueError(f"version {version}")
        return offset, memoryview(frame)[_end_of_tags(frame, tags) :]
    except (IndexError, struct.error):
        cause = "it is cut short"
    except ValueError as error:
        cause = str(error)
    raise DataError(f"cannot read GNU Radio's tag header ({cause}). Turn pass_tags off in the ZMQ PUB Sink.")


def _end_of_tags(frame: Buffer, tags: int) -> int:
    """Nothing gives a tag's length, so walk each. Lists nest a level for each entry: count, never recurse."""
    at, walked = _HEADER.size, 0
    for _ in range(tags):
        at += _TAG_OFFSET_BYTES
        pending = 3
        while pending:
            at, children = _step_over(frame, at)
            pending += children - 1
            walked += 1
            if walked > MAX_PMTS:
                raise ValueError(f"over {MAX_PMTS:,} values")
    if at > len(frame):
        raise IndexError
    return at


def _step_over(frame: Buffer, at: int) -> tuple[int, int]:
    """Return where the next PMT starts, and how many of those that follow are this one's children."""
    kind, body = frame[at], at + 1
    if kind in _SCALAR_BYTES:
        return body + _SCALAR_BYTES[kind], 0
    if kind == _SYMBOL:
        return body + 2 + struct.unpack_from(">H", frame, body)[0], 0
    if kind in _PAIR_TYPES:
        return body, 2
    if kind in _SEQUENCE_TYPES:
        return body + 4, struct.unpack_from(">I", frame, body)[0]
    if kind == _UNIFORM_VECTOR:
        subtype, count, padding = struct.unpack_from(">BIB", frame, body)
        return body + 6 + padding + count * _ELEMENT_BYTES[subtype & 0x7F], 0
    raise ValueError(f"unknown PMT type {kind:#04x}")
