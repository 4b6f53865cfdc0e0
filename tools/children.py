"""Runs other `pfdemod` commands as child processes, and leaves none behind.

with Children() as children:
    children.start("run", "--input", free_endpoint(), "--output", free_endpoint())
    while ...:
        children.check()
"""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from typing import IO, Any, Self

from pfdemod.core.errors import DataError, SettingsError

STOP_SECONDS = 3.0
DEMO_P_STAR = 0.95  # the best possible on one of the demo's channels is 0.97
_PR_SET_PDEATHSIG = 1

_handed_out: set[int] = set()


def free_port(wanted: int = 0) -> int:
    while True:
        try:
            with socket.create_server(("127.0.0.1", wanted)) as probe:
                port: int = probe.getsockname()[1]
        except OSError as error:
            raise SettingsError(f"cannot serve on port {wanted}: {os.strerror(error.errno or 0)}") from None
        if wanted or port not in _handed_out:
            _handed_out.add(port)
            return port


def free_endpoint() -> str:
    return f"tcp://127.0.0.1:{free_port()}"


class Children:
    """Inside the block, SIGTERM and SIGHUP end this process as Ctrl-C does, so that the block is left."""

    def __init__(self) -> None:
        self._logs: dict[subprocess.Popen[bytes], tuple[str, IO[bytes]]] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        for number in (signal.SIGTERM, signal.SIGHUP):
            self._cleanup.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        return self

    def __exit__(self, *_: Any) -> None:
        with self._cleanup:
            for child in self._logs:
                child.terminate()
            deadline = time.monotonic() + STOP_SECONDS
            for child in self._logs:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(deadline - time.monotonic())

    def start(self, *arguments: object) -> None:
        """Start `pfdemod <arguments>`. Its output is shown only if it fails."""
        log = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "pfdemod", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C is for the parent, which then stops them in order
            preexec_fn=_end_with_parent if sys.platform == "linux" else None,
        )
        self._cleanup.callback(child.wait)
        self._cleanup.callback(child.kill)
        self._logs[child] = (str(arguments[0]), log)

    def start_dashboard(self, *endpoints: str, port: int = 0) -> str:
        """Start a dashboard on these daemons' outputs. Returns its address once it answers."""
        port = port or free_port()
        self.start(
            "dashboard",
            "--port",
            port,
            "--min-p-star",
            DEMO_P_STAR,
            *(f"--input={each}" for each in endpoints),
        )
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return f"http://127.0.0.1:{port}/"
            self.check()
            time.sleep(0.05)

    def check(self) -> None:
        """Raise, with its last words, if a child has failed."""
        for child, (name, log) in self._logs.items():
            if child.poll():
                log.seek(0)
                last_words = "\n".join(log.read().decode(errors="replace").splitlines()[-10:])
                raise DataError(f"`pfdemod {name}` ended with status {child.returncode}:\n{last_words}")


def _end_with_parent() -> None:
    """Covers `kill -9`, which leaves the parent no time to stop anyone."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
