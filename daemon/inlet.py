"""The receiving end of a connection, which mends itself.

libzmq never reconnects a SUB socket that was refused, and cannot see a relay that has stopped forwarding.
Its heartbeats would, but they abort the process when the queue is full (libzmq issue 3937). Both faults
look like a sender with nothing to say, and reconnecting to that one could lose its next message. So in
silence a spare connection is opened beside the old one, and whichever speaks first is kept.
"""

import asyncio
import time
from collections.abc import Iterable, Sequence

import zmq

from pfdemod.core.errors import DataError
from pfdemod.daemon import endpoints
from pfdemod.daemon.keys import ClientKeys, ServerKeys
from pfdemod.protocols.messages import Buffer, unpack_header, whole_field

FIRST_SPARE_SECONDS = 1.5
LATER_SPARE_SECONDS = 3.0
# libzmq's own queue counts messages, so it is shortened once they turn out to be large.
QUEUE_MESSAGES = 1000
QUEUE_BYTES = 16 << 20

_DONTWAIT = int(zmq.DONTWAIT)  # arithmetic on the enum costs more than receiving a frame
_COPY_BELOW_BYTES = 4096


class Inlet:
    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        endpoint: str,
        topics: Iterable[bytes],
        keys: ClientKeys | ServerKeys | None = None,
        max_frame_bytes: int = -1,
    ) -> None:
        self.endpoint = endpoint
        self._context, self._topics, self._keys = context, list(topics), keys
        self._max_frame_bytes = max_frame_bytes
        self._largest_frame = QUEUE_BYTES // QUEUE_MESSAGES
        self._heard = False
        self._next_spare = time.monotonic() + FIRST_SPARE_SECONDS
        self.sockets = [self._connect()]

    def receive(self) -> list[Buffer] | None:
        """The frames of the next message, or None if none is waiting."""
        frames = self._read(self.sockets[0]) if len(self.sockets) == 1 else self._choose_socket()
        if frames:
            self._heard = True
        return frames

    def mend(self) -> None:
        """Call a few times a second, after `receive` has returned None."""
        now = time.monotonic()
        if self._heard:
            self._heard, self._next_spare = False, now + FIRST_SPARE_SECONDS
        elif now >= self._next_spare:
            # Two spares overlap, so that one is always past its handshake.
            if len(self.sockets) == 3:
                self.sockets.pop(1).close()
            self.sockets.append(self._connect())
            self._next_spare = now + LATER_SPARE_SECONDS

    def close(self) -> None:
        for socket in self.sockets:
            socket.close()

    def _connect(self) -> zmq.Socket[bytes]:
        socket = self._context.socket(zmq.SUB)
        socket.linger = 0
        socket.rcvhwm = self._queue_length()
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

    def _queue_length(self) -> int:
        return max(2, QUEUE_BYTES // self._largest_frame)

    def _read(self, socket: zmq.Socket[bytes]) -> list[Buffer] | None:
        try:
            frame = socket.recv(_DONTWAIT, copy=False)
        except zmq.Again:
            return None
        frames: list[Buffer] = [frame.bytes]
        while frame.more:
            frame = socket.recv(0, copy=False)
            size = len(frame)
            # A small frame would keep libzmq's whole read buffer alive.
            frames.append(frame.bytes if size < _COPY_BELOW_BYTES else memoryview(frame))  # type: ignore[arg-type]
            if size > self._largest_frame:
                self._largest_frame = size
                socket.rcvhwm = self._queue_length()
        return frames

    def _choose_socket(self) -> list[Buffer] | None:
        heard = {socket: frames for socket in self.sockets if (frames := self._read(socket))}
        if not heard:
            return None
        # Where several speak at once, one of them may have joined too late for the first messages.
        chosen = min(heard, key=lambda socket: _index_of(heard[socket]))
        self.sockets.remove(chosen)
        self.close()
        self.sockets = [chosen]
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
