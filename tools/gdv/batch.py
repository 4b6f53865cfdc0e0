"""Works through images, videos and folders. A bad one is named on standard error, and costs only itself."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import Pixels
from pfdemod.protocols.gdv.images import SUFFIXES, read_frames
from pfdemod.tools.text import counting_order, printable

Item = TypeVar("Item")


@dataclass(frozen=True)
class Place:
    file: str
    frame: int | None = None  # its number, in a video

    def __str__(self) -> str:
        return printable(self.file) + ("" if self.frame is None else f", frame {self.frame}")


def warn(place: Place, cause: object) -> None:
    # Not through logging, which would write across the progress bar.
    print(f"{place}: {printable(str(cause))}", file=sys.stderr)


def expand(names: Iterable[str]) -> list[str]:
    """The names, with each folder replaced by the images and videos under it."""
    files = [file for name in names for file in (files_under(Path(name)) if Path(name).is_dir() else [name])]
    if not files:
        raise DataError("found no images or videos")
    return files


def files_under(folder: Path) -> list[str]:
    """Without hidden files, and in counting order: frame2 before frame10."""
    files = []
    for path in sorted(folder.rglob("*"), key=lambda path: counting_order(str(path))):
        if any(map(is_hidden, path.relative_to(folder).parts)):
            continue
        if path.is_dir():
            if path.is_symlink():
                warn(Place(str(path)), "passed over, as it is a link to a folder")
        elif path.suffix.lower() in SUFFIXES:
            files.append(str(path))
        else:
            warn(Place(str(path)), "passed over, as it is not named as an image or a video")
    return files


def is_hidden(name: str) -> bool:
    """What macOS and Windows leave in a folder, and do not show."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def frames_of(file: str) -> Iterator[tuple[Place, Pixels | DataError]]:
    """The frames that can be read, and then the reason if the rest cannot."""
    try:
        for number, pixels in read_frames(Path(file)):
            yield Place(file, number), pixels
    except DataError as error:
        warn(Place(file), error)
        yield Place(file), error


def with_progress(items: Sequence[Item], title: str) -> Iterator[Item]:
    """Shows a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # Results that go to a file or a pipe must stay there; on a terminal they scroll above the bar.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(items, description=title)
