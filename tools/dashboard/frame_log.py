"""The end of a frame log. Only the end is read, so its length does not matter."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pfdemod.protocols.content.fields import fields_of
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.dashboard.frames import MAX_FRAMES
from pfdemod.tools.text import counted
from pfdemod.tools.watch.streams import MAX_TEXT

MAX_BYTES = 16 << 20  # from one file


def newest_entries(path: Path, notes: list[str]) -> list[Entry]:
    """Oldest first. What cannot be read is told in `notes`."""
    rotated = Path(f"{path}.1")  # as logrotate names it
    try:
        lines, is_whole = _last_lines(path) if path.exists() or not rotated.exists() else ([], True)
        if is_whole and len(lines) < MAX_FRAMES and rotated.exists():
            lines = _last_lines(rotated)[0] + lines
    except OSError as error:
        notes.append(f"Cannot read {error.filename or path}: {error.strerror}.")
        return []
    lines = lines[-MAX_FRAMES:]
    entries = [Entry.of(message, arrival=None) for message in _messages(lines, str(path))]
    if unread := len(lines) - len(entries):
        notes.append(f"Left out {counted(unread, 'line')} of {path}, for holding no frame.")
    return entries


def _last_lines(path: Path) -> tuple[list[bytes], bool]:
    """And whether they are all that it has."""
    if not (size := path.stat().st_size):  # as for a pipe or a device, which must be left alone
        return [], True
    with path.open("rb") as file:
        start = file.seek(max(size - MAX_BYTES, 0), os.SEEK_SET)
        lines = file.read(size - start).splitlines()
    return list(filter(bytes.strip, lines[bool(start) :])), not start


def _messages(lines: list[bytes], source: str) -> Iterator[Message]:
    """The lines of `decode --json` will do too. They name a file in place of a stream."""
    for line in lines:
        try:
            facts = json.loads(line)
            data, stream = bytes.fromhex(facts["frame"]), facts.get("stream") or facts["file"]
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
        if "fields" not in facts:  # as in a log from before frames had them
            facts["fields"] = fields_of(str(facts.get("framing")), data)
        yield Message("packets", str(stream)[:MAX_TEXT], facts, [data], source)
