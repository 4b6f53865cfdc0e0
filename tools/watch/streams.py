"""The latest stats of every stream. They come from another process, so nothing in them is taken on trust."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pfdemod.protocols.messages import Message

log = logging.getLogger(__name__)

STALE_SECONDS = 3.0  # a daemon sends stats every second, in silence too
FORGET_SECONDS = 600.0
MAX_STREAMS = 1000
MAX_ITEMS = 64  # of one list or map in the stats
MAX_TEXT = 400

Key = tuple[str, str]  # the daemon's endpoint, and the stream's name


@dataclass(slots=True)
class Stream:
    source: str
    name: str
    stats: dict[str, Any]
    heard: float

    @property
    def key(self) -> Key:
        return self.source, self.name

    @property
    def is_gdv(self) -> bool:
        return self.stats.get("kind") == "gdv"

    def is_stale(self, now: float) -> bool:
        return now - self.heard > STALE_SECONDS

    def state(self, now: float) -> str:
        return "stale" if self.is_stale(now) else self.text("state") or "unknown"

    def number(self, key: str) -> float | None:
        return as_number(self.stats.get(key))

    def text(self, key: str) -> str | None:
        value = self.stats.get(key)
        return value if isinstance(value, str) else None


class Streams:
    """At most MAX_STREAMS. When it is full, a new one takes the place of a stale one or is turned away."""

    def __init__(self) -> None:
        self.turned_away = 0
        self._streams: dict[Key, Stream] = {}  # the longest silent first

    def update(self, message: Message, now: float) -> Stream | None:
        key = message.endpoint, message.stream
        self._streams.pop(key, None)
        if len(self._streams) >= MAX_STREAMS:
            self._forget(now - STALE_SECONDS)
        if len(self._streams) >= MAX_STREAMS:
            self.turned_away += 1
            if self.turned_away == 1:
                log.warning("more than %d streams: the newer ones are not shown", MAX_STREAMS)
            return None
        stream = self._streams[key] = Stream(*key, plain(message.header), now)
        return stream

    def current(self, now: float) -> list[Stream]:
        """By name."""
        self._forget(now - FORGET_SECONDS)
        return sorted(self._streams.values(), key=lambda stream: (stream.name, stream.source))

    def __contains__(self, key: Key) -> bool:
        return key in self._streams

    def __iter__(self) -> Iterator[Stream]:
        return iter(self._streams.values())

    def _forget(self, heard_before: float) -> None:
        while (oldest := next(iter(self), None)) and oldest.heard < heard_before:
            del self._streams[oldest.key]


def as_number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def plain(value: Any, depth: int = 2) -> Any:
    """What JSON can carry of a value, cut to a bounded size. NaN, the infinities and the rest become None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value
    if isinstance(value, str):
        return value[:MAX_TEXT]
    if isinstance(value, list) and depth:
        return [plain(item, depth - 1) for item in value[:MAX_ITEMS]]
    if isinstance(value, dict) and depth:
        return {str(key)[:MAX_TEXT]: plain(item, depth - 1) for key, item in islice(value.items(), MAX_ITEMS)}
    return None
