"""Fields and spectra cost the daemon work, so a stream's are subscribed to only while it is on show."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Any

from pfdemod.core.errors import DataError
from pfdemod.daemon.client import Subscriber
from pfdemod.daemon.keys import ClientKeys
from pfdemod.protocols.messages import Message, topic
from pfdemod.tools.dashboard.field import for_plotly
from pfdemod.tools.dashboard.waterfall import Waterfall
from pfdemod.tools.watch.streams import Key

MAX_SHOWN = 24
LINGER_SECONDS = 5.0  # after a page last asked
FRESH_SECONDS = 10.0


class Shown:
    """One stream. It listens until no page has asked for a while."""

    def __init__(self) -> None:
        self.waterfall = Waterfall()
        self.asked = time.monotonic()
        self._field: dict[str, Any] | None = None
        self._field_time = -math.inf

    def field(self, now: float) -> dict[str, Any] | None:
        return self._field if now - self._field_time < FRESH_SECONDS else None

    async def listen(self, key: Key, keys: ClientKeys | None) -> None:
        source, name = key
        topics = [topic(kind, name).decode() for kind in ("picture", "spectrum")]
        with Subscriber(source, topics, keys=keys) as subscriber:
            while (left := self.asked + LINGER_SECONDS - time.monotonic()) > 0:
                if message := await subscriber.receive_async(left):
                    with suppress(DataError):
                        self._take(message)

    def _take(self, message: Message) -> None:
        if message.kind == "spectrum":
            self.waterfall.add(message.spectrum, time.time())
        else:
            self._field, self._field_time = for_plotly(message.picture), time.monotonic()


class OnShow:
    def __init__(self, keys: ClientKeys | None) -> None:
        self._keys = keys
        self._shown: dict[Key, tuple[Shown, asyncio.Task[None]]] = {}

    def ask(self, key: Key) -> Shown | None:
        """The first call subscribes, so later ones have something to give. None if too many are shown."""
        if key not in self._shown:
            if len(self._shown) == MAX_SHOWN:
                return None
            shown = Shown()
            task = asyncio.create_task(shown.listen(key, self._keys))
            task.add_done_callback(lambda _: self._shown.pop(key))
            self._shown[key] = shown, task
        shown, _ = self._shown[key]
        shown.asked = time.monotonic()
        return shown

    async def close(self) -> None:
        tasks = [task for _, task in self._shown.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
