"""Finds a satellite's SatYAML: by its path, or by name in a folder or in an installed gr-satellites."""

import logging
import os
import re
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pfdemod.core.errors import SettingsError
from pfdemod.protocols import satyaml
from pfdemod.tools.text import counting_order

log = logging.getLogger(__name__)

FOLDERS = "PFDEMOD_SATYAML"  # the variable that lists further folders, as PATH does
SUFFIXES = (".yml", ".yaml")
_INSTALLED = "lib*/python3*/*-packages/satellites/satyaml"


def load(given: str) -> satyaml.Satellite:
    path = _path_of(given)
    try:
        satellite = satyaml.parse(_read(path))
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    for cause in satellite.undecodable:
        log.warning("%s: leaving out the transmitter %s", path, cause)
    return satellite


def listed(given: Sequence[str]) -> Iterator[tuple[Path, satyaml.Satellite]]:
    """These satellites or folders, or else all that a name would find. A bad file has only its cause."""
    if given:
        paths = [path for each in given for path in (_files([Path(each)]) or [_path_of(each)])]
    else:
        paths = list({_plain(path.stem): path for path in reversed(_files(_folders()))}.values())
        paths.sort(key=lambda path: counting_order(path.stem.casefold()))
    if not paths:
        raise SettingsError(
            f"there are no SatYAML files. Install gr-satellites, give their folder, or name it in {FOLDERS}."
        )
    for path in paths:
        try:
            yield path, satyaml.described(_read(path))
        except SettingsError as error:
            yield path, satyaml.Satellite(path.stem, (), (f"read: {error}",))


def _path_of(given: str) -> Path:
    return Path(given) if given.lower().endswith(SUFFIXES) or Path(given).is_file() else _by_name(Path(given))


def _files(folders: list[Path]) -> list[Path]:
    return [
        path for folder in folders for path in sorted(folder.glob("*")) if path.suffix.lower() in SUFFIXES
    ]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(satyaml.MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"cannot read it: {error.strerror}") from None


def _by_name(given: Path) -> Path:
    """`FOLDER/NAME` looks in that folder alone."""
    in_a_folder = given.parent != Path() and given.parent.is_dir()
    folders, name = ([given.parent], given.name) if in_a_folder else (_folders(), str(given))
    files, wanted = _files(folders), _plain(name)
    for path in files:
        if _plain(path.stem) == wanted:
            return path
    for path in files:
        with suppress(SettingsError):
            text = _read(path)
            if wanted in _plain(text.decode(errors="replace")) and wanted in map(
                _plain, satyaml.names_in(text)
            ):
                return path
    where = f"in {', '.join(map(str, folders))}" if folders else "and gr-satellites is not installed"
    raise SettingsError(
        f"there is no satellite {name!r} {where}. Give its .yml file, or name its folder in {FOLDERS}."
    )


def _folders() -> list[Path]:
    listed = [Path(each) for each in os.environ.get(FOLDERS, "").split(os.pathsep) if each]
    prefixes = (
        sys.prefix,
        os.environ.get("CONDA_PREFIX"),
        site.getuserbase(),
        "/usr/local",
        "/usr",
    )
    installed = [folder for prefix in prefixes if prefix for folder in sorted(Path(prefix).glob(_INSTALLED))]
    return list(dict.fromkeys(listed + installed))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
