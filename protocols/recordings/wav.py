"""WAV, RF64, and the big-endian RIFX.

Libraries believe the length in the header, and so lose the end of a recording whose recorder crashed or
passed 4 GB, and all but the first of a KiwiSDR's many `data` chunks. This reader never seeks, so it takes a
pipe too.
"""

import math
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedReader
from itertools import chain

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.auxi import read_auxi
from pfdemod.protocols.recordings.damage import Damage, after_gap
from pfdemod.protocols.recordings.recording import Block, Recording

MAGIC = re.compile(rb"(RIFF|RIFX|RF64|BW64)....WAVE", re.DOTALL)
PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
DTYPES = {(PCM, 1): "u1", (PCM, 2): "i2", (PCM, 4): "i4", (FLOAT, 4): "f4", (FLOAT, 8): "f8"}
HEAD = struct.Struct("<4sI")  # of a chunk: its name and size
LAYOUT = struct.Struct("<HHIIH")  # encoding, channels, samples a second, bytes a second, bytes a sample
MAX_CHUNKS = 1000  # before the samples
KEPT_BYTES = 1 << 13  # of each of those
MAX_LITTER = 4096  # bytes after the last chunk, such as padding to a sector, that are not called damage
LENGTH_IS_IN_DS64 = 0xFFFF_FFFF

# What may follow samples: a chunk's name and a size under 16 MB, more samples, or another whole WAV.
_CHUNK = re.compile(rb"[A-Za-z_][\w ]{3}...\0|data|RIFF|RF64|BW64", re.DOTALL)
_TAG = re.compile(rb"ID3[\2-\4]\0")

Run = tuple[int, Iterator[bytes]]  # how many bytes were unreadable, and the samples that follow them


def read_wav(stream: BufferedReader) -> Recording:
    order = ">" if stream.read(12).startswith(b"RIFX") else "<"
    header, data_bytes = _read_header(stream, order)
    recording = _read_samples(stream, order, header[b"fmt "], data_bytes)
    return replace(recording, marks=(read_auxi(header.get(b"auxi", b"")),), zone_is_known=False)


