"""Real `pfdemod` processes on free ports, for tests.

with start("run", "--input", samples, "--output", results) as daemon:
    daemon.wait_for_log("ready")
"""

import atexit
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import cycle
from pathlib import Path

PFDEMOD = [sys.executable, "-m", "pfdemod"]
PATIENCE = 120  # seconds: enough to compile on a loaded machine

# Below those that the system hands out, so that nothing takes one by chance before its process binds it.
PORTS = range(20_000, 32_000, 500)


def _bound(port):
    """A socket on that port, or None if it is taken."""
    holder = socket.socket()
    try:
        holder.bind(("127.0.0.1", port))
    except OSError:
        holder.close()
        return None
    return holder


@cache
def _own_ports():
    """A block of them is this process's for as long as it holds the first."""
    holder = next(filter(None, map(_bound, PORTS)))
    atexit.register(holder.close)
    first = holder.getsockname()[1]
    return cycle(range(first + 1, first + PORTS.step))


def free_port():
    with next(filter(None, map(_bound, _own_ports()))) as probe:
        return probe.getsockname()[1]


def free_endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return value


def run(*arguments, **options):
    """Run a command to its end; the result has `returncode`, and `stdout` and `stderr` as text."""
    options = {"capture_output": True, "text": True, "timeout": PATIENCE} | options
    return subprocess.run([*PFDEMOD, *map(str, arguments)], **options)


def start(*arguments, env=None, under=(), **options):
    """Start a command in the background. `env` adds to the environment; `under` is a program to run it."""
    return Process([*under, *PFDEMOD, *map(str, arguments)], env=os.environ | (env or {}), **options)


class Process(subprocess.Popen):
    """Leaving its `with` block kills it and its children. Output goes to files, which never fill up."""

    def __init__(self, command, **options):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            super().__init__(command, **({"stdout": out, "stderr": err, "process_group": 0} | options))

    @property
    def output(self):
        """Standard output so far."""
        return self._out.read_text(errors="replace")

    @property
    def log(self):
        """Standard error so far."""
        return self._err.read_text(errors="replace")

    def wait_for_log(self, text, times=1, seconds=PATIENCE):
        def logged():
            ended = self.poll() is not None
            found = self.log.count(text) >= times
            assert found or not ended, f"it ended with status {self.returncode}:\n{self.log}"
            return found

        wait_until(logged, f"{text!r} in the log", seconds)

    def stop(self, seconds=30):
        """Send SIGTERM and return the exit status."""
        self.terminate()
        return self.wait(seconds)

    def __exit__(self, error_type, *rest):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        super().__exit__(error_type, *rest)
        if error_type is not None:
            print(f"log of {self.args}:\n{self.log}")
        self._folder.cleanup()
