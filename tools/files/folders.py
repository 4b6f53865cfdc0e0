"""From the files and folders that the user named to the recordings in them."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.sigmf_files import is_sigmf
from pfdemod.protocols.recordings.sources import is_recording

log = logging.getLogger(__name__)


def recordings_in(names: Iterable[str], reading: ReadOptions) -> tuple[list[str], bool]:
    """In the order given, and by path within a folder. Also whether every folder could be used."""
    sources: list[str] = []
    faults: list[OSError] = []
    for name in names:
        if name == "-" or not os.path.isdir(name):  # noqa: PTH112, since Path's raises on a name too long
            sources.append(name)
            continue
        files = sorted(_files_under(name, faults))
        found = [str(path) for path in files if is_recording(path, reading)]
        if others := [path for path in files if not (is_sigmf(path) or is_recording(path, reading))]:
            log.info(
                "%s: passing over %d files not named as recordings, such as %r",
                name,
                len(others),
                others[0].name,
            )
        if not found:
            faults.append(OSError(0, "it holds no recordings. For raw samples give --dtype.", name))
        sources += found
    for fault in faults:
        log.error("Error: %s: %s", fault.filename, fault.strerror)
    return sources, not faults


def _files_under(folder: str, faults: list[OSError]) -> Iterator[Path]:
    """But for hidden ones, and those behind a link to a folder, which could lead round in a circle."""
    for parent, folders, files in os.walk(folder, onerror=faults.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        yield from (path for path in paths if path.is_file() or path.is_symlink())
