"""What the dashboard knows, and the answers that it gives the page."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pfdemod.daemon.client import Subscriber
from pfdemod.daemon.keys import ClientKeys
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.history import History
from pfdemod.tools.dashboard.pictures import Pictures
from pfdemod.tools.watch.streams import Key, Stream, Streams


class Board:
    def __init__(self, sources: Sequence[str], keys: ClientKeys | None) -> None:
        self._sources = list(dict.fromkeys(sources))
        self.streams = Streams()
        self._health = Streams()
        self._subscriber = Subscriber(sources, ["stats/", "health/"], keys=keys)
        self._pictures = Pictures(keys)
        self._histories: defaultdict[Key, History] = defaultdict(History)

    async def listen(self, seconds: float) -> None:
        """Take stats for this long, then let go of what nobody needs."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if message := await self._subscriber.receive_async(left):
                self._take(message)
        for key in self._histories.keys() - {stream.key for stream in self.streams.current(end)}:
            del self._histories[key]
        self._pictures.drop_unwatched(end)

    def daemons(self, now: float) -> dict[str, Stream | None]:
        """For each source, its daemon's report on itself; None where none is coming."""
        live = {each.source: each for each in self._health.current(now) if not each.is_stale(now)}
        return {source: live.get(source) for source in self._sources}

    def overview(self) -> dict[str, Any]:
        now = time.monotonic()
        streams = [
            {
                "source": stream.source,
                "name": stream.name,
                "state": stream.state(now),
                "age": round(now - stream.heard, 1),
                "stats": stream.stats,
            }
            for stream in self.streams.current(now)
        ]
        daemons = [
            {"source": source, "health": each and each.stats} for source, each in self.daemons(now).items()
        ]
        return {"daemons": daemons, "streams": streams, "turned_away": self.streams.turned_away}

    def detail(self, key: Key) -> dict[str, Any] | None:
        if key not in self.streams:
            return None
        now = time.monotonic()
        return {"history": self._histories[key].series(now), "picture": self._pictures.latest(key, now)}

    def close(self) -> None:
        self._pictures.close()
        self._subscriber.close()

    def _take(self, message: Message) -> None:
        if message.kind == "health":
            self._health.update(message, time.monotonic())
        elif stream := self.streams.update(message, time.monotonic()):
            self._histories[stream.key].add(stream)
