"""A program that writes samples to its standard output, such as `rx_sdr`, `rtl_fm` or `arecord`."""

import os
import shlex
import signal
import subprocess
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import IO

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.sources.radio import Radio, Tap, is_stereo, layout
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES

PIPE_BYTES = 1 << 20  # the most that Linux allows by default; its usual 64 KB last an SDR for 13 ms
STOP_SECONDS = 1.0
LAST_LINES, LINE_BYTES = 3, 200


def describe(words: Sequence[str], folder: Path, options: ReadOptions) -> Radio:
    if not (options.dtype and options.sample_rate):
        raise SettingsError(
            'a command needs dtype and sample-rate to say what it writes, such as "s16" and 48000'
        )
    return Radio(
        shlex.join(words),
        *layout(options.dtype, options),
        options.sample_rate,
        options.frequency,
        command=tuple(words),
        folder=folder,
        is_stereo=is_stereo(options.dtype, options),
    )


def open_tap(radio: Radio, closing: ExitStack) -> Tap:
    try:
        child = subprocess.Popen(
            radio.command,
            cwd=radio.folder,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pipesize=PIPE_BYTES,
            start_new_session=True,  # so that its own children can be stopped with it
        )
    except OSError as error:
        raise DataError(f"cannot start {radio.command[0]}: {error.strerror}") from error
    assert child.stdout
    last_lines: deque[str] = deque(maxlen=LAST_LINES)
    listener = Thread(target=_keep_last_lines, args=(child.stderr, last_lines), daemon=True)
    listener.start()
    closing.callback(_stop, child, child.stdout)
    descriptor = child.stdout.fileno()

    def read() -> bytes:
        if data := os.read(descriptor, BLOCK_BYTES):
            return data
        raise DataError("it closed its output")

    def explain() -> str:
        listener.join(STOP_SECONDS)
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_SECONDS)
        status = "" if child.returncode is None else f", with status {child.returncode}"
        return status + (f". Its last words: {' | '.join(last_lines.copy())}" if last_lines else "")

    return Tap(descriptor, read, explain=explain)


def _keep_last_lines(errors: IO[bytes], lines: deque[str]) -> None:
    with errors:
        for line in iter(partial(errors.readline, LINE_BYTES), b""):
            if text := "".join(filter(str.isprintable, line.decode(errors="replace"))).strip():
                lines.append(text)


def _stop(child: subprocess.Popen[bytes], output: IO[bytes]) -> None:
    output.close()
    for ending in signal.SIGTERM, signal.SIGKILL:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_SECONDS)
