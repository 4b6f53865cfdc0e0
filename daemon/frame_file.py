"""A file that frames are appended to, whole or not at all."""

import os
import stat
import threading
from collections import deque
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.service.logs import events

MAX_WAITING_BYTES = 16 << 20  # some 20,000 frames as JSON
BATCH_ENTRIES = 256
RETRY_SECONDS = 1.0
PARTING_SECONDS = 2.0


class FrameFile:
    """Each entry starts with the byte `first` and ends with the byte `last`.

    A thread does the writing, so no stream waits for a disk. It opens the file by name each time, so the
    file may be moved, emptied or deleted at any moment. While the disk is full, entries wait in memory.
    """

    def __init__(self, path: Path, first: bytes, last: bytes) -> None:
        self.path, self._last = path, last
        self.lost = 0  # entries for which there was no room in memory either
        self.is_failing = False
        self._waiting: deque[bytes] = deque()
        self._waiting_bytes = 0
        self._changed, self._closed = threading.Condition(), threading.Event()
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
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    @property
    def unwritten(self) -> int:
        """Entries that wait because writing fails."""
        return len(self._waiting) if self.is_failing else 0

    def append(self, entry: bytes) -> None:
        with self._changed:
            if self._waiting_bytes + len(entry) > MAX_WAITING_BYTES:
                self.lost += 1
                events.error("%s: too many frames wait to be written, so new ones are left out", self.path)
                return
            self._waiting.append(entry)
            self._waiting_bytes += len(entry)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify()
        self._writer.join(PARTING_SECONDS)
        if missing := self.lost + len(self._waiting):
            events.error("%s: %s frames could not be written", self.path, f"{missing:,}")

    def _keep_writing(self) -> None:
        while batch := self._next_batch():
            is_last_try = self._closed.is_set()
            try:
                self._write(data := b"".join(batch))
            except OSError as error:
                self.is_failing = True
                events.error("cannot write %s: %s. Frames wait in memory.", self.path, error.strerror)
                if is_last_try:
                    return
                self._closed.wait(RETRY_SECONDS)
                continue
            if self.is_failing:
                self.is_failing = False
                events.info("%s is being written again", self.path)
            with self._changed:
                self._waiting_bytes -= len(data)
                for _ in batch:
                    self._waiting.popleft()

    def _next_batch(self) -> list[bytes]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
            return list(islice(self._waiting, BATCH_ENTRIES))

    def _write(self, data: bytes) -> None:
        descriptor, written = self._open(), 0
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
