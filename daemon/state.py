"""`--state DIR`: each stream's training, as one .npz file that outlives the process."""

import asyncio
import fcntl
import hashlib
import json
import logging
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.service.logs import events
from pfdemod.receiver.settings import ReceiverSettings

log = logging.getLogger(__name__)

Training = Mapping[str, NDArray[Any]]

VERSION = 1
MAX_FILES = 4096  # beyond this the oldest go, so that passing stream names cannot fill the disk
SUFFIX = ".state.npz"
LOCKS = ".locks"


def meaning_of(settings: ReceiverSettings) -> dict[str, Any]:
    """The settings that give a window its meaning. Training carries over any change in the others."""
    meaning = {name: getattr(settings, name) for name in ("channels", "modulation", "baud", "framing")}
    if settings.satellite:  # the window is the first link's
        meaning["satellite"] = str(settings.wanted_modes[0])
    return meaning | {"blind": settings.for_decision(1).blind}


class StateFolder:
    """A file for each stream and meaning, so that a run with other settings replaces nothing.

    Daemons may share a folder. A file belongs to the first that uses it, for as long as that one runs, and
    another with a stream of the same name keeps a file of its own, named after `owner`.

    One thread does all the reading and writing, in order, so the event loop never waits for a disk.
    """

    def __init__(self, folder: Path, owner: str = "") -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise SettingsError(f"cannot keep state in {folder}: it is not writable")
            self._locks = (folder / LOCKS).open("ab")
        except OSError as error:
            raise SettingsError(f"cannot keep state in {folder}: {error.strerror}") from None
        self._folder, self._owner = folder, owner
        self._disk = ThreadPoolExecutor(1)

    def path_of(self, stream: str, *qualifiers: object) -> Path:
        """Readable, and safe whatever the name holds and however the file system treats letter case."""
        digests = [_digest(stream), *(_digest(json.dumps(each))[:8] for each in qualifiers)]
        return self._folder / f"{re.sub(r'[^A-Za-z0-9_]', '_', stream)}-{'-'.join(digests)}{SUFFIX}"

    async def load(self, stream: str, settings: ReceiverSettings) -> Training | None:
        return await asyncio.wrap_future(self._disk.submit(self._read, stream, settings))

    def save(self, stream: str, settings: ReceiverSettings, training: Training) -> None:
        """Returns at once."""
        self._disk.submit(self._write, stream, settings, training)

    async def settle(self) -> None:
        """Wait until all is written."""
        await asyncio.wrap_future(self._disk.submit(lambda: None))

    def prune(self) -> None:
        self._disk.submit(self._prune)

    def close(self) -> None:
        self._disk.shutdown()
        self._locks.close()

    def _claim(self, stream: str, settings: ReceiverSettings) -> Path:
        """The file that this daemon may write."""
        meaning = meaning_of(settings)
        shared, own = self.path_of(stream, meaning), self.path_of(stream, meaning, self._owner)
        if own.exists():
            return own
        try:  # a byte of one file stands for each, which spares a descriptor for every stream
            fcntl.lockf(self._locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, int(_digest(shared.name), 16) >> 2)
        except OSError:
            events.info("stream %r: another daemon has %s, so this one uses %s", stream, shared, own.name)
            return own
        return shared

    def _read(self, stream: str, settings: ReceiverSettings) -> Training | None:
        meaning = meaning_of(settings)
        if any(self.path_of(stream, meaning, *owner).exists() for owner in ([], [self._owner])):
            return self._read_file(self._claim(stream, settings), stream, [meaning])
        # A file may be named after its stream alone. It has `blind` as given, not as a radio implies it.
        return self._read_file(self.path_of(stream), stream, [meaning, meaning | {"blind": settings.blind}])

    def _read_file(self, path: Path, stream: str, meanings: list[dict[str, Any]]) -> Training | None:
        try:
            meaning, training = read_state(path)
        except FileNotFoundError:
            return None
        except Exception as error:  # zipfile, zlib, numpy and json each have their own for damage
            self._set_aside(path, error)
            return None
        if meaning not in meanings:
            events.info("stream %r: %s was trained with other settings; starting afresh", stream, path)
            return None
        events.info("stream %r: restored %d known symbols", stream, len(training["bits"]))
        return training

    def _set_aside(self, path: Path, cause: Exception) -> None:
        aside = path.with_name(path.name + ".damaged")
        try:
            path.replace(aside)
            log.warning("cannot use %s (%s): set it aside as %s; starting afresh", path, cause, aside.name)
        except OSError as error:
            log.warning("cannot use %s (%s), nor set it aside (%s)", path, cause, error.strerror)

    def _write(self, stream: str, settings: ReceiverSettings, training: Training) -> None:
        try:
            write_state(self._claim(stream, settings), stream, settings, training)
        except OSError as error:
            events.warning("cannot save state in %s: %s", self._folder, error.strerror)

    def _prune(self) -> None:
        files = list(self._folder.glob("*" + SUFFIX))
        if len(files) > MAX_FILES:
            with suppress(FileNotFoundError):  # another daemon is at it too
                for path in sorted(files, key=lambda path: path.stat().st_mtime)[:-MAX_FILES]:
                    path.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_state(path: Path, stream: str, settings: ReceiverSettings, training: Training) -> None:
    """Whenever the process dies, `path` holds the old state or the new one, whole."""
    about = json.dumps({"version": VERSION, "stream": stream, "meaning": meaning_of(settings)})
    partial = path.with_name(path.name + ".partial")
    arrays: dict[str, Any] = {"about": about, **training}
    with partial.open("wb") as file:
        np.savez(file, **arrays)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_state(path: Path) -> tuple[dict[str, Any], Training]:
    """The zip format's checksums find damage."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        training = dict(archive)
    about = json.loads(str(training.pop("about")))
    if about["version"] != VERSION:
        raise ValueError(f"its format is version {about['version']}, and this release knows {VERSION}")
    samples, bits = training["samples"], training["bits"]
    if samples.ndim != 2 or bits.shape != samples.shape[:1]:
        raise ValueError("its samples and bits do not match")
    return about["meaning"], training
