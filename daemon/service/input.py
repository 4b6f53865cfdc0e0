"""One input: reads its socket, decodes each message, and queues it on its stream."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic

import zmq

from pfdemod.core.errors import DataError
from pfdemod.daemon.inlet import Inlet
from pfdemod.daemon.service.ledger import Ledger
from pfdemod.daemon.service.logs import events, rejections
from pfdemod.daemon.service.settings import MIB, InputSettings, Limits, ServiceSettings
from pfdemod.daemon.service.stream import Backlog, Item, Stream
from pfdemod.daemon.service.table import StreamTable
from pfdemod.protocols import receipts
from pfdemod.protocols.formats import Format, NativeFormat
from pfdemod.protocols.messages import Buffer, topic
from pfdemod.protocols.receipts import Receipt, Ticket

# Awaiting costs more than a small message does, and never awaiting would starve timers and signals.
BATCH_MESSAGES = 256
MESSAGE_OVERHEAD_BYTES = 400  # what Python adds to a queued message
# A message over the limit costs only itself. One frame this far over makes libzmq hang up, unread.
HANG_UP_FACTOR = 4
# libzmq's own queue counts messages, however large, so it is kept short. (Changing it live can jam it.)
SOCKET_QUEUE_MESSAGES = 64
MEND_SECONDS = 0.5
HINT_SECONDS = 5.0
_END = f"{receipts.END}/".encode()


class AnyInput(ABC):
    """What a service needs of an input."""

    def __init__(self, settings: InputSettings, limits: Limits) -> None:
        self.settings = settings
        self.backlog = Backlog(limits.max_queue_mib * MIB)

    @abstractmethod
    async def run(self) -> None:
        """Until cancelled."""

    def can_become(self, settings: InputSettings) -> bool:
        """Whether its connection will do for these settings."""
        return replace(self.settings, prefixes=settings.prefixes) == settings

    @abstractmethod
    def become(self, settings: InputSettings, limits: Limits) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Input(AnyInput, Generic[Item]):
    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        settings: InputSettings,
        service: ServiceSettings,
        message_format: Format[Item],
        streams: StreamTable[Item],
        on_reject: Callable[[], None],
    ) -> None:
        super().__init__(settings, service.limits)
        self._format, self._streams, self._on_reject = message_format, streams, on_reject
        self._max_bytes = service.limits.max_message_mib * MIB
        self._keys = None if settings.plain else service.keys
        self._inlet = Inlet(
            context,
            settings.endpoint,
            self._subscriptions(),
            self._keys,
            queue_messages=SOCKET_QUEUE_MESSAGES,
            max_frame_bytes=HANG_UP_FACTOR * self._max_bytes,
            on_break=self._connection_broke,
        )

    async def run(self) -> None:
        await self._wait_for_first_message()
        while True:
            for _ in range(BATCH_MESSAGES):
                frames = self._inlet.receive()
                if frames is None:
                    await self._rest()
                    break
                if not self._take(frames):
                    await self.backlog.wait_for_room()
            else:
                await asyncio.sleep(0)

    def become(self, settings: InputSettings, limits: Limits) -> None:
        self.settings = settings
        self._inlet.subscribe_to(self._subscriptions())
        self._max_bytes = limits.max_message_mib * MIB
        self._inlet.max_frame_bytes = HANG_UP_FACTOR * self._max_bytes
        self.backlog.resize(limits.max_queue_mib * MIB)

    def check_key_again(self) -> None:
        """Keys are checked when a connection is made. Call while `run` is not running."""
        if self._keys:
            self._inlet.reconnect()

    def close(self) -> None:
        self._inlet.close()
        self._release_streams()

    def _subscriptions(self) -> list[bytes]:
        topics = self._format.subscriptions(self.settings.prefixes)
        if not isinstance(self._format, NativeFormat):
            return topics
        ends = [_END + prefix.encode() for prefix in self.settings.prefixes or [""]]
        return topics + ends + [receipts.OFFER + each for each in topics]

    async def _wait_for_first_message(self) -> None:
        """Another format's messages match no subscription, so a wrong setting looks just like silence."""
        hint = asyncio.get_running_loop().call_later(
            HINT_SECONDS,
            events.info,
            "input %s: nothing yet. If its sender is running, check input-format, prefix and keys.",
            self.settings.endpoint,
        )
        try:
            while (frames := self._inlet.receive()) is None:
                await self._rest()
        finally:
            hint.cancel()
        self._take(frames)

    async def _rest(self) -> None:
        self._inlet.mend()
        await self._inlet.wait(MEND_SECONDS)

    def _take(self, frames: Sequence[Buffer]) -> bool:
        """Returns whether to read on."""
        if frames[0][: len(_END)] == _END and isinstance(self._format, NativeFormat):
            self._end(bytes(frames[0]))
            return True
        stream = None
        try:
            stream = self._streams.get(self._format.stream_of(frames))
            size = sum(map(len, frames))
            if size > self._max_bytes:
                raise DataError(f"it has {size:,} bytes, and max-message-mib is {self._max_bytes // MIB}")
            item = self._format.decode(stream.name, frames)
            if item is None:
                return True
            if not self._may_have(stream):
                raise DataError(f"it came from {self.settings.endpoint}, but another input has this stream")
        except DataError as error:
            ticket = receipts.read_ticket(frames)
            if not (ticket and stream and self._may_have(stream)) or self._admit(stream, frames, ticket):
                self._reject(stream, frames, ticket, error)
            return True
        ticket = receipts.read_ticket(frames) if item.lossless else None
        if ticket and not self._admit(stream, frames, ticket):
            return True
        try:
            return self._queue(stream, item, size + MESSAGE_OVERHEAD_BYTES, ticket)
        except DataError as error:
            self._reject(stream, frames, ticket, error)
            return True

    def _end(self, end: bytes) -> None:
        for stream in self._streams:
            if end == topic(receipts.END, stream.name) and self._may_have(stream):
                stream.end()

    def _may_have(self, stream: Stream[Item]) -> bool:
        return stream.owner in (self, None) or (stream.stalled and not stream.is_reserved)

    def _admit(self, stream: Stream[Item], frames: Sequence[Buffer], ticket: Ticket) -> bool:
        if stream.ledger is None or stream.ledger.sender != ticket.sender:
            stream.ledger = Ledger(ticket.sender, bytes(frames[0]), self._tell)
        stream.ledger.tell = self._tell
        return stream.ledger.admit(ticket)

    def _tell(self, receipt: Receipt) -> None:
        self._inlet.tell(receipts.encode_receipt(receipt))

    def _reject(
        self, stream: Stream[Item] | None, frames: Sequence[Buffer], ticket: Ticket | None, error: DataError
    ) -> None:
        self._on_reject()
        if stream is None:
            rejections.warning("input %s: rejected a message: %s", self.settings.endpoint, error)
        else:
            stream.reject(error)
        if ticket:
            ledger = stream.ledger if stream else None
            if ledger is None or ledger.sender != ticket.sender:
                ledger = Ledger(ticket.sender, bytes(frames[0]), self._tell)
            ledger.settle([ticket.serial], str(error))

    def _queue(self, stream: Stream[Item], item: Item, size: int, ticket: Ticket | None) -> bool:
        greedy = self.backlog.bytes > self.backlog.limit and self._has_more_than_its_share(stream)
        # To stop reading leaves the choice to the sender, but would hold up the streams that do keep up.
        if greedy and not item.lossless and self._some_stream_keeps_up():
            stream.drop(item)
            return True
        stream.accept(item, size, self.backlog, ticket)
        stream.owner = self
        return not greedy and self.backlog.bytes <= 2 * self.backlog.limit

    def _own_streams(self) -> list[Stream[Item]]:
        return [stream for stream in self._streams if stream.owner is self]

    def _has_more_than_its_share(self, stream: Stream[Item]) -> bool:
        return stream.queued_bytes * len(self._streams) > self.backlog.limit

    def _some_stream_keeps_up(self) -> bool:
        return any(not stream.queued_bytes and not stream.stalled for stream in self._own_streams())

    def _connection_broke(self) -> None:
        events.warning(
            "input %s: the connection ended (the sender left%s, or sent over %d MiB at once); reconnecting",
            self.settings.endpoint,
            ", has keys that do not fit" if self._keys else "",
            HANG_UP_FACTOR * self._max_bytes // MIB,
        )
        self._format.reset()
        self._release_streams()

    def _release_streams(self) -> None:
        for stream in self._own_streams():
            stream.sender_gone()
            stream.owner = None
