"""Costly steps of many streams, one at a time, with the other streams' work in between."""

import asyncio

# Passes of the event loop that a message takes: its socket wakes, it is read, it is answered.
PASSES_PER_ANSWER = 3


class Turnstile:
    """Without it, all that became due at once would run in one pass of the loop."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            for _ in range(PASSES_PER_ANSWER):
                await asyncio.sleep(0)
