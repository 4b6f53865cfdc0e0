"""Ogg's pages (RFC 3533). Decoders pass over a bad page in silence, and stumble where a new stream starts."""

import logging
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import groupby

from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.damage import Damage

log = logging.getLogger(__name__)

CAPTURE = b"OggS"
HEADER = struct.Struct("<5xBqII5x")  # flags, samples so far, serial number, page number
FIRST_PAGE, LAST_PAGE = 0x02, 0x04
MAX_HEADER_PAGES = 256  # up to 16 MB, for a picture among the tags
# False pages may overlap, and each costs a checksum. These bytes are spent on them at most.
FALSE_BYTES, FALSE_BYTES_PER_BYTE = 1 << 20, 16
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True, eq=False)
class Run:
    """The start of an unbroken run of pages: a link of a chain, or what follows damage in one."""

    opening: bytes  # its first page; after damage, behind the link's headers again
    advance: int = 0  # after damage, samples from the last sound page's end to this page's end


def runs(stream: BufferedReader, damage: Damage) -> Iterator[tuple[Run, BufferedReader]]:
    """Each as a stream that a decoder can open. Most files are one run."""
    for run, pages in groupby(_pages_by_run(stream, damage), key=lambda placed: placed[0]):
        yield run, raw.as_stream(page for _, page in pages)


def _pages_by_run(stream: BufferedReader, damage: Damage) -> Iterator[tuple[Run, bytes]]:
    run, flags, broken = Run(b""), LAST_PAGE, False
    headers: list[bytes] = []
    next_number: dict[int, int] = {}  # of each stream in this link
    reached = 0  # samples up to the end of the latest page; none while headers come
    for place, skipped, page in _pages(stream):
        if not page:
            # A tag may follow the last page.
            if not flags & LAST_PAGE or skipped.startswith(CAPTURE):
                damage.note(f"it is cut short or damaged at byte {place:,}")
            return
        was_first = flags & FIRST_PAGE
        flags, samples, serial, number = HEADER.unpack_from(page)
        if flags & FIRST_PAGE and not was_first:
            run, next_number, headers, reached = Run(page), {}, [], 0
        expected = next_number.get(serial, number if flags & FIRST_PAGE else None)
        # A broadcast joined in its middle gives its headers, and then pages with later numbers.
        if skipped or expected is None or (number != expected and reached):
            damage.note(f"it is damaged at byte {place:,}")
            broken = True
        if expected is None:
            continue
        next_number[serial] = number + 1
        if broken and reached:
            if samples < 0:  # no packet ends on it
                continue
            run = Run(b"".join((*headers, page)), samples - reached)
            page = run.opening
        broken, reached = False, max(reached, samples)
        if not reached and len(headers) < MAX_HEADER_PAGES:
            headers.append(page)
        yield run, page
    if not flags & LAST_PAGE:
        log.info("The Ogg stream has no closing page, as when its recorder is stopped abruptly.")


def _pages(stream: BufferedReader) -> Iterator[tuple[int, bytes, bytes]]:
    """Each page whose checksum holds, after the place and the first bytes of anything skipped to reach it.

    What is skipped at the end comes with an empty page.
    """
    chunks = raw.read_chunks(stream)
    data, passed, at = bytearray(), 0, 0  # `passed` bytes came before `data`
    place, skipped, false_bytes = 0, b"", 0

    def has(size: int) -> bool:
        nonlocal passed, at
        while len(data) < at + size and (chunk := next(chunks, b"")):
            data[:] = data[at:] + chunk
            passed, at = passed + at, 0
        return len(data) >= at + size

    def page_here() -> bytes:
        nonlocal false_bytes
        if not (has(HEADER.size) and data.startswith(CAPTURE, at)):
            return b""
        size = HEADER.size + data[at + HEADER.size - 1]
        if not (has(size) and has(size := size + sum(data[at + HEADER.size : at + size]))):
            return b""
        if false_bytes > FALSE_BYTES + FALSE_BYTES_PER_BYTE * (passed + at):
            return b""
        if _checksum_holds(page := bytes(data[at : at + size])):
            return page
        false_bytes += size
        return b""

    while has(1):
        if page := page_here():
            yield place, skipped, page
            at += len(page)
            place, skipped = passed + at, b""
        else:
            skipped = skipped or bytes(data[at : at + len(CAPTURE)])
            found = data.find(CAPTURE[:1], at + 1)
            at = found if found >= 0 else len(data)
    if skipped:
        yield place, skipped, b""


def _checksum_holds(page: bytes) -> bool:
    """Ogg's CRC is zlib's with the bits in the other order, and with no inversions."""
    mirrored = (page[:22] + bytes(4) + page[26:]).translate(_MIRRORED)
    checksum = zlib.crc32(mirrored, 0xFFFF_FFFF) ^ 0xFFFF_FFFF
    return checksum.to_bytes(4, "big").translate(_MIRRORED) == page[22:26]
