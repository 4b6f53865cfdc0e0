"""The latest stats of every stream. They come from another process, so nothing in them is taken on trust."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pfdemod.protocols.hints import HintKind
from pfdemod.protocols.messages import Message
from pfdemod.tools.text import counting_order
from pfdemod.tools.watch.destinations import destinations_in
from pfdemod.tools.watch.recent import Recent

log = logging.getLogger(__name__)

STALE_SECONDS = 3.0  # a daemon sends stats every second, in silence too
FORGET_SECONDS = 600.0
MAX_STREAMS = 1000
MAX_KEYS = 64  # of one map in the stats
MAX_ITEMS = 256  # of one list, such as the signals of a busy band
MAX_TEXT = 400
P_STAR_SECONDS = 10.0  # for which P* stands without a new known symbol
COUNTERS = "lost", "dropped", "rejected", "invalid", "errors", "refused_clients", "overruns", "frames"

Key = tuple[str, str]  # the daemon's endpoint, and the stream's name


@dataclass(slots=True)
class Stream:
    source: str
    name: str
    stats: dict[str, Any]
    heard: float  # when these stats came
    recent: Recent = field(default_factory=Recent)
    last_signal: float = -math.inf  # when one was last heard
    last_lock: float = -math.inf  # or else when the stream was met
    last_calm: float = -math.inf  # when it last had no complaint
    outlived: bool = False  # the daemon that sent these stats has gone

    @property
    def key(self) -> Key:
        return self.source, self.name

    @property
    def is_gdv(self) -> bool:
        return self.stats.get("kind") == "gdv"

    @property
    def carries_packets(self) -> bool:
        """Then it is normal to hear nothing for most of the time."""
        return not self.is_gdv and ("frames" in self.stats or "signals" in self.stats)

    @property
    def complaint(self) -> str | None:
        """The hint, if it speaks against the station. One of a kind that is not known here may."""
        kind = self.text("hint_kind")
        # Once there are frames the settings are right, and what failed earlier was only a weak packet.
        excused = kind == HintKind.WAS_UNDECODED and self.number("frames")
        return None if excused or kind in (HintKind.QUIET, HintKind.UNKNOWN) else self.text("hint")

    def follow(self, stats: dict[str, Any], now: float) -> None:
        """Take the next stats."""
        before, seconds = self._counters(), min(now - self.heard, STALE_SECONDS)
        self.stats, self.heard, self.outlived = stats, now, False
        rises = {key: _rise(before.get(key), total) for key, total in self._counters().items()}
        self.recent.add(rises | {"handled": seconds * (self.number("rate") or 0)}, now)
        if self.state(now) == "locked":
            self.last_lock = now
        if not self.complaint:
            self.last_calm = now
        if self.carries_packets and rises["frames"]:
            self.last_signal = now
        elif self.text("state") not in ("stalled", "rejected"):  # or the daemon's own ages stand still
            self.last_signal = max(self.last_signal, now - self._unheard_seconds(now))

    def has_input(self, now: float) -> bool:
        return self.state(now) not in ("stale", "stalled", "ended", "rejected")

    def heard_age(self, now: float) -> float | None:
        return now - self.last_signal if math.isfinite(self.last_signal) else None

    def p_star(self, now: float) -> float | None:
        """Only while it speaks of the present."""
        if not self.has_input(now) or (self.carries_packets and self.state(now) != "locked"):
            return None
        pace = self.number("baud") or self.number("rate") or math.inf
        return None if (self.number("p_star_age") or 0) > P_STAR_SECONDS * pace else self.number("p_star")

    def is_stale(self, now: float) -> bool:
        return self.outlived or now - self.heard > STALE_SECONDS

    def state(self, now: float) -> str:
        if self.stats.get("ended") is True:  # then nobody waits for news of it
            return "ended"
        return "stale" if self.is_stale(now) else self.text("state") or "unknown"

    def number(self, key: str) -> float | None:
        return as_number(self.stats.get(key))

    def text(self, key: str) -> str | None:
        value = self.stats.get(key)
        return value if isinstance(value, str) else None

    def signals(self) -> list[dict[str, Any]]:
        """Those that the daemon lists, or else the one that it was set to."""
        if isinstance(listed := self.stats.get("signals"), list):
            return [each for each in listed if isinstance(each, dict)]
        keys = "carrier", "baud", "snr_db", "frames", "heard_age"
        return [{key: self.number(key) for key in keys}] if self.number("baud") else []

    def snr_db(self) -> float | None:
        """Of the signal that was last heard."""
        measured = (each for each in self._wanted_signals() if as_number(each.get("snr_db")) is not None)
        latest = min(measured, key=lambda each: as_number(each.get("heard_age")) or 0, default=self.stats)
        return as_number(latest.get("snr_db"))

    def _counters(self) -> dict[str, float | None]:
        drops = {each.drop_counter: each.dropped for each in destinations_in(self.stats)}
        return {**drops, **{key: self.number(key) for key in COUNTERS}}

    def _wanted_signals(self) -> list[dict[str, Any]]:
        """A search also lists carriers and strangers, which must not pass for reception."""
        return [each for each in self.signals() if each.get("frames")]

    def _unheard_seconds(self, now: float) -> float:
        if not self.stats.keys() & {"heard_age", "signals"}:
            return 0 if self.state(now) == "locked" else math.inf
        ages = (as_number(each.get("heard_age")) for each in [self.stats, *self._wanted_signals()])
        return min((max(age, 0) for age in ages if age is not None), default=math.inf)


class Streams:
    """At most MAX_STREAMS. When it is full, a new one takes the place of a stale one or is turned away."""

    def __init__(self) -> None:
        self.turned_away = 0
        self._streams: dict[Key, Stream] = {}  # the longest silent first

    def update(self, message: Message, now: float) -> Stream | None:
        key = message.endpoint, message.stream
        known = self._streams.pop(key, None)
        if len(self._streams) >= MAX_STREAMS:
            self._forget(now - STALE_SECONDS)
        if len(self._streams) >= MAX_STREAMS:
            self.turned_away += 1
            if self.turned_away == 1:
                log.warning("more than %d streams: the newer ones are not shown", MAX_STREAMS)
            return None
        stream = self._streams[key] = known or Stream(*key, {}, now, last_lock=now)
        stream.follow(plain(message.header), now)
        return stream

    def current(self, now: float) -> list[Stream]:
        """By name."""
        self._forget(now - FORGET_SECONDS)
        return sorted(self, key=lambda stream: (counting_order(stream.name.casefold()), stream.key))

    def __contains__(self, key: Key) -> bool:
        return key in self._streams

    def __iter__(self) -> Iterator[Stream]:
        return iter(self._streams.values())

    def _forget(self, heard_before: float) -> None:
        while (oldest := next(iter(self), None)) and oldest.heard < heard_before:
            del self._streams[oldest.key]


def labels(streams: Sequence[Stream]) -> dict[Key, str]:
    """Each one's name, with its daemon's address where another has the same."""
    uses = Counter(stream.name for stream in streams)
    return {
        each.key: f"{each.name} @ {address(each.source)}" if uses[each.name] > 1 else each.name
        for each in streams
    }


def address(source: str) -> str:
    return source.removeprefix("tcp://")


def as_number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def plain(value: Any, depth: int = 3, keys: int = MAX_KEYS) -> Any:
    """What JSON can carry of a value, cut to a bounded size. NaN, the infinities and the rest become None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value if value.bit_length() <= 64 else None  # a line of JSON may hold one that no float can
    if isinstance(value, str):
        return value[:MAX_TEXT]
    if isinstance(value, list) and depth:
        return [plain(item, depth - 1) for item in value[:MAX_ITEMS]]
    if isinstance(value, dict) and depth:
        return {str(key)[:MAX_TEXT]: plain(item, depth - 1) for key, item in islice(value.items(), keys)}
    return None


def _rise(before: float | None, after: float | None) -> float:
    """A total that falls has begun again from zero."""
    if before is None or after is None:
        return 0
    return after - before if after >= before else max(after, 0)
