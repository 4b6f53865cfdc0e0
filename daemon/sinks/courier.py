"""Takes frames to one destination, so that nothing else ever waits for it."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from itertools import islice
from typing import NamedTuple

from pfdemod.daemon.service.logs import events

MAX_WAITING_BYTES = 16 << 20  # some 20,000 frames as JSON
FIRST_PAUSE_SECONDS, IDLE_SECONDS = 0.25, 5.0


class RefusedError(Exception):
    """So many of a batch can never be delivered. The others were."""

    def __init__(self, cause: str, count: int = 1) -> None:
        super().__init__(cause)
        self.count = count


class UnwantedError(OSError):
    """Nobody is there, and nobody need be. Entries wait, but that is no trouble."""


class Destination(ABC):
    """Once it is made, only its courier's thread calls it, so it may take its time."""

    name: str  # for the log: it holds no secret
    batch = 1  # the most entries at once
    longest_pause = 30.0  # seconds between tries
    shelf_life = math.inf  # seconds, after which an entry would mislead
    keeps_order = True  # if not, an entry that fails lets the others pass

    @abstractmethod
    def deliver(self, entries: list[bytes]) -> None:
        """Raise `OSError` to get them again later, or `RefusedError`."""

    def attend(self) -> bool:
        """Called now and then while nothing waits. True if it is known to work; or raise `OSError`."""
        return False

    def close(self) -> None:  # noqa: B027
        pass


class Tally(NamedTuple):
    name: str
    delivered: int
    waiting: int  # because of `failure`
    dropped: int
    failure: str | None


class Courier:
    """A bounded queue and a thread, which tries again after ever longer pauses."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self._waiting: deque[tuple[float, bytes]] = deque()  # each with the time at which it came
        self._waiting_bytes = self._delivered = self._dropped = 0
        self._failure: str | None = None
        self._is_unwanted = False
        self._changed, self._finishing = threading.Condition(), threading.Event()
        self._patience, self._patient_since = math.inf, 0.0
        self._thread = threading.Thread(target=self._run, name=destination.name, daemon=True)
        self._thread.start()

    def put(self, entry: bytes) -> None:
        with self._changed:
            if self._waiting_bytes + len(entry) > MAX_WAITING_BYTES:
                self.drop("too many wait already")
                return
            self._waiting.append((time.monotonic(), entry))
            self._waiting_bytes += len(entry)
            self._changed.notify()

    def drop(self, cause: str, count: int = 1) -> None:
        with self._changed:
            self._dropped += count
        events.error("%s: frames are dropped: %s", self.destination.name, cause)

    def tally(self) -> Tally:
        failure = self._failure
        waiting = len(self._waiting) if failure else 0
        return Tally(self.destination.name, self._delivered, waiting, self._dropped, failure)

    def finish(self, patience: float) -> None:
        """No more will come. It gives up once the destination has taken nothing for so many seconds."""
        with self._changed:
            self._patience, self._patient_since = patience, time.monotonic()
            self._finishing.set()
            self._changed.notify()

    def join(self, seconds: float | None = None) -> bool:
        """After `finish`. Returns whether it has ended."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    @property
    def undelivered(self) -> int:
        return self._dropped + (0 if self._is_unwanted else len(self._waiting))

    def _run(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while self._waiting or not self._finishing.is_set():
            is_last_try = time.monotonic() >= self._patient_since + self._patience
            if self._try():
                pause = FIRST_PAUSE_SECONDS
                with self._changed:
                    self._patient_since = time.monotonic()
                    self._changed.wait_for(self._has_work, IDLE_SECONDS)
            elif is_last_try or (self._is_unwanted and self._finishing.is_set()):
                break
            else:
                if self._finishing.wait(pause):
                    time.sleep(FIRST_PAUSE_SECONDS if self._patience else 0)
                pause = min(2 * pause, self.destination.longest_pause)
        self.destination.close()

    def _has_work(self) -> bool:
        return bool(self._waiting) or self._finishing.is_set()

    def _try(self) -> bool:
        batch, refused = self._next_batch(), 0
        try:
            if batch:
                self.destination.deliver(batch)
            elif not self.destination.attend():
                return True
        except RefusedError as refusal:
            self.drop(str(refusal), refused := refusal.count)
        except OSError as error:
            self._note(error)
            with self._changed:
                self._waiting.rotate(0 if self.destination.keeps_order else -len(batch))
            return False
        except Exception as error:  # a fault of ours must not end the thread, and leave a healthy look
            self.drop(f"internal error: {error!r}", refused := len(batch))
        self._note(None)
        with self._changed:
            self._delivered += len(batch) - refused
            for _ in batch:
                self._take()
        return True

    def _next_batch(self) -> list[bytes]:
        with self._changed:
            while self._waiting and time.monotonic() - self._waiting[0][0] > self.destination.shelf_life:
                self._take()
                if not self._is_unwanted:
                    self.drop("they have waited too long to be true still")
            return [entry for _, entry in islice(self._waiting, self.destination.batch)]

    def _take(self) -> None:
        self._waiting_bytes -= len(self._waiting.popleft()[1])

    def _note(self, error: OSError | None) -> None:
        self._is_unwanted = isinstance(error, UnwantedError)
        failure = None if self._is_unwanted or not error else error.strerror or str(error) or repr(error)
        if failure == self._failure:
            return
        self._failure = failure
        if failure:
            events.error("%s: %s. Frames wait in memory.", self.destination.name, failure.rstrip("."))
        else:
            events.info("%s takes frames again", self.destination.name)
