"""The receiving end of a connection, which mends itself.

libzmq never reconnects a SUB socket that was refused, and cannot see a relay that has stopped forwarding.
Its heartbeats would, but they abort the process when the queue is full (libzmq issue 3937). Both faults
look like a sender with nothing to say, and reconnecting to that one could lose its next message. So in
silence a spare connection is opened beside the old one, and whichever speaks first is kept.
"""

import asyncio
import math
import time
import uuid
from collections.abc import Callable, Iterable, Sequence

import zmq
from zmq.utils.monitor import recv_monitor_message

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon import endpoints
from pfdemod.daemon.keys import ClientKeys, ServerKeys
from pfdemod.protocols.messages import Buffer, unpack_header, whole_field

FIRST_SPARE_SECONDS = 1.5
LATER_SPARE_SECONDS = 3.0
REDIAL_SECONDS = 0.2

_DONTWAIT = int(zmq.DONTWAIT)  # arithmetic on the enum costs more than receiving a frame
_COPY_BELOW_BYTES = 4096
_NEVER_MS = 2**30  # -1 would also discard the messages that wait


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
        self.max_frame_bytes = max_frame_bytes  # a change holds for later connections
        self._context, self._topics, self._keys = context, set(topics), keys
        self._queue_messages = queue_messages
        self._on_break = on_break
        self._woken = asyncio.Event()
        # libzmq aborts if a CURVE server's socket is closed while it shakes hands for a second time.
        # So each such socket connects only once, and is then replaced.
        self._redials = isinstance(keys, ServerKeys)
        self._heard = False
        self._next_spare = time.monotonic() + FIRST_SPARE_SECONDS
        self._next_redial = math.inf
        self._spares: list[zmq.Socket[bytes]] = []
        self._dial()

    @property
    def sockets(self) -> list[zmq.Socket[bytes]]:
        """All that is worth waking for."""
        return [self._socket, *self._spares, self._monitor]

    def receive(self) -> list[Buffer] | None:
        """The frames of the next message, or None if none is waiting."""
        frames = self._choose_socket() if self._spares else _read(self._socket)
        # A connection's last messages may have come since that read, so look once more before the news.
        while not frames and self._monitor.poll(0) and not (frames := _read(self._socket)):
            if recv_monitor_message(self._monitor)["event"] == zmq.EVENT_DISCONNECTED:
                self._on_break()
            if self._redials:
                self._next_redial = time.monotonic() + REDIAL_SECONDS
        if frames:
            self._heard = True
        return frames

    def mend(self) -> None:
        """Call whenever `receive` has returned None, and at least twice a second in silence."""
        now = time.monotonic()
        if now >= self._next_redial:
            self._hang_up()
            self._dial()
        if self._heard:
            self._heard, self._next_spare = False, now + FIRST_SPARE_SECONDS
        elif now >= self._next_spare:
            # Two spares overlap, so that one is always past its handshake.
            if len(self._spares) == 2:
                self._spares.pop(0).close()
            self._spares.append(self._new_socket())
            self._connect(self._spares[-1])
            self._next_spare = now + LATER_SPARE_SECONDS

    async def wait(self, seconds: float) -> None:
        await wait_for_any(self.sockets, min(seconds, self._next_redial - time.monotonic()), self._woken)

    def subscribe_to(self, topics: Iterable[bytes]) -> None:
        """In place of the old ones. A stream that is in both loses nothing."""
        old, self._topics = self._topics, set(topics)
        for socket in self._socket, *self._spares:
            for topic in sorted(self._topics - old):
                socket.subscribe(topic)
            for topic in old - self._topics:
                socket.unsubscribe(topic)
        self._woken.set()

    def tell(self, note: bytes) -> None:
        """Send the publisher a note, as a subscription that is withdrawn at once."""
        if not self._socket.closed:
            self._socket.subscribe(note)
            self._socket.unsubscribe(note)
            self._woken.set()  # any use of a socket may swallow its descriptor's signal

    def reconnect(self) -> None:
        """Shake hands again. This is no break: the next message may follow on. Not to be called in `wait`."""
        self._close_spares()
        self._hang_up()
        self._dial()

    def close(self) -> None:
        self._hang_up()
        self._close_spares()

    def _dial(self) -> None:
        self._use(self._new_socket())
        try:
            self._connect(self._socket)
        except SettingsError:
            self._hang_up()
            raise

    def _new_socket(self) -> zmq.Socket[bytes]:
        socket = self._context.socket(zmq.SUB)
        socket.linger = 0
        socket.rcvhwm = self._queue_messages
        socket.maxmsgsize = self.max_frame_bytes
        if self._keys:
            self._keys.secure(socket)
        if self._redials:
            socket.reconnect_ivl = _NEVER_MS
        for topic in self._topics:
            socket.subscribe(topic)
        return socket

    def _connect(self, socket: zmq.Socket[bytes]) -> None:
        endpoints.connect(socket, self.endpoint)
        socket.get(zmq.EVENTS)  # its descriptor signals only once it has been asked

    def _use(self, socket: zmq.Socket[bytes]) -> None:
        events = zmq.EVENT_DISCONNECTED | (zmq.EVENT_CONNECT_RETRIED if self._redials else 0)
        self._socket, self._next_redial = socket, math.inf
        # pyzmq would name it after a file descriptor, which a socket that is still closing may have had.
        self._monitor = socket.get_monitor_socket(events, f"inproc://{uuid.uuid4()}")
        self._monitor.linger = 0
        self._monitor.get(zmq.EVENTS)

    def _hang_up(self) -> None:
        self._socket.disable_monitor()  # first, or libzmq's thread may freeze
        self._monitor.close()
        self._socket.close()

    def _close_spares(self) -> None:
        while self._spares:
            self._spares.pop().close()

    def _choose_socket(self) -> list[Buffer] | None:
        heard = {socket: frames for socket in (self._socket, *self._spares) if (frames := _read(socket))}
        if not heard:
            return None
        # Where several speak at once, one of them may have joined too late for the first messages.
        chosen = min(heard, key=lambda socket: _index_of(heard[socket]))
        if chosen is not self._socket:
            self._spares.remove(chosen)
            self._hang_up()
            self._use(chosen)
        self._close_spares()
        return heard[chosen]


def _read(socket: zmq.Socket[bytes]) -> list[Buffer] | None:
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


def _index_of(frames: Sequence[Buffer]) -> int:
    try:
        return whole_field(unpack_header(frames[1]), "index")
    except (DataError, IndexError):
        return 0


async def wait_for_any(
    sockets: Iterable[zmq.Socket[bytes]], seconds: float, woken: asyncio.Event | None = None
) -> None:
    """Sleep until one of the sockets may have a message. Each must have just been read to its end."""
    loop = asyncio.get_running_loop()
    woken = woken or asyncio.Event()
    woken.clear()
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
