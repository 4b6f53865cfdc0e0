"""One stream: its place in the sender's count, its queue, and the task that works through it."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, TypeVar

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.peeking import PEEK_SECONDS
from pfdemod.daemon.service.ledger import Ledger
from pfdemod.daemon.service.logs import events, rejections
from pfdemod.daemon.service.turnstile import Cost, Turnstile
from pfdemod.protocols.hints import Hint, HintKind, hint_stats
from pfdemod.protocols.receipts import Ticket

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

    peek_seconds = PEEK_SECONDS  # from when input came until `peek`
    is_awaited = False  # by other streams, so that a stall counts as a pause

    @property
    def holds_input(self) -> bool:
        """Whether some of what it took is not answered yet, so that `peek` and `flush` have work to do."""
        return False

    def check(self, item: Item, may_restart: bool) -> bool:
        """Called on arrival. Raise DataError to reject the item. Returns whether it takes a restart."""
        return False

    async def restart(self, item: Item) -> None:
        """The stream begins, or its sender began again, with this item. `process` gets it next."""

    async def skip(self, lost: int) -> None:
        """So many were lost before the next item."""

    @abstractmethod
    async def process(self, items: list[Item]) -> None:
        """Answer consecutive items. Within long work, `await asyncio.sleep(0)` lets other streams in."""

    async def peek(self) -> None:
        """No input is waiting: give what can be given early of that which is held. More may follow on."""

    async def flush(self) -> None:
        """The sender has gone, for now or for good."""

    async def close(self) -> None:
        """The stream is retired, or the service is stopping."""

    @abstractmethod
    def stats(self) -> dict[str, Any]:
        """With `state`. Asked for again only after some work."""


class Backlog:
    """The bytes of one input that wait in its streams' queues."""

    def __init__(self, limit: int) -> None:
        self.limit, self.bytes = limit, 0
        self._shrunk = asyncio.Event()

    def resize(self, limit: int) -> None:
        self.limit = limit
        self._shrunk.set()

    def release(self, size: int) -> None:
        self.bytes -= size
        self._shrunk.set()

    async def wait_for_room(self) -> None:
        while self.bytes > self.limit:
            self._shrunk.clear()
            await self._shrunk.wait()


@dataclass(slots=True)
class _Run(Generic[Item]):
    """Consecutive items, and what happened before them."""

    backlog: Backlog
    restart: bool
    lost: int
    ledger: Ledger | None
    items: list[Item] = field(default_factory=list)
    serials: list[int] = field(default_factory=list)  # of those that want a receipt
    size: int = 0


_Step = _Run[Item] | Literal["peek", "flush"]


