"""numpy's `.npy` files: (n,) or (n, channels), real or complex."""

from collections.abc import Iterator
from io import BufferedReader
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy_format

from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.recording import BLOCK_BYTES, Recording


def read_npy(stream: BufferedReader) -> Recording:
    """It reads rather than maps the file, whose pages would otherwise pile up in the process's memory."""
    shape, by_column, dtype = _read_header(stream)
    if dtype.kind not in "biufc" or len(shape) not in (1, 2) or min(shape) < 0 or 0 in shape[1:]:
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
    try:
        if npy_format.read_magic(stream) == (1, 0):
            return npy_format.read_array_header_1_0(stream)
        return npy_format.read_array_header_2_0(stream)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise DataError(f"its .npy header is damaged: {error}") from error


def _rows(stream: BufferedReader, size: int) -> Iterator[bytes]:
    for chunk in raw.read_chunks(stream, size):
        size -= len(chunk)
        yield chunk
    if size:
        raise DataError(f"it is cut short: {size:,} bytes of the array are missing")


def _interleave(stream: BufferedReader, dtype: raw.Dtype, length: int, columns: int) -> Iterator[bytes]:
    if (raw.bytes_left(stream) or 0) < length * columns * dtype.itemsize:
        raise DataError("it is cut short: part of the array is missing")
    origin, step = stream.tell(), BLOCK_BYTES // (columns * dtype.itemsize)
    for start in range(0, length, step):
        rows = np.empty((min(step, length - start), columns), dtype)
        for column in range(columns):
            stream.seek(origin + (column * length + start) * dtype.itemsize)
            rows[:, column] = np.frombuffer(stream.read(len(rows) * dtype.itemsize), dtype)
        yield rows.tobytes()