def _read_samples(stream: BufferedReader, order: str, layout: bytes, data_bytes: int) -> Recording:
    if order == ">":
        # Of the extensible part only the encoding matters, which stands at byte 24.
        layout = struct.pack("<HHIIHH8xH", *struct.unpack_from(">HHIIHH8xH", layout.ljust(26, b"\0")))
    encoding, channels, sample_rate, _, sample_bytes = LAYOUT.unpack_from(layout)
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(layout[24:26], "little")
    damage = Damage()
    runs = _runs(stream, order, layout, data_bytes, damage)
    if encoding not in (PCM, FLOAT):
        return _read_coded(layout, runs, damage)
    width = sample_bytes // max(channels, 1)
    if width * channels != sample_bytes or (encoding, width) not in {*DTYPES, (PCM, 3)}:
        raise DataError(f"its WAV header is damaged: {channels} channels in {sample_bytes} bytes")

    def blocks() -> Iterator[Block]:
        for unreadable, chunks in runs:
            if width == 3:
                run = _blocks_of_24_bits(chunks, order, channels)
            else:
                run = raw.to_blocks(chunks, np.dtype(order + DTYPES[encoding, width]), channels)
            yield from after_gap(run, unreadable // sample_bytes)

    left = raw.bytes_left(stream)
    return Recording(
        damage.reported_after(blocks()), channels, sample_rate or None, left and left // sample_bytes
    )


def _read_coded(layout: bytes, runs: Iterator[Run], damage: Damage) -> Recording:
    """Mu-law, ADPCM and the like go to the decoder, under a header that states no length."""
    from pfdemod.protocols.recordings.compressed import read_compressed

    layout += bytes(len(layout) % 2)
    header = b"RIFF\xff\xff\xff\xffWAVE" + HEAD.pack(b"fmt ", len(layout)) + layout + b"data\xff\xff\xff\xff"
    samples = chain.from_iterable(chunks for _, chunks in runs)
    return read_compressed(raw.as_stream(chain([header], samples)), damage)


def _read_header(stream: BufferedReader, order: str) -> tuple[dict[bytes, bytes], int]:
    """Walk up to the first sample. Return the chunks by name, and the length that the samples claim."""
    seen: dict[bytes, bytes] = {}
    for _ in range(MAX_CHUNKS):
        if len(head := stream.read(HEAD.size)) < HEAD.size:
            break
        name, size = HEAD.unpack(_turned(head, order))
        if name == b"data" and len(seen.get(b"fmt ", b"")) >= LAYOUT.size:
            if size == LENGTH_IS_IN_DS64:
                size = int.from_bytes(seen.get(b"ds64", b"")[8:16], "little")
            return seen, size
        seen[name] = stream.read(min(size, KEPT_BYTES))
        raw.skip(stream, size - len(seen[name]))
        _read_padding(stream, size)
    raise DataError("its WAV header is cut short or damaged: no format chunk followed by samples")


def _turned(head: bytes, order: str) -> bytes:
    """A chunk's head from the file's byte order to little-endian, or back."""
    return head if order == "<" else head[:4] + head[:3:-1]


def _read_padding(stream: BufferedReader, size: int) -> bytes:
    """Some writers leave it out."""
    return stream.read(1) if size % 2 and stream.peek(1)[:1] == b"\0" else b""


def _is_placeholder(size: int) -> bool:
    """What a writer puts where it cannot know the length: 0, or about 2 or 4 GB."""
    return size == 0 or any(abs(size - limit) <= 1 << 16 for limit in (1 << 31, 1 << 32))


def _runs(stream: BufferedReader, order: str, layout: bytes, size: int, damage: Damage) -> Iterator[Run]:
    """Every `data` chunk, from the first sample on. Each must be read before the next is asked for."""
    head = b""  # of the chunk that follows
    last_head = b""  # of the latest data chunk, once there have been two: a mark to find the way by

    def samples(size: int) -> Iterator[bytes]:
        nonlocal head
        missing = size
        for chunk in raw.read_chunks(stream, size):
            missing -= len(chunk)
            yield chunk
        if missing and not _is_placeholder(size):
            damage.note(f"it is cut short: {missing:,} bytes of its samples are missing")
        padding = _read_padding(stream, size)
        head = _turned(stream.read(HEAD.size), order)
        if head and not (last_head or _CHUNK.match(head) or _TAG.match(head)):
            # No chunk stands where the samples should end, so the length is wrong: they run to the end.
            yield padding + _turned(head, order)
            yield from raw.read_chunks(stream)
            head = b""

    yield 0, samples(size)
    while head and not _TAG.match(head):
        unreadable = 0
        if len(head) < HEAD.size or not _CHUNK.match(head):
            if not last_head and raw.skip(stream, math.inf) <= MAX_LITTER:
                return
            damage.note("it is cut short or damaged between two chunks")
            if not last_head or (unreadable := _skip_past(stream, last_head, head)) < 0:
                return
            head = last_head
        name, size = HEAD.unpack(head)
        if name in (b"RIFF", b"RF64", b"BW64"):
            stream.read(4)
            try:
                other, size = _read_header(stream, order)
            except DataError:
                other = {}
            if other.get(b"fmt ") != layout:
                raise DataError(
                    "a WAV that is damaged or of another format is joined to its end, and was not read"
                )
            last_head = b""
            yield 0, samples(size)
        elif name == b"data":
            last_head = head
            yield unreadable, samples(size)
        else:
            if raw.skip(stream, size) < size and last_head:
                damage.note("it is cut short or damaged between two chunks")
            _read_padding(stream, size)
            head = _turned(stream.read(HEAD.size), order)


def _skip_past(stream: BufferedReader, mark: bytes, seen: bytes) -> int:
    """Return how many bytes came before the mark, those already `seen` included; -1 if it never comes."""
    count = 0
    while ahead := stream.peek(1):
        if (found := (seen + ahead).find(mark)) >= 0:
            stream.read(found + len(mark) - len(seen))
            return count + found
        seen += stream.read(len(ahead))
        count, seen = count + len(seen[: -len(mark)]), seen[-len(mark) :]
    return -1


def _blocks_of_24_bits(chunks: Iterable[bytes], order: str, channels: int) -> Iterator[Block]:
    for data in raw.whole_samples(chunks, 3 * channels):
        # Each value is the top of an int32 that takes in one byte of its neighbour.
        padded = b"".join((b"\0", data) if order == "<" else (data, b"\0"))
        overlapping = np.ndarray(len(data) // 3, order + "i4", padded, strides=3)
        yield Block((overlapping >> 8).astype(np.float32).reshape(-1, channels))
