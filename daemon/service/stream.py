"""One stream: its place in the sender's count, its queue, and the task that works through it."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.service.logs import events, rejections

STALL_SECONDS = 2.0
# Messages that wait together are handled together, up to this size.
RUN_BYTES = 320 * 1024
RATE_TICKS = 4


class Numbered(Protocol):
    """A decoded message: `count` symbols or frames, from `index` on."""

    @property
    def index(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def session(self) -> int | None: ...
    @property
    def lossless(self) -> bool: ...


Item = TypeVar("Item", bound=Numbered)


class Handler(ABC, Generic[Item]):
    """A service's own work for one stream. Only `process` and `stats` must be given."""

    def check(self, item: Item, may_restart: bool) -> bool:
        """Called on arrival. Raise DataError to reject the item. Returns whether it takes a restart."""
        return False

    async def restart(self, item: Item) -> None:
        """The stream begins, or its sender began again, with this item. `process` gets it next."""

    def skip(self, lost: int) -> None:
        """So many were lost before the next item."""

    @abstractmethod
    async def process(self, items: list[Item]) -> None:
        """Answer consecutive items. Within long work, `await asyncio.sleep(0)` lets other streams in."""

    def flush(self) -> None:
        """The sender has gone, for now or for good."""

    def close(self) -> None:
        """The stream is retired, or the service is stopping."""

    @abstractmethod
    def stats(self) -> dict[str, Any]:
        """With `state`. Asked for again only after some work."""


class Backlog:
    """The bytes of one input that wait in its streams' queues."""

    def __init__(self, limit: int) -> None:
        self.limit, self.bytes = limit, 0
        self._shrunk = asyncio.Event()

    def release(self, size: int) -> None:
        self.bytes -= size
        self._shrunk.set()

    async def wait_for_room(self) -> None:
        while self.bytes > self.limit:
            self._shrunk.clear()
            await self._shrunk.wait()


@dataclass(slots=True)
class _Run(Generic[Item]):
    """Consecutive items, and what happened before and after them."""

    backlog: Backlog
    restart: bool
    lost: int
    items: list[Item] = field(default_factory=list)
    size: int = 0
    last: bool = False


class Stream(Generic[Item]):
    def __init__(self, name: str, handler: Handler[Item]) -> None:
        self.name, self.handler = name, handler
        self.owner: object = None  # the input that it belongs to
        self.queued_bytes = 0
        self.born = self.heard = time.monotonic()
        self._counts = dict.fromkeys(("gaps", "lost", "dropped", "rejected", "restarts"), 0)
        self._next_index: int | None = None
        self._session: int | None = None
        self._restart_due, self._lost_due = False, 0
        self._runs: deque[_Run[Item]] = deque()
        self._arrived = asyncio.Event()
        self._handled = 0
        self._progress = deque([(self.born, 0)], maxlen=RATE_TICKS + 1)
        self._handler_stats: dict[str, Any] | None = None
        self._task = asyncio.create_task(self._work())

    @property
    def silent_seconds(self) -> float:
        return 0.0 if self.queued_bytes else time.monotonic() - self.heard

    @property
    def stalled(self) -> bool:
        return self.silent_seconds >= STALL_SECONDS

    def accept(self, item: Item, size: int, backlog: Backlog) -> None:
        self._follow(item)
        runs = self._runs
        if self._restart_due or self._lost_due or not runs or not _has_room(runs[-1], size, backlog):
            runs.append(_Run(backlog, self._restart_due, self._lost_due))
            self._restart_due, self._lost_due = False, 0
            self._arrived.set()
        run = runs[-1]
        run.items.append(item)
        run.size += size
        self.queued_bytes += size
        backlog.bytes += size

    def drop(self, item: Item) -> None:
        """Lose a sound message for want of room."""
        self._follow(item)
        self._lose(item.count)
        self._counts["dropped"] += item.count
        events.warning("stream %r comes faster than it can be handled: dropping some of it", self.name)

    def reject(self, cause: Exception) -> None:
        self._counts["rejected"] += 1
        rejections.warning("stream %r: rejected a message: %s", self.name, cause)

    def sender_gone(self, backlog: Backlog) -> None:
        self._runs.append(_Run(backlog, restart=False, lost=0, last=True))
        self._arrived.set()

    def close(self) -> None:
        self._task.cancel()
        self.handler.flush()
        self.handler.close()

    def stats(self) -> dict[str, Any]:
        """Call once a tick: the rate is that of the last few."""
        self._progress.append((time.monotonic(), self._handled))
        (then, before), (now, handled) = self._progress[0], self._progress[-1]
        if self._handler_stats is None:
            self._handler_stats = self.handler.stats()
        stats = self._handler_stats | self._counts
        stats |= {"rate": (handled - before) / max(now - then, 0.1), "queued_bytes": self.queued_bytes}
        return stats | {"state": "stalled"} if self.stalled else stats

    def _follow(self, item: Item) -> None:
        expected = self._next_index
        new_session = item.session is not None and item.session != self._session
        restart = expected is None or item.index < expected or new_session
        # A new sender's first messages are often missed, so its index need not fall back.
        restart |= self.handler.check(item, may_restart=restart or self.owner is None or self.stalled)
        if restart:
            self._restart_due, self._lost_due, self._session = True, 0, item.session
            if expected is not None:
                self._counts["restarts"] += 1
                events.info("stream %r: the sender began again at index %d", self.name, item.index)
        elif expected is not None and item.index > expected:
            events.warning("stream %r: a gap of %d at index %d", self.name, item.index - expected, expected)
            self._lose(item.index - expected)
        self._next_index = item.index + item.count

    def _lose(self, count: int) -> None:
        self._counts["gaps"] += count > 0 and not self._lost_due
        self._counts["lost"] = min(self._counts["lost"] + count, 2**63 - 1)  # msgpack's integers end there
        self._lost_due += count

    async def _work(self) -> None:
        failed = False
        while True:
            await self._arrived.wait()
            run = self._runs.popleft()
            if not self._runs:
                self._arrived.clear()
            # After a failure the handler may have lost its place, so it starts over.
            run.restart |= failed
            try:
                await self._handle(run)
                failed &= run.last
            except (DataError, SettingsError) as error:
                failed = True
                self.reject(error)
            except Exception as error:  # a bug must cost one stream some messages, not stop them all
                failed = True
                self._counts["rejected"] += 1
                rejections.error("stream %r: internal error: %r", self.name, error, exc_info=error)
            self._finish(run)
            if self._runs:
                await asyncio.sleep(0)

    async def _handle(self, run: _Run[Item]) -> None:
        if run.last:
            self.handler.flush()
            return
        first, last = run.items[0], run.items[-1]
        if run.restart:
            await self.handler.restart(first)
        elif run.lost:
            self.handler.skip(run.lost)
        await self.handler.process(run.items)
        self._handled += last.index + last.count - first.index
        self.heard = time.monotonic()

    def _finish(self, run: _Run[Item]) -> None:
        self._handler_stats = None
        self.queued_bytes -= run.size
        run.backlog.release(run.size)
        run.items.clear()  # or an idle stream would hold on to its last messages


def _has_room(run: _Run[Item], size: int, backlog: Backlog) -> bool:
    return run.size + size <= RUN_BYTES and run.backlog is backlog and not run.last
