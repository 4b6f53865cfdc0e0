"""rtl_433 as a child process, which is asked about one train of pulses at a time."""

import json
import logging
import os
import selectors
import signal
import subprocess
import tempfile
from typing import Any

from pfdemod.core.modems.pulses.train import Train
from pfdemod.protocols import rtl_433

log = logging.getLogger(__name__)

PROGRAM = "rtl_433"
PATIENCE = 10  # seconds without a sign of life
LIFETIME = 2 * 30_000 * rtl_433.RATE  # bytes. Its clock is a float, which must still tell bursts apart

Message = dict[str, Any]


class ChildError(Exception):
    """It ended or hung, and has been put away."""


class Rtl433:
    """It starts when it is first asked, and again after a failure. It ends when its input does."""

    def __init__(self, options: tuple[str, ...]) -> None:
        self._options = options
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, train: Train) -> list[Message]:
        samples = rtl_433.as_samples(train)
        try:
            messages = self._exchange(self._child or self._start(), memoryview(samples))
        except OSError as error:
            raise ChildError(self._last_words() or str(error)) from None
        self._fed += len(samples)
        if self._fed > LIFETIME:
            self.close()
        return messages

    def close(self) -> None:
        if child := self._child:
            self._child = None
            with child, self._errors:
                child.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._fed, self._unread, self._marker_time = 0, b"", None
        # Its watchdog is an alarm, which would end it after three quiet seconds. It inherits this mask.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        try:
            self._child = subprocess.Popen(
                [PROGRAM, *rtl_433.arguments(self._options)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,  # after Ctrl-C, what was read is still named
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return self._child

    def _exchange(self, child: subprocess.Popen[bytes], samples: memoryview) -> list[Message]:
        """Both pipes are served at once, or each side might wait for the other."""
        assert child.stdin
        assert child.stdout
        os.set_blocking(child.stdin.fileno(), False)
        messages: list[Message] = []
        earlier = self._marker_time
        with selectors.DefaultSelector() as pipes:
            pipes.register(child.stdin, selectors.EVENT_WRITE)
            pipes.register(child.stdout, selectors.EVENT_READ)
            while samples or self._marker_time == earlier:
                if not (ready := pipes.select(PATIENCE)):
                    raise TimeoutError("it does not answer")
                for key, _ in ready:
                    if key.fileobj is child.stdout:
                        messages += self._parsed(os.read(key.fd, 1 << 16))
                    elif not (samples := samples[os.write(key.fd, samples) :]):
                        pipes.unregister(child.stdin)
        # A user's decoder may take a marker for something too.
        return [
            rtl_433.content(each) for each in messages if each["time"] not in (earlier, self._marker_time)
        ]

    def _parsed(self, data: bytes) -> list[Message]:
        if not data:
            raise BrokenPipeError("it has ended")
        *lines, self._unread = (self._unread + data).split(b"\n")
        messages = []
        for line in lines:
            try:
                message = json.loads(line.decode(errors="replace"), parse_constant=lambda _: None)
            except ValueError:
                log.debug("rtl_433 wrote %r", line)
                continue
            if isinstance(message, dict) and "time" in message:
                messages.append(message)
                if message.get("model") == rtl_433.MARKER:
                    self._marker_time = message["time"]
        return messages

    def _last_words(self) -> str:
        """Why it would not start, if that is what happened."""
        lines = []
        if self._child and not self._fed:
            self._errors.seek(0)
            lines = self._errors.read(4096).decode(errors="replace").splitlines()
        self.close()
        banner = (
            "rtl_433 version",
            "Use -h",
            "Trying conf",
            "Reading conf",
            "Disabling",
            "Registered",
            "Test",
        )
        return next((line.strip() for line in lines if line.strip() and not line.startswith(banner)), "")
