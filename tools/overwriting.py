"""A command replaces only what it made itself, unless it is given `--force`.

Contents cannot tell who made a file. So each result is signed in the last digits of its modification time.
That needs no room in the file, survives a move, and is gone as soon as another program writes there.
"""

import os
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from pfdemod.core.errors import SettingsError

_TICK_NS = 100  # NTFS keeps nothing finer
_SIGNATURES = 100_000  # of ticks, so signing moves a file's time by under 10 ms

force_option = click.option(
    "--force",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, given: context.meta.update(force=given),
    help="Replace files that this command did not make.",
)


def guard_outputs(inputs: Iterable[str | Path | None] = (), /, **outputs: Path | list[Path] | None) -> None:
    """Raise `SettingsError` if writing one of `outputs` would destroy something. Call it before writing.

        guard_outputs([*sources, labels], out=out, llr=llr, frame_starts=frame_starts)

    Each keyword names a kind of result, which may replace an earlier one of that kind. Not even
    `force_option` lets it replace one of `inputs`, standard input or the config. None, `-` and URLs are
    passed over. The outputs are signed when the running click command ends.
    """
    context = click.get_current_context()
    read = [_status(source) for source in (*inputs, context.meta.get("config")) if source]
    with suppress(OSError, ValueError, AttributeError):  # closed, or no file
        read.append(os.fstat(sys.stdin.fileno()))
    named = [
        (kind, path, _status(path))
        for kind, paths in outputs.items()
        for path in (paths if isinstance(paths, list) else [paths])
        if path
    ]
    for kind, path, status in named:
        if status is None or not status.st_size:
            continue
        if any(source and os.path.samestat(source, status) for source in read):
            raise SettingsError(f"{path} is an input, and writing to it would destroy it")
        if status.st_mtime_ns != _signed_time(status, kind) and not context.meta.get("force"):
            raise SettingsError(
                f"{path} is not as this command left it, and writing to it would destroy it. "
                "Choose another name, or give --force."
            )
    for kind, path, status in named:
        context.call_on_close(partial(_sign_if_written, path, kind, status))


def _status(name: str | Path) -> os.stat_result | None:
    """Of a regular file. Writing to a pipe or a device destroys nothing."""
    path = Path(name)
    with suppress(OSError):
        if str(name) != "-" and path.is_file():
            return path.stat()
    return None


def _signed_time(status: os.stat_result, kind: str) -> int:
    # Never 0, which is what archives and coarse clocks leave.
    signature = 1 + zlib.crc32(f"{kind} {status.st_size}".encode()) % (_SIGNATURES - 1)
    return status.st_mtime_ns - status.st_mtime_ns % (_SIGNATURES * _TICK_NS) + signature * _TICK_NS


def _sign_if_written(path: Path, kind: str, before: os.stat_result | None) -> None:
    """A command that failed at its start has not made the file its own."""
    status = _status(path)
    if status and not (
        before and (before.st_mtime_ns, before.st_size) == (status.st_mtime_ns, status.st_size)
    ):
        with suppress(OSError):  # only a file's owner may
            os.utime(path, ns=(status.st_atime_ns, _signed_time(status, kind)))
