"""A file that frames are appended to, whole or not at all."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.sinks.courier import Destination


class FrameFile(Destination):
    """Each entry starts with the byte `first` and ends with the byte `last`.

    It is opened by name each time, so it may be moved, emptied or deleted at any moment.
    """

    batch, longest_pause = 256, 1.0

    def __init__(self, path: Path, first: bytes, last: bytes) -> None:
        self.name, self.path, self._last = str(path), path, last
        try:
            descriptor = self._open()
            try:
                start = os.pread(descriptor, 1, 0) if _size(descriptor) else first
            finally:
                os.close(descriptor)
        except OSError as error:
            raise SettingsError(f"cannot keep frames in {path}: {error.strerror}") from None
        if start != first:
            raise SettingsError(
                f"{path} holds something other than frames of this form. Choose another name."
            )

    def deliver(self, entries: list[bytes]) -> None:
        data, descriptor, written = b"".join(entries), self._open(), 0
        try:
            if (size := _size(descriptor)) and os.pread(descriptor, 1, size - 1) != self._last:
                data = self._last + data  # a power cut tore the last entry, which must not spoil the next
            while written < len(data):
                written += os.write(descriptor, data[written:])
            if _size(descriptor):
                os.fsync(descriptor)
        except OSError:
            if written:
                with suppress(OSError):
                    os.ftruncate(descriptor, max(_size(descriptor) - written, 0))
            raise
        finally:
            os.close(descriptor)

    def _open(self) -> int:
        return os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o644)


def _size(descriptor: int) -> int:
    """0 for a pipe or a device."""
    status = os.fstat(descriptor)
    return status.st_size if stat.S_ISREG(status.st_mode) else 0
