"""The streams that a service knows: made on first sight, retired when idle, limited in number."""

import asyncio
import time
from collections.abc import Callable, Iterator
from typing import Any, Generic

from pfdemod.core.errors import DataError
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.settings import Limits
from pfdemod.daemon.service.stream import Handler, Item, Stream
from pfdemod.daemon.service.turnstile import Turnstile

# When the table is full, stalled streams that spoke for less than this make room at once. So a flood of
# names soon clears, and never pushes out a stream that has been at work.
BRIEF_SECONDS = 5.0
FINISH_SECONDS = 1.0
CLOSE_SECONDS = 8.0  # well within the unit's TimeoutStopSec


class StreamTable(Generic[Item]):
    def __init__(self, make_handler: Callable[[str], Handler[Item]], limits: Limits) -> None:
        self.limits = limits
        self._make_handler = make_handler
        self._streams: dict[str, Stream[Item]] = {}
        self._retired: dict[str, dict[str, Any]] = {}  # the last stats of those that had been at work
        self._crowded = False
        self._turnstiles = Turnstile(), Turnstile()

    def __iter__(self) -> Iterator[Stream[Item]]:
        return iter(list(self._streams.values()))

    def __contains__(self, stream: Stream[Item]) -> bool:
        return self._streams.get(stream.name) is stream

    def __len__(self) -> int:
        return len(self._streams)

    def get(self, name: str) -> Stream[Item]:
        stream = self._streams.get(name)
        if stream is None:
            if len(self._streams) >= self.limits.max_streams:
                self._crowded = True
                raise DataError(f"no room for a new stream: max-streams is {self.limits.max_streams:,}")
            stream = self._streams[name] = Stream(name, self._make_handler(name), *self._turnstiles)
            self._retired.pop(name, None)
            events.info("stream %r: new", name)
        return stream

    def stats(self) -> dict[str, dict[str, Any]]:
        """Call once a tick. A dead radio stays in sight, although its stream is retired."""
        return {stream.name: stream.stats() for stream in self} | self._retired

    async def retire_idle(self) -> None:
        for stream in (stream for stream in self if not stream.is_reserved):
            brief = stream.heard - stream.born < BRIEF_SECONDS
            if (
                self._crowded and stream.stalled and brief
            ) or stream.idle_seconds >= self.limits.retire_seconds:
                events.info("stream %r: retired after %.0f s of silence", stream.name, stream.silent_seconds)
                await self._streams.pop(stream.name).close()
                if not brief and stream.name not in self._streams:
                    self._retired[stream.name] = stream.stats() | {"state": "stalled", "rate": 0.0}
        self._crowded = False
        while len(self._retired) > self.limits.max_streams:
            del self._retired[next(iter(self._retired))]

    async def finish(self) -> None:
        """Answer what waits. If that takes long, stop between messages, so that none is answered twice."""
        await self.wait_for_queues()
        if left := sum(stream.queued_bytes for stream in self):
            events.warning("stopping with up to %s bytes of input unanswered", f"{left:,}")
            for stream in self:
                stream.drop_waiting()
            await self.wait_for_queues()

    async def wait_for_queues(self) -> None:
        deadline = time.monotonic() + FINISH_SECONDS
        while any(stream.queued_bytes for stream in self) and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    async def close(self) -> bool:
        """Returns whether all of them closed in time."""
        closing = [asyncio.create_task(stream.close()) for stream in self]
        self._streams.clear()
        late = (await asyncio.wait(closing, timeout=CLOSE_SECONDS))[1] if closing else ()
        if late:
            events.warning("stopping before %d streams have given their last frames", len(late))
        return not late
