"""The sending end of a connection, which knows who listens and when one of them falls behind."""

import asyncio
import contextlib
from collections.abc import Sequence

import zmq

from pfdemod.daemon import endpoints
from pfdemod.daemon.keys import ClientKeys, ServerKeys
from pfdemod.protocols.messages import Buffer

QUEUE_MESSAGES = 1000
MAX_SUBSCRIPTION_BYTES = 1024
PARTING_MS = 200  # for the last answers to leave
WAIT_MS = 250

# Arithmetic on the enums costs more than sending a frame.
_MORE, _DONTWAIT = int(zmq.SNDMORE), int(zmq.DONTWAIT)


class Outlet:
    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        endpoint: str,
        keys: ClientKeys | ServerKeys | None = None,
        *,
        insecure: bool = False,
        queue_messages: int = QUEUE_MESSAGES,
        verbose: bool = False,
    ) -> None:
        """With `verbose`, a subscription is read from each connection that makes it, not only the first."""
        self.overruns = 0  # times that a subscriber's queue filled, so that it began to lose messages
        self.subscriptions: set[bytes] = set()
        self._prefixes: tuple[bytes, ...] = ()
        self.socket = context.socket(zmq.XPUB)
        self.socket.linger = 0
        self.socket.sndhwm, self.socket.sndtimeo = queue_messages, WAIT_MS
        self.socket.maxmsgsize = MAX_SUBSCRIPTION_BYTES
        self.socket.tcp_keepalive, self.socket.tcp_keepalive_idle = 1, 30
        self.socket.set(zmq.XPUB_NODROP, 1)
        self.socket.set(zmq.XPUB_VERBOSE, verbose)
        if keys:
            keys.secure(self.socket)
        try:
            endpoints.bind(self.socket, endpoint, insecure=insecure)
        except BaseException:
            self.socket.close()
            raise
        self.endpoint = self.socket.get_string(zmq.LAST_ENDPOINT)  # with the port, if that was *

    def read_subscriptions(self) -> list[bytes]:
        """Returns those that were made since the last call, whether or not they still stand."""
        changed, made = False, []
        while True:
            try:
                change = self.socket.recv(_DONTWAIT)
            except zmq.Again:
                break
            changed = True
            if change.startswith(b"\1"):
                self.subscriptions.add(change[1:])
                made.append(change[1:])
            elif change.startswith(b"\0"):
                self.subscriptions.discard(change[1:])
        if changed:
            self._prefixes = tuple(self.subscriptions)
        return made

    def wants(self, topic: bytes) -> bool:
        """Whether anyone subscribed to this topic when the subscriptions were last read."""
        return topic.startswith(self._prefixes)

    def send(self, frames: Sequence[Buffer]) -> None:
        """Never waits: a subscriber whose queue is full loses the message, and the others get it."""
        try:
            self._send(frames, _DONTWAIT)
        except zmq.Again:
            self.overruns += 1
            self.socket.set(zmq.XPUB_NODROP, 0)
            self._send(frames, _DONTWAIT)
            self.socket.set(zmq.XPUB_NODROP, 1)

    def send_waiting(self, frames: Sequence[Buffer], copy: bool = True) -> bool:
        """Wait a moment for every subscriber to have room. Returns whether the message was sent."""
        try:
            self._send(frames, 0, copy)
        except zmq.Again:
            return False
        return True

    async def hang_up(self) -> None:
        """End every connection. Subscribers come back by themselves, if they are still admitted."""
        self.socket.unbind(self.endpoint)
        while True:
            await asyncio.sleep(0.02)  # libzmq frees the port in its own time
            with contextlib.suppress(zmq.ZMQError):
                self.socket.bind(self.endpoint)
                return

    def close(self, linger_ms: int = 0) -> None:
        self.socket.close(linger_ms)

    def _send(self, frames: Sequence[Buffer], flags: int, copy: bool = True) -> None:
        send = self.socket.send
        for frame in frames[:-1]:
            send(frame, flags | _MORE, copy)
        send(frames[-1], flags, copy)
