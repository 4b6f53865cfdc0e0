"""`pfdemod compile`, and the line that shows progress."""

import os
import pty
import select
import sys

import pytest
import soundfile
from processes import Process, run, wait_until
from transmissions import transmit

from pfdemod.core.compiled.cache import KernelCache
from pfdemod.core.errors import DataError
from pfdemod.tools.compiling.parts import PARTS, compile_part

SLOW_WORK = """
import logging, sys
from pfdemod.tools.progress import LogAboveProgress, progress
logging.basicConfig(format="%(message)s", handlers=[LogAboveProgress()])
with progress.shown(), progress.of("decoding"):
    progress.share = 0.25
    sys.stdin.read()
    logging.warning("a message")
"""


def test_every_part_is_compiled_and_named(tmp_path):
    done = run("compile")
    assert done.returncode == 0
    assert [name for name in PARTS if f"] {name}\n" not in done.stderr] == []
    soundfile.write(path := tmp_path / "pass.wav", transmit(), 48_000)
    assert "ompiling" not in run("decode", path).stderr


def test_a_cache_that_cannot_be_written_is_an_error(monkeypatch):
    monkeypatch.setattr(KernelCache, "last_failure", "cache: No space left on device")
    with pytest.raises(DataError, match="No space left on device"):
        compile_part("simulation")


def test_slow_work_shows_on_a_terminal_and_gives_way_to_a_message():
    (ours, theirs), (their_input, go_on), screen = pty.openpty(), os.pipe(), bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65_536))
        return text in screen

    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with Process([sys.executable, "-c", SLOW_WORK], stdin=their_input, stderr=theirs, env=environment):
        wait_until(lambda: shows(b"[#####               ] 25%  decoding"))
        os.close(go_on)
        wait_until(lambda: shows(b"\x1b[2Ka message\r\n"))
    for descriptor in ours, theirs, their_input:
        os.close(descriptor)
