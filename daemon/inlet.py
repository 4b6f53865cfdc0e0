"""The receiving end of a connection, which mends itself.

libzmq never reconnects a SUB socket that was refused, and cannot see a relay that has stopped forwarding.
Its heartbeats would, but they abort the process when the queue is full (libzmq issue 3937). Both faults
look like a sender with nothing to say, and reconnecting to that one could lose its next message. So in
silence a spare connection is opened beside the old one, and whichever speaks first is kept.
"""

import asyncio
import time
import uuid
from collections.abc import Callable, Iterable, Sequence

import zmq

from pfdemod.core.errors import DataError
from pfdemod.daemon import endpoints
from pfdemod.daemon.keys import ClientKeys, ServerKeys
from pfdemod.protocols.messages import Buffer, unpack_header, whole_field

FIRST_SPARE_SECONDS = 1.5
LATER_SPARE_SECONDS = 3.0

_DONTWAIT = int(zmq.DONTWAIT)  # arithmetic on the enum costs more than receiving a frame
_COPY_BELOW_BYTES = 4096


class Inlet:
    """`on_break` is called between the last message of one connection and the first of the next."""

    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        endpoint: str,
        topics: Iterable[bytes],
        keys: ClientKeys | ServerKeys | None = None,
        *,
        queue_messages: int = 1000,
        max_frame_bytes: int = -1,
        on_break: Callable[[], None] = lambda: None,
    ) -> None:
        self.endpoint = endpoint
        self._context, self._topics, self._keys = context, list(topics), keys
        self._queue_messages, self._max_frame_bytes = queue_messages, max_frame_bytes
        self._on_break = on_break
        self._heard = False
        self._next_spare = time.monotonic() + FIRST_SPARE_SECONDS
        self._sockets = [self._connect()]  # the one in use, then spares
        self._breaks = self._watch()

    @property
    def sockets(self) -> list[zmq.Socket[bytes]]:
        """All that is worth waking for."""
        return [*self._sockets, self._breaks]

    def receive(self) -> list[Buffer] | None:
        """The frames of the next message, or None if none is waiting."""
        frames = self._read(self._sockets[0]) if len(self._sockets) == 1 else self._choose_socket()
        # A connection's last messages may have come since that read, so look once more before the news.
        while not frames and self._breaks.poll(0) and not (frames := self._read(self._sockets[0])):
            self._breaks.recv_multipart()
            self._on_break()
        if frames:
            self._heard = True
        return frames

    def mend(self) -> None:
        """Call whenever `receive` has returned None, and at least twice a second in silence."""
        now = time.monotonic()
        if self._heard:
            self._heard, self._next_spare = False, now + FIRST_SPARE_SECONDS
        elif now >= self._next_spare:
            # Two spares overlap, so that one is always past its handshake.
            if len(self._sockets) == 3:
                self._sockets.pop(1).close()
            self._sockets.append(self._connect())
            self._sockets[-1].get(zmq.EVENTS)  # its descriptor signals only once it has been asked
            self._next_spare = now + LATER_SPARE_SECONDS

    async def wait(self, seconds: float) -> None:
        await wait_for_any(self.sockets, seconds)

    def close(self) -> None:
        self._unwatch()
        for socket in self._sockets:
            socket.close()

    def _watch(self) -> zmq.Socket[bytes]:
        # pyzmq would name it after a file descriptor, which a socket that is still closing may have had.
        breaks = self._sockets[0].get_monitor_socket(zmq.EVENT_DISCONNECTED, f"inproc://{uuid.uuid4()}")
        breaks.linger = 0
        return breaks

    def _unwatch(self) -> None:
        self._sockets[0].disable_monitor()  # first, or libzmq's thread may freeze
        self._breaks.close()

    def _connect(self) -> zmq.Socket[bytes]:
        socket = self._context.socket(zmq.SUB)
        socket.linger = 0
        socket.rcvhwm = self._queue_messages
        socket.maxmsgsize = self._max_frame_bytes
        if self._keys:
            self._keys.secure(socket)
        for topic in self._topics:
            socket.subscribe(topic)
        try:
            endpoints.connect(socket, self.endpoint)
        except BaseException:
            socket.close()
            raise
        return socket

    def _read(self, socket: zmq.Socket[bytes]) -> list[Buffer] | None:
        try:
            frame = socket.recv(_DONTWAIT, copy=False)
        except zmq.Again:
            return None
        frames: list[Buffer] = [frame.bytes]
        while frame.more:
            frame = socket.recv(0, copy=False)
            # A small frame would keep libzmq's whole read buffer alive.
            frames.append(frame.bytes if len(frame) < _COPY_BELOW_BYTES else memoryview(frame))  # type: ignore[arg-type]
        return frames

    def _choose_socket(self) -> list[Buffer] | None:
        heard = {socket: frames for socket in self._sockets if (frames := self._read(socket))}
        if not heard:
            return None
        # Where several speak at once, one of them may have joined too late for the first messages.
        chosen = min(heard, key=lambda socket: _index_of(heard[socket]))
        if chosen is not self._sockets[0]:
            self._unwatch()
            self._sockets.remove(chosen)
            self._sockets.insert(0, chosen)
            self._breaks = self._watch()
        while len(self._sockets) > 1:
            self._sockets.pop().close()
        return heard[chosen]


def _index_of(frames: Sequence[Buffer]) -> int:
    try:
        return whole_field(unpack_header(frames[1]), "index")
    except (DataError, IndexError):
        return 0


async def wait_for_any(sockets: Iterable[zmq.Socket[bytes]], seconds: float) -> None:
    """Sleep until one of the sockets may have a message. Each must have just been read to its end."""
    loop = asyncio.get_running_loop()
    woken = asyncio.Event()
    descriptors = [socket.fileno() for socket in sockets]
    timer = loop.call_later(seconds, woken.set)
    for descriptor in descriptors:
        loop.add_reader(descriptor, woken.set)
    try:
        await woken.wait()
    finally:
        timer.cancel()
        for descriptor in descriptors:
            loop.remove_reader(descriptor)
