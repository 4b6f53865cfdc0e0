"""Interleaved samples with no header, as `rtl_sdr`, `rx_sdr` and GNU Radio's file sink write them."""

import logging
import math
import os
import re
from collections.abc import Iterable, Iterator
from io import BufferedReader, RawIOBase
from typing import Any

import numpy as np

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.recordings.recording import BLOCK_BYTES, Block, Samples

log = logging.getLogger(__name__)

Dtype = np.dtype[Any]

# The types that the receiver and the messages take as they are.
PLAIN_DTYPES = tuple(map(np.dtype, ("u1", "i1", "i2", "f4", "f8")))
_RADIO_NAME = re.compile(r"(?P<form>[cr]?)(?P<kind>[suif])(?P<bits>8|16|32|64)(?P<order>_le|_be)?")
_ALIASES = {"sc8": "cs8", "sc16": "cs16", "fc32": "cf32", "fc64": "cf64", "float": "f32", "complex": "cf32"}


def parse_dtype(name: str) -> tuple[Dtype, bool]:
    """The type of one real, and whether two make a complex sample.

    It takes the names of SDR programs (`cu8`, `s16`), of SigMF (`ci16_le`) and of numpy (`<f4`, `int8`).
    `u8` and `i8` are bytes, and `float` and `complex` single precision, as they are to radio people.
    """
    radio = _RADIO_NAME.fullmatch(_ALIASES.get(name.lower(), name.lower()))
    spelling = name
    if radio and name != "f8":
        order = ">" if radio["order"] == "_be" else "<"
        spelling = f"{order}{radio['kind'].replace('s', 'i')}{int(radio['bits']) // 8}"
    try:
        dtype = np.dtype(spelling)
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(object)
    if dtype.kind not in "iufc":
        raise SettingsError(
            f"dtype = {name!r} is not a sample format. Try cu8, cs8, cs16 or cf32 for I/Q, "
            "and u8, s8, s16, f32 or f64 for reals."
        )
    return real_part(dtype), dtype.kind == "c" or bool(radio and radio["form"] == "c")


def real_part(dtype: Dtype) -> Dtype:
    return np.empty(0, dtype).real.dtype


def bytes_left(stream: BufferedReader) -> int | None:
    """None for a pipe."""
    return os.fstat(stream.fileno()).st_size - stream.tell() if stream.seekable() else None


def read_chunks(stream: BufferedReader, limit: float = math.inf) -> Iterator[bytes]:
    """Up to `limit` bytes. A pipe gives what it has, so that a slow radio is not kept waiting."""
    while limit > 0 and (chunk := stream.read1(int(min(BLOCK_BYTES, limit)))):
        limit -= len(chunk)
        yield chunk


def as_stream(chunks: Iterable[bytes]) -> BufferedReader:
    """Like a pipe. It needs no closing, which would wait for any thread that is reading it."""
    return BufferedReader(_Chunks(chunks))


class _Chunks(RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def skip(stream: BufferedReader, size: float) -> int:
    """Return how many bytes there were."""
    return sum(map(len, read_chunks(stream, size)))


def whole_samples(chunks: Iterable[bytes], sample_bytes: int) -> Iterator[memoryview]:
    """The same bytes, cut only between samples."""
    rest = b""
    for chunk in chunks:
        data = memoryview(rest + chunk)
        whole = len(data) - len(data) % sample_bytes
        rest = bytes(data[whole:])
        if whole:
            yield data[:whole]
    if rest:
        log.warning(
            "The input ends %d bytes into a sample of %d; those are left out.", len(rest), sample_bytes
        )


def to_blocks(chunks: Iterable[bytes], dtype: Dtype, channels: int) -> Iterator[Block]:
    for data in whole_samples(chunks, dtype.itemsize * channels):
        yield Block(plain(np.frombuffer(data, dtype).reshape(-1, channels)))


def plain(samples: Samples) -> Samples:
    """In one of PLAIN_DTYPES. Wide unsigned samples are centred: the receiver does that only for bytes."""
    dtype = samples.dtype.newbyteorder("=")
    if dtype in PLAIN_DTYPES:
        return samples.astype(dtype, copy=False)
    if dtype.kind == "u":
        samples = samples - np.iinfo(dtype).max / 2
    with np.errstate(all="ignore"):  # what does not fit becomes infinite, as it may be in any float
        return samples.astype(np.float32)
