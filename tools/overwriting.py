"""Keeps every command's results off the files that a user cannot make again.

Contents alone cannot tell a simulated signal from a recording, nor raw llr values from raw audio. So each
result is signed in the last digits of its modification time. That needs no room in the file, survives a move,
and is gone as soon as another program writes there.
"""

import os
import re
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from pfdemod.core.errors import SettingsError

_HEAD_BYTES = 1 << 20
_TICK_NS = 100  # NTFS keeps nothing finer
_SIGNATURES = 100_000  # of ticks, so signing moves a file's time by under 10 ms

_SETTINGS_SUFFIXES = {".toml", ".yml", ".yaml", ".sigmf-meta"}
_BITS = re.compile(rb"(\x93NUMPY.{4}\{'descr': '\|u1'[^\n]*\n)?\0*\x01[\0\x01]*|([01]\n)+", re.DOTALL)
_BINARY = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
_SETTING = re.compile(r"^[ \t\ufeff]*[\w-]+[ \t]*=", re.MULTILINE)  # of a config or a key
_NUMBERS = re.compile(r'^[-+.,;" \t]*\d[-+.,;" \t\deEij()]*\r?$', re.MULTILINE)
_MODEL = re.compile(r'"format":\s*"pfdemod GDV model"')


def guard_outputs(inputs: Iterable[str | Path | None] = (), /, **outputs: Path | list[Path] | None) -> None:
    """Raise `SettingsError` if writing one of `outputs` would destroy something. Call it before writing.

        guard_outputs([*sources, labels], out=out, llr=llr, frame_starts=frame_starts)

    Each keyword names a kind of result, which may replace an earlier one of that kind, bits, or plain notes.
    Nothing may replace one of `inputs`, standard input or the config. None, `-` and URLs are passed over.
    The outputs are signed when the running click command ends.
    """
    context = click.get_current_context()
    read = [_status(source) for source in (*inputs, context.meta.get("config")) if source]
    with suppress(OSError, ValueError, AttributeError):  # closed, or no file
        read.append(os.fstat(sys.stdin.fileno()))
    named = [
        (kind, path)
        for kind, paths in outputs.items()
        for path in (paths if isinstance(paths, list) else [paths])
        if path
    ]
    for kind, path in named:
        status = _status(path)
        if status is None or not status.st_size:
            continue
        if any(source and os.path.samestat(source, status) for source in read):
            raise SettingsError(f"{path} is an input, and writing to it would destroy it")
        if status.st_mtime_ns != _signed_time(status, kind) and (contents := _valuables(path, kind)):
            raise SettingsError(
                f"{path} seems to hold {contents}, and writing to it would destroy it. "
                "Choose another name, or delete it first."
            )
    for kind, path in named:
        context.call_on_close(partial(_sign, path, kind))


def _status(name: str | Path) -> os.stat_result | None:
    """Of a regular file. Writing to a pipe or a device destroys nothing."""
    path = Path(name)
    with suppress(OSError):
        if str(name) != "-" and path.is_file():
            return path.stat()
    return None


def _valuables(path: Path, kind: str) -> str | None:
    """What an unsigned file holds, in words, unless it can be spared."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if _BITS.fullmatch(head):
        return None
    text = head.decode(errors="replace").removesuffix("\ufffd")  # the cut may split a character
    if _BINARY.search(text):
        return "a recording, an image or other data"
    if _MODEL.search(text):
        return None if kind == "model" else "a GDV model"
    if path.suffix.lower() in _SETTINGS_SUFFIXES or _SETTING.search(text):
        return "settings or a key"
    return "samples or labels" if _NUMBERS.search(text) else None


def _signed_time(status: os.stat_result, kind: str) -> int:
    # Never 0, which is what archives and coarse clocks leave.
    signature = 1 + zlib.crc32(f"{kind} {status.st_size}".encode()) % (_SIGNATURES - 1)
    return status.st_mtime_ns - status.st_mtime_ns % (_SIGNATURES * _TICK_NS) + signature * _TICK_NS


def _sign(path: Path, kind: str) -> None:
    if status := _status(path):
        with suppress(OSError):  # only a file's owner may
            os.utime(path, ns=(status.st_atime_ns, _signed_time(status, kind)))
