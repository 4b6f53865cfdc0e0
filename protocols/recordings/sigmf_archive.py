"""The two files of a SigMF recording, out of a tar file (plain, gzip or xz) or a zip file."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.damage import Damage

SUFFIXES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
MAX_MEMBERS = 10_000
MAX_PADDING = 1 << 24  # after the last member; tar adds 10 KB
# zipfile raises RuntimeError for a password or an unknown method. tarfile believes any size in a header.
_FAULTS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True)
class Member:
    size: int
    open: Callable[[], Any]  # gives a stream that stands at its first byte

    def chunks(self, damage: Damage) -> Iterator[bytes]:
        missing = self.size
        try:
            for chunk in raw.read_chunks(self.open(), self.size):
                missing -= len(chunk)
                yield chunk
        except _FAULTS as error:
            damage.note(f"its archive is cut short or damaged: {error}")
        else:
            if missing:
                damage.note(f"it is cut short: {missing:,} bytes are missing")


def members(path: Path, files: ExitStack, damage: Damage) -> dict[str, Member]:
    stream = files.enter_context(path.open("rb"))
    try:
        if not stream.peek(1).startswith(b"PK\3\4"):
            return _tar_members(path, files, damage)
        archive = files.enter_context(zipfile.ZipFile(stream))
    except _FAULTS as error:
        raise DataError("it is cut short, damaged, or not a SigMF archive: a tar or zip file") from error
    return {each.filename: Member(each.file_size, partial(archive.open, each)) for each in archive.infolist()}


def _tar_members(path: Path, files: ExitStack, damage: Damage) -> dict[str, Member]:
    def stream_at(offset: int) -> Any:
        """Opened afresh, as a decompressor does not recover from damage; and without `extractfile`, which
        drops the last piece of a member that is cut short."""
        stream: Any = files.enter_context(tarfile.TarFile.open(path)).fileobj
        stream.seek(offset)
        return stream

    found = {}
    with tarfile.open(path) as archive:
        try:
            for each in islice(archive, MAX_MEMBERS):
                if each.isfile():
                    found[each.name] = Member(each.size, partial(stream_at, each.offset_data))
            rest: Any = archive.fileobj
            raw.skip(rest, MAX_PADDING)  # a compressor's checksum stands at the very end
        except _FAULTS as error:
            damage.note(f"its archive is cut short or damaged: {error}")
    return found
