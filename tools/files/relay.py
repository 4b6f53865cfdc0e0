"""The main thread reads, and another decodes.

So a signal only ever interrupts the reading, and all that was read is decoded before the program ends. And
the decoder can act while a silent pipe keeps the reader waiting.
"""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue

from pfdemod.protocols.recordings.recording import Block

WAITING_BLOCKS = 8
TICK_SECONDS, AGAIN_SECONDS = 0.02, 0.5

Arrivals = Iterator[Block | None]  # None says that no block is waiting


def relay(blocks: Iterable[Block], consume: Callable[[Arrivals], None]) -> None:
    """`consume` sees the arrivals end however the reading does. Its own failure interrupts the reading."""
    waiting: Queue[Block] = Queue(WAITING_BLOCKS)
    ended, outcome = threading.Event(), Future[None]()

    def arrivals() -> Arrivals:
        while not (ended.is_set() and waiting.empty()):
            with suppress(Empty):
                yield waiting.get(timeout=TICK_SECONDS)
            if waiting.empty():
                yield None

    def work() -> None:
        try:
            consume(arrivals())
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)
            while not ended.is_set():  # a signal that comes just before a read begins does not end it
                signal.pthread_kill(reader, signal.SIGUSR1)
                ended.wait(AGAIN_SECONDS)

    def stop_reading(*_: object) -> None:
        if not ended.is_set():
            raise KeyboardInterrupt

    reader = threading.get_ident()
    signal.signal(signal.SIGUSR1, stop_reading)
    try:
        threading.Thread(target=work, daemon=True).start()
        for block in blocks:
            waiting.put(block)
    finally:
        ended.set()
        outcome.result()
