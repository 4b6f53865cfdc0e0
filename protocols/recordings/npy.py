"""numpy's `.npy` files: (n,) or (n, channels), real or complex."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedReader, BytesIO

import numpy as np
from numpy.lib import format as npy_format

from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.recording import BLOCK_BYTES, Block, Recording

MAGIC = npy_format.MAGIC_PREFIX
MAX_HEADER_BYTES = 10_000  # numpy's own limit, which it checks only after reading the header
MAX_LENGTH = 2**63 - 1  # numpy's too


def read_npy(stream: BufferedReader) -> Recording:
    """It reads rather than maps the file, whose pages would otherwise pile up in the process's memory."""
    first = _read_array(stream)
    return replace(first, blocks=_all_arrays(first, stream))


def _all_arrays(first: Recording, stream: BufferedReader) -> Iterator[Block]:
    """A recorder that calls `np.save` for each buffer leaves one array after another."""
    yield from first.blocks
    while stream.peek(1):
        try:
            array = _read_array(stream)
        except DataError as error:
            raise DataError(f"what follows its array was not read: {error}") from error
        if array.channels != first.channels:
            raise DataError(f"an array of {array.channels} channels follows one of {first.channels}")
        yield from array.blocks


def _read_array(stream: BufferedReader) -> Recording:
    shape, by_column, dtype = _read_header(stream)
    if dtype.kind not in "biufc" or len(shape) not in (1, 2) or 0 in shape[1:]:
        raise DataError(f"it holds {dtype} of shape {shape}, where numbers of shape (n, channels) are needed")
    length, columns = (*shape, 1)[:2]
    if 0 < length < columns and columns > MAX_CHANNELS:  # it can only be (channels, n)
        length, columns, by_column = columns, length, not by_column
    channels = columns * (2 if dtype.kind == "c" else 1)
    if channels > MAX_CHANNELS:
        raise DataError(f"its shape is {shape}, which is more than {MAX_CHANNELS} channels")
    if by_column and columns > 1:
        if not stream.seekable():
            raise DataError("it is stored column by column, which a pipe cannot carry. Name the file.")
        chunks = _interleave(stream, dtype, length, columns)
    else:
        chunks = _rows(stream, length * columns * dtype.itemsize)
    return Recording(raw.to_blocks(chunks, raw.real_part(dtype), channels), channels, length=length)


def _read_header(stream: BufferedReader) -> tuple[tuple[int, ...], bool, raw.Dtype]:
    """It is Python source, whose parser has many kinds of error and of warning."""
    try:
        with warnings.catch_warnings(action="ignore"):
            shape, by_column, dtype = _parse_header(stream)
    except Exception as error:
        raise DataError(f"its .npy header is damaged: {str(error) or 'too deeply nested':.200}") from error
    if not all(0 <= size <= MAX_LENGTH for size in shape):
        raise DataError("its .npy header is damaged: no array has such a shape")
    return shape, by_column, dtype


def _parse_header(stream: BufferedReader) -> tuple[tuple[int, ...], bool, raw.Dtype]:
    if npy_format.read_magic(stream) == (1, 0):
        return npy_format.read_array_header_1_0(stream)
    if (size := int.from_bytes(field := stream.read(4), "little")) > MAX_HEADER_BYTES:
        raise ValueError(f"it claims {size:,} bytes")
    return npy_format.read_array_header_2_0(BytesIO(field + stream.read(size)))


def _rows(stream: BufferedReader, size: int) -> Iterator[bytes]:
    for chunk in raw.read_chunks(stream, size):
        size -= len(chunk)
        yield chunk
    _require_nothing_missing(size)


def _require_nothing_missing(size: int) -> None:
    if size:
        raise DataError(f"it is cut short: {size:,} bytes of the array are missing")


def _interleave(stream: BufferedReader, dtype: raw.Dtype, length: int, columns: int) -> Iterator[bytes]:
    row_bytes = columns * dtype.itemsize
    missing = max(0, length * row_bytes - (raw.bytes_left(stream) or 0))
    whole = length - math.ceil(missing / dtype.itemsize)  # a cut takes from the last column
    origin, step = stream.tell(), BLOCK_BYTES // row_bytes
    for start in range(0, whole, step):
        rows = np.empty((min(step, whole - start), columns), dtype)
        for column in range(columns):
            stream.seek(origin + (column * length + start) * dtype.itemsize)
            rows[:, column] = np.frombuffer(stream.read(len(rows) * dtype.itemsize), dtype)
        yield rows.tobytes()
    _require_nothing_missing(missing)
