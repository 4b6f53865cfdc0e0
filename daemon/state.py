"""`--state DIR`: each stream's training, as one .npz file that outlives the process."""

import asyncio
import hashlib
import json
import logging
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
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


def meaning_of(settings: ReceiverSettings) -> dict[str, Any]:
    """The settings that give a window its meaning. Training carries over any change in the others."""
    return {name: getattr(settings, name) for name in ("channels", "modulation", "baud", "framing", "blind")}


class StateFolder:
    """One thread does all the reading and writing, in order, so the event loop never waits for a disk."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingsError(f"cannot keep state in {folder}: {error.strerror}") from None
        if not os.access(folder, os.W_OK | os.X_OK):
            raise SettingsError(f"cannot keep state in {folder}: it is not writable")
        self._folder = folder
        self._disk = ThreadPoolExecutor(1)

    def path_of(self, stream: str) -> Path:
        """Readable, and safe whatever the name holds and however the file system treats letter case."""
        digest = hashlib.sha256(stream.encode()).hexdigest()[:16]
        return self._folder / f"{re.sub(r'[^A-Za-z0-9_]', '_', stream)}-{digest}{SUFFIX}"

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

    def _read(self, stream: str, settings: ReceiverSettings) -> Training | None:
        path = self.path_of(stream)
        try:
            meaning, training = read_state(path)
        except FileNotFoundError:
            return None
        except Exception as error:  # zipfile, zlib, numpy and json each have their own for damage
            self._set_aside(path, error)
            return None
        if meaning != meaning_of(settings):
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
            write_state(self.path_of(stream), stream, settings, training)
        except OSError as error:
            events.warning("cannot save state in %s: %s", self._folder, error.strerror)

    def _prune(self) -> None:
        files = list(self._folder.glob("*" + SUFFIX))
        if len(files) > MAX_FILES:
            for path in sorted(files, key=lambda path: path.stat().st_mtime)[:-MAX_FILES]:
                path.unlink()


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