class Stream(Generic[Item]):
    def __init__(self, name: str, handler: Handler[Item], costly_steps: Turnstile, peeks: Turnstile) -> None:
        self.name, self.handler = name, handler
        self.ledger: Ledger | None = None
        self.owner: object = None  # the input that it belongs to
        self.is_reserved = False  # for its owner, however long that is silent
        self.stall_cause: str | None = None  # if the owner knows
        self.queued_bytes = 0
        self.born = self.heard = time.monotonic()
        self._counts = dict.fromkeys(("gaps", "lost", "dropped", "rejected", "restarts"), 0)
        self._next_index: int | None = None
        self._session: int | None = None
        self._restart_due, self._lost_due = False, 0
        self._steps: deque[_Step[Item]] = deque()
        self._costly_steps, self._peeks, self._cost = costly_steps, peeks, Cost()
        self._peek_timer: asyncio.Task[None] | None = None
        self._peek_due = False
        self._answered_any = self._ended = False
        self._rejection: tuple[float, str] | None = None  # when and why, if nothing was answered since
        self._arrived = asyncio.Event()
        self._handled = 0
        self._progress = deque([(self.born, 0)], maxlen=RATE_TICKS + 1)
        self._handler_stats: dict[str, Any] | None = None
        self._task = asyncio.create_task(self._work())

    @property
    def silent_seconds(self) -> float:
        return 0.0 if self.queued_bytes else time.monotonic() - self.heard

    @property
    def idle_seconds(self) -> float:
        """Since any message came, sound or not."""
        return min(
            self.silent_seconds, time.monotonic() - (self._rejection[0] if self._rejection else self.heard)
        )

    @property
    def stalled(self) -> bool:
        return self.silent_seconds >= STALL_SECONDS

    def accept(self, item: Item, size: int, backlog: Backlog, ticket: Ticket | None = None) -> None:
        self._follow(item)
        run = self._steps[-1] if self._steps else None
        if (
            not isinstance(run, _Run)
            or self._restart_due
            or self._lost_due
            or run.size + size > RUN_BYTES
            or run.backlog is not backlog
            or run.ledger is not self.ledger
        ):
            run = _Run(backlog, self._restart_due, self._lost_due, self.ledger)
            self._restart_due, self._lost_due = False, 0
            self._add(run)
        run.items.append(item)
        if ticket:
            run.serials.append(ticket.serial)
        run.size += size
        self.queued_bytes += size
        backlog.bytes += size

    def drop(self, item: Item) -> None:
        """Lose a sound message for want of room."""
        self._follow(item)
        self._lose(item.count)
        self._counts["dropped"] += item.count
        events.warning("stream %r comes faster than it can be handled: dropping some of it", self.name)

    def count_missing(self, count: int) -> None:
        """So many were lost of late, at places that are not known."""
        self._counts["gaps"] += 1
        self._counts["lost"] += count
        events.warning("stream %r: fewer samples come than its sample-rate says, so some are lost", self.name)

    def reject(self, cause: Exception) -> None:
        self._count_rejection(str(cause))
        rejections.warning("stream %r: rejected a message: %s", self.name, cause)

    def sender_gone(self) -> None:
        self._add("flush")

    def end(self) -> None:
        """The sender has no more, so the silence that follows is no fault."""
        self._ended = True
        self.sender_gone()

    def drop_waiting(self) -> None:
        """Leave unanswered all but the messages in hand."""
        while self._steps:
            if isinstance(step := self._steps.pop(), _Run):
                self._release(step)

    async def close(self) -> None:
        self._task.cancel()
        if self._peek_timer:
            self._peek_timer.cancel()
        await self._attempt("flush")
        await self.handler.close()

    def stats(self) -> dict[str, Any]:
        """Call once a tick: the rate is that of the last few, and a stall is noticed here."""
        if self.stalled and self.handler.is_awaited and self.handler.holds_input and not self._steps:
            self._add("flush")
        self._progress.append((time.monotonic(), self._handled))
        (then, before), (now, handled) = self._progress[0], self._progress[-1]
        if self._handler_stats is None:
            self._handler_stats = self.handler.stats()
        stats = self._handler_stats | self._counts | {"ended": self._ended and not self.queued_bytes}
        stats |= {"rate": (handled - before) / max(now - then, 0.1), "queued_bytes": self.queued_bytes}
        if self._rejection:
            when, cause = self._rejection
            # One bad message before a stall is no more than that.
            if not self._answered_any or when - self.heard >= STALL_SECONDS:
                hint = Hint(HintKind.REJECTED, f"its messages are rejected: {cause}")
                return stats | {"state": "rejected", "ended": False} | hint_stats(hint)
        if self.stalled and self.stall_cause:
            stats |= {"ended": False} | hint_stats(Hint(HintKind.NO_INPUT, self.stall_cause))
        return stats | {"state": "stalled"} if self.stalled else stats

    def _count_rejection(self, cause: str) -> None:
        self._counts["rejected"] += 1
        self._rejection = time.monotonic(), cause

    def _add(self, step: _Step[Item]) -> None:
        self._steps.append(step)
        self._arrived.set()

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
        self._next_index, self._ended = item.index + item.count, False

    def _lose(self, count: int) -> None:
        self._counts["gaps"] += count > 0 and not self._lost_due
        self._counts["lost"] = min(self._counts["lost"] + count, 2**63 - 1)  # msgpack's integers end there
        self._lost_due += count

    async def _work(self) -> None:
        failed = False
        while True:
            step = await self._next_step()
            if self._looks_costly(step):
                await self._costly_steps.wait()
            if isinstance(step, _Run):
                step.restart |= failed  # the handler may have lost its place
                began = time.monotonic()
                cause = await self._attempt(step)
                self._cost.add(time.monotonic() - began, step.size)
                failed = cause is not None
                if step.ledger:
                    step.ledger.settle(step.serials, cause)
                self._release(step)
            else:
                failed |= await self._attempt(step) is not None
            self._handler_stats = None
            if self._steps:
                await asyncio.sleep(0)

    async def _next_step(self) -> _Step[Item]:
        while not (self._steps or self._peek_due):
            self._arrived.clear()
            await self._arrived.wait()
        if self._steps:
            return self._steps.popleft()
        self._peek_due, self._peek_timer = False, None
        return "peek"

    def _looks_costly(self, step: _Step[Item]) -> bool:
        """To finish what a front end holds costs the same however small the message is."""
        if not isinstance(step, _Run):
            return step == "flush" and self.handler.holds_input
        return self._cost.is_high_for(step.size) or (
            self.handler.holds_input and (step.restart or step.lost > 0)
        )

    async def _attempt(self, step: _Step[Item]) -> str | None:
        """Returns the cause, if it fails."""
        try:
            await self._handle(step)
        except (DataError, SettingsError) as error:
            self.reject(error)
            return str(error)
        except Exception as error:  # a bug must cost one stream some messages, not stop them all
            self._count_rejection(cause := f"internal error: {error!r}")
            rejections.error("stream %r: %s", self.name, cause, exc_info=error)
            return cause
        return None

    async def _handle(self, step: _Step[Item]) -> None:
        if not isinstance(step, _Run):
            await (self.handler.peek if step == "peek" else self.handler.flush)()
            return
        first, last = step.items[0], step.items[-1]
        if step.restart:
            await self.handler.restart(first)
        elif step.lost:
            await self.handler.skip(step.lost)
        await self.handler.process(step.items)
        self._handled += last.index + last.count - first.index
        self.heard, self._answered_any, self._rejection = time.monotonic(), True, None
        if self.handler.holds_input and not self._peek_timer:
            self._peek_timer = asyncio.create_task(self._ask_for_peek())

    async def _ask_for_peek(self) -> None:
        """Input goes on being answered meanwhile, so under load it is the peeks that grow rare."""
        await asyncio.sleep(self.handler.peek_seconds)
        await self._peeks.wait()
        self._peek_due = True
        self._arrived.set()

    def _release(self, run: _Run[Item]) -> None:
        self.queued_bytes -= run.size
        run.backlog.release(run.size)
        run.items.clear()  # or an idle stream would hold on to its last messages
