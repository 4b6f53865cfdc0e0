"""Costly steps of many streams, one at a time, with the other streams' work in between."""

import asyncio

# Passes of the event loop that a message takes: its socket wakes, it is read, it is answered.
PASSES_PER_ANSWER = 3
COSTLY_SECONDS = 0.002  # a step so long dwarfs the cost of those passes
MEMORY = 0.9  # of about ten steps, so that one refit does not make a stream costly


class Turnstile:
    """Without it, all that became due at once would run in one pass of the loop."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            for _ in range(PASSES_PER_ANSWER):
                await asyncio.sleep(0)


class Cost:
    """What a stream's input has lately taken to handle."""

    def __init__(self) -> None:
        self._seconds = self._bytes = 0.0

    def add(self, seconds: float, size: int) -> None:
        self._seconds, self._bytes = MEMORY * self._seconds + seconds, MEMORY * self._bytes + size

    def is_high_for(self, size: int) -> bool:
        return self._seconds * size > COSTLY_SECONDS * self._bytes
