"""The streams that a service knows: made on first sight, retired when idle, limited in number."""

from collections.abc import Callable, Iterator
from typing import Generic

from pfdemod.core.errors import DataError
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.service.settings import Limits
from pfdemod.daemon.service.stream import Handler, Item, Stream

# When the table is full, stalled streams that spoke for less than this make room at once. So a flood of
# names soon clears, and never pushes out a stream that has been at work.
BRIEF_SECONDS = 5.0


class StreamTable(Generic[Item]):
    def __init__(self, make_handler: Callable[[str], Handler[Item]], limits: Limits) -> None:
        self.limits = limits
        self._make_handler = make_handler
        self._streams: dict[str, Stream[Item]] = {}
        self._crowded = False

    def __iter__(self) -> Iterator[Stream[Item]]:
        return iter(list(self._streams.values()))

    def __len__(self) -> int:
        return len(self._streams)

    def get(self, name: str) -> Stream[Item]:
        stream = self._streams.get(name)
        if stream is None:
            if len(self._streams) >= self.limits.max_streams:
                self._crowded = True
                raise DataError(f"no room for a new stream: max-streams is {self.limits.max_streams:,}")
            stream = self._streams[name] = Stream(name, self._make_handler(name))
            events.info("stream %r: new", name)
        return stream

    def retire_idle(self) -> None:
        for stream in self:
            in_the_way = self._crowded and stream.stalled and stream.heard - stream.born < BRIEF_SECONDS
            if in_the_way or stream.silent_seconds >= self.limits.retire_seconds:
                events.info("stream %r: retired after %.0f s of silence", stream.name, stream.silent_seconds)
                self._streams.pop(stream.name).close()
        self._crowded = False

    def close(self) -> None:
        while self._streams:
            self._streams.popitem()[1].close()
