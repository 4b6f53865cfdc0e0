"""WAV and RF64 with integer or float samples.

libsndfile believes the length in the header, and so loses the end of a recording whose recorder crashed
or passed 4 GB. This reader checks that length, and never seeks, so it takes a pipe too.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from io import BufferedReader

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.recording import Block, Recording

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
DTYPES = {(PCM, 1): "u1", (PCM, 2): "<i2", (PCM, 4): "<i4", (FLOAT, 4): "<f4", (FLOAT, 8): "<f8"}
MAX_CHUNKS = 1000  # before the samples
LENGTH_IS_IN_DS64 = 0xFFFF_FFFF

# The start of what may follow the samples: a chunk's name and a size under 16 MB, or an ID3v2 tag.
_TRAILER = re.compile(rb"\0?([A-Za-z_][\w ]{3}...\0|ID3[\2-\4]\0)", re.DOTALL)


class CompressedWavError(DataError):
    """The samples are neither integers nor floats."""


def read_wav(stream: BufferedReader) -> Recording:
    layout, data_bytes = _read_header(stream)
    encoding, channels, sample_rate, _, sample_bytes = struct.unpack_from("<HHIIH", layout)
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(layout[24:26], "little")
    if encoding not in (PCM, FLOAT):
        raise CompressedWavError(f"its samples are compressed (WAV format {encoding:#x})")
    width = sample_bytes // max(channels, 1)
    if width * channels != sample_bytes or (encoding, width) not in {*DTYPES, (PCM, 3)}:
        raise DataError(f"its WAV header is damaged: {channels} channels in {sample_bytes} bytes")
    chunks = _sample_chunks(stream, data_bytes)
    if width == 3:
        blocks = _blocks_of_24_bits(chunks, channels)
    else:
        blocks = raw.to_blocks(chunks, np.dtype(DTYPES[encoding, width]), channels)
    left = raw.bytes_left(stream)
    return Recording(blocks, channels, sample_rate or None, left and left // sample_bytes)


def _read_header(stream: BufferedReader) -> tuple[bytes, int]:
    """Walk up to the first sample. Return the `fmt ` chunk, and the samples' length as the header has it."""
    stream.read(12)
    seen: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        if len(head := stream.read(8)) < 8:
            break
        name, size = struct.unpack("<4sI", head)
        if name == b"data" and len(seen.get(b"fmt ", b"")) >= 14:
            if size == LENGTH_IS_IN_DS64:
                size = int.from_bytes(seen.get(b"ds64", b"")[8:16], "little")
            return seen[b"fmt "], size
        seen[name] = stream.read(min(size, 64))
        for _ in raw.read_chunks(stream, size - len(seen[name])):
            pass
        if size % 2 and stream.peek(1)[:1] == b"\0":  # some writers leave out the padding
            stream.read(1)
    raise DataError("its WAV header is cut short or damaged: no format chunk followed by samples")


def _sample_chunks(stream: BufferedReader, data_bytes: int) -> Iterator[bytes]:
    """If no trailer stands where the samples should end, the length is wrong: they run to the end."""
    yield from raw.read_chunks(stream, data_bytes)
    following = stream.read(9)
    if following != b"\0" and not _TRAILER.match(following):
        yield following
        yield from raw.read_chunks(stream)


def _blocks_of_24_bits(chunks: Iterable[bytes], channels: int) -> Iterator[Block]:
    for data in raw.whole_samples(chunks, 3 * channels):
        # Each value is the top of an int32 that starts one byte earlier.
        overlapping = np.ndarray(len(data) // 3, "<i4", b"\0" + data, strides=3)
        yield Block((overlapping >> 8).astype(np.float32).reshape(-1, channels))
