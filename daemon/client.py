"""The client: `Publisher` sends samples to a daemon, and `Subscriber` takes its results."""

import asyncio
import logging
import math
import secrets
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from typing import Self

import numpy as np
import zmq
from numpy.typing import ArrayLike

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon import endpoints
from pfdemod.daemon.delivery import PATIENCE_SECONDS, Delivery, UnansweredError
from pfdemod.daemon.inlet import Inlet, wait_for_any
from pfdemod.daemon.keys import ClientKeys
from pfdemod.daemon.outlet import QUEUE_MESSAGES, Outlet
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Buffer, Message

log = logging.getLogger(__name__)

_WAKE_SECONDS = 0.25
_LINGER_MS = 1000
_LOSSLESS_QUEUE_MESSAGES = 64  # a sender that waits needs only enough to keep the link busy


class Publisher:
    """Binds an endpoint, for daemons to connect to.

    By default it never waits, as a live radio cannot: what nobody takes in time is dropped, and shows in
    the daemon as a gap. With `lossless` it waits for a subscriber and then for room, repeats what a daemon
    left unanswered, and `close` waits for the last answer. It raises DataError, saying how much was not
    answered, if the daemon rejected any or is gone for `patience` seconds.

    Binding beyond this machine takes `keys` or `insecure`.
    """

    def __init__(
        self,
        endpoint: str = endpoints.SAMPLES,
        *,
        lossless: bool = False,
        patience: float = PATIENCE_SECONDS,
        keys: ClientKeys | None = None,
        insecure: bool = False,
    ) -> None:
        if lossless and endpoint.startswith("ipc://"):
            raise SettingsError(
                f"cannot send without loss on {endpoint}: over ipc, libzmq discards what a busy receiver has "
                f"yet to read when the sender leaves. Use TCP, such as {endpoints.SAMPLES}."
            )
        self.session = secrets.randbits(32)
        self._next_index: dict[str, int] = {}
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        queue = _LOSSLESS_QUEUE_MESSAGES if lossless else QUEUE_MESSAGES
        self._outlet = Outlet(
            self._context, endpoint, keys, insecure=insecure, queue_messages=queue, verbose=lossless
        )
        self.endpoint = self._outlet.endpoint
        self._delivery = Delivery(self._outlet, patience) if lossless else None

    def wait_for_subscriber(self, timeout: float | None = None, topic: bytes | None = None) -> bool:
        """Wait until someone subscribes, to `topic` if given. False if `timeout` seconds pass first."""
        deadline = _deadline(timeout)
        while True:
            if self._delivery:
                self._delivery.listen()
            else:
                self._outlet.read_subscriptions()
            if self._outlet.subscriptions if topic is None else self._outlet.wants(topic):
                return True
            if (left := deadline - time.monotonic()) <= 0:
                return False
            self._outlet.socket.poll(math.ceil(1000 * min(left, _WAKE_SECONDS)))

    def send(
        self,
        stream: str,
        samples: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        index: int | None = None,
        time_ns: int | None = None,
        sample_rate: float | None = None,
        frequency: float | None = None,
    ) -> None:
        """Send what `Demodulator.process` takes. `index` follows on from the last message unless given."""
        samples = np.asarray(samples)
        if index is None:
            index = self._next_index.get(stream, 0)
        frames = messages.encode_samples(
            stream,
            index,
            samples,
            labels,
            session=self.session,
            time_ns=time_ns,
            sample_rate=sample_rate,
            frequency=frequency,
            lossless=True if self._delivery else None,
        )
        self.send_frames(frames, count=len(samples))
        self._next_index[stream] = index + len(samples)

    def send_frames(self, frames: Sequence[Buffer], *, count: int = 1) -> None:
        """Send a message of any kind, such as `messages.encode` makes, with `count` things to answer."""
        if not self._delivery:
            self._outlet.send(frames)
            return
        topic = bytes(frames[0])
        if not self._delivery.covers(topic):
            self.wait_for_subscriber(topic=topic)
        if self._delivery.covers(topic):
            self._delivery.send(frames, count)
        else:
            while not self._outlet.send_waiting(frames):
                pass

    def close(self) -> None:
        linger_ms = 0
        try:
            if self._delivery and not self._context.closed:
                self._delivery.finish()
            linger_ms = -1 if self._delivery else _LINGER_MS
        finally:
            self._close(linger_ms)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.close()
            return
        if self._delivery and error_type is not UnansweredError and not self._context.closed:
            self._delivery.give_up()
        self._close(0)

    def _close(self, linger_ms: int) -> None:
        self._outlet.close(linger_ms)
        self._context.term()


class Subscriber:
    """Connects to one or more daemons, now or whenever they start, and again after any fault.

    `topics` are prefixes, such as "stats/" or "decisions/north/". Iterate with `for` or `async for`.
    A malformed message is counted in `rejected` and passed over.
    """

    def __init__(
        self,
        endpoints: str | Iterable[str] = endpoints.RESULTS,
        topics: str | Iterable[str] = ("decisions/", "packets/", "stats/", "gdv/"),
        *,
        keys: ClientKeys | None = None,
    ) -> None:
        self.rejected = 0
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        prefixes = [topic.encode() for topic in _each(topics)]
        self._inlets = deque(Inlet(self._context, each, prefixes, keys) for each in _each(endpoints))

    def receive(self, timeout: float | None = None) -> Message | None:
        """The next message, or None if `timeout` seconds pass first."""
        deadline = _deadline(timeout)
        while (message := self._take()) is None and (left := deadline - time.monotonic()) > 0:
            readable = [(socket, zmq.POLLIN) for socket in self._sockets()]
            zmq.zmq_poll(readable, math.ceil(1000 * min(left, _WAKE_SECONDS)))
        return message

    async def receive_async(self, timeout: float | None = None) -> Message | None:
        """`receive` for asyncio. Cancelling it loses nothing."""
        deadline = _deadline(timeout)
        await asyncio.sleep(0)  # or a flood of messages would starve every other task
        while (message := self._take()) is None and (left := deadline - time.monotonic()) > 0:
            await wait_for_any(self._sockets(), min(left, _WAKE_SECONDS))
        return message

    def __iter__(self) -> Iterator[Message]:
        while message := self.receive():
            yield message

    async def __aiter__(self) -> AsyncIterator[Message]:
        while message := await self.receive_async():
            yield message

    def close(self) -> None:
        while self._inlets:
            self._inlets.pop().close()
        self._context.term()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _sockets(self) -> list[zmq.Socket[bytes]]:
        return [socket for inlet in self._inlets for socket in inlet.sockets]

    def _take(self) -> Message | None:
        for _ in range(len(self._inlets)):
            self._inlets.rotate()
            inlet = self._inlets[0]
            while frames := inlet.receive():
                try:
                    return messages.decode(frames, inlet.endpoint)
                except DataError as error:
                    self.rejected += 1
                    if self.rejected == 1:
                        log.warning("%s sends messages that are not pfdemod's: %s", inlet.endpoint, error)
            inlet.mend()
        return None


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _each(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(dict.fromkeys(texts))
