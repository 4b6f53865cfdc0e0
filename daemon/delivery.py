"""The sender's half of lossless delivery: go-back-N, with the receipts of protocols/receipts.py."""

import logging
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import zmq

from pfdemod.core.errors import DataError
from pfdemod.daemon.outlet import Outlet
from pfdemod.protocols.messages import Buffer, Header, encode, pack_header, parse_topic, unpack_header
from pfdemod.protocols.receipts import END, MAX_UNANSWERED, OFFER, Receipt, read_receipt

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60.0  # many times what a daemon takes to restart
MAX_UNANSWERED_BYTES = 16 << 20
LISTEN_SECONDS = 0.005  # to look for receipts costs as much as to send a small message
_WAKE_MS = 250


class UnansweredError(DataError):
    """A lossless sender could not get everything answered."""


class _Kept(NamedTuple):
    header: Header
    payload: list[bytes]
    amount: int  # samples or frames
    size: int


class Delivery:
    """Keeps each message until a daemon has answered it, and repeats it whenever a daemon connects."""

    def __init__(self, outlet: Outlet, patience: float) -> None:
        self._outlet, self._patience = outlet, patience
        self._sender = secrets.randbits(62)
        self._offers: tuple[bytes, ...] = ()  # all that were ever made: a daemon that left is waited for
        self._standing_offers: tuple[bytes, ...] = ()
        self._serials: Counter[bytes] = Counter()
        self._kept: defaultdict[bytes, dict[int, _Kept]] = defaultdict(dict)
        self._kept_messages = self._kept_bytes = 0
        self._given = self._answered = 0
        self._unit, self._cause = "", ""
        self._heard = self._listened = time.monotonic()
        self._repeat_due = False

    def listen(self) -> None:
        for subscription in self._outlet.read_subscriptions():
            if subscription.startswith(OFFER):
                self._offers = tuple({*self._offers, subscription})
                self._repeat_due = True
            elif (receipt := read_receipt(subscription)) and receipt.sender == self._sender:
                self._take(receipt)
        standing = tuple(self._outlet.subscriptions.intersection(self._offers))
        if self._standing_offers and not standing:
            log.warning("The daemon has gone. It has %g s to come back.", self._patience)
        self._standing_offers, self._listened = standing, time.monotonic()

    def covers(self, topic: bytes) -> bool:
        """A subscriber that is no daemon gives no receipts."""
        return (OFFER + topic).startswith(self._offers)

    def send(self, frames: Sequence[Buffer], amount: int) -> None:
        topic, payload = bytes(frames[0]), [bytes(frame) for frame in frames[2:]]
        message = _Kept(unpack_header(frames[1]), payload, amount, sum(map(len, payload)))
        self._unit = parse_topic(topic)[0]
        self._given += amount
        if time.monotonic() - self._listened > LISTEN_SECONDS:
            self.listen()
        self._wait_until(lambda: self._has_room() and self._has_daemon(topic))
        self._serials[topic] += 1
        kept, serial = self._kept[topic], self._serials[topic]
        after = next(reversed(kept), 0)
        kept[serial] = message
        self._kept_messages += 1
        self._kept_bytes += message.size
        self._transmit(topic, serial, after, message)

    def finish(self) -> None:
        self._wait_until(lambda: not self._kept_messages)
        for topic in self._serials:
            self._send_waiting(encode(END, parse_topic(topic)[1], {}))
        if self._cause:
            raise UnansweredError(f"{self._shortfall()}. The daemon's reason: {self._cause}")

    def give_up(self) -> None:
        """The sender was interrupted."""
        self.listen()
        if self._answered < self._given:
            log.warning("Stopped early: %s", self._shortfall())

    def _shortfall(self) -> str:
        return f"{self._given - self._answered:,} of {self._given:,} {self._unit} were not answered"

    def _has_room(self) -> bool:
        return self._kept_messages < MAX_UNANSWERED and self._kept_bytes < MAX_UNANSWERED_BYTES

    def _has_daemon(self, topic: bytes) -> bool:
        return (OFFER + topic).startswith(self._standing_offers)

    def _take(self, receipt: Receipt) -> None:
        self._heard = time.monotonic()
        self._repeat_due |= receipt.again
        kept = self._kept.get(receipt.topic, {})
        for serial in range(receipt.start, receipt.stop):
            if message := kept.pop(serial, None):
                self._kept_messages -= 1
                self._kept_bytes -= message.size
                if receipt.cause is None:
                    self._answered += message.amount
                elif not self._cause:
                    self._cause = receipt.cause
                    log.warning("The daemon rejected a message: %s", receipt.cause)

    def _wait_until(self, done: Callable[[], bool]) -> None:
        began = time.monotonic()
        while self._repeat_due or not done():
            if self._repeat_due:
                self._repeat()
            else:
                self._outlet.socket.poll(_WAKE_MS)
            self._listen_or_time_out(began)

    def _repeat(self) -> None:
        self._repeat_due = False
        for topic, kept in self._kept.items():
            after = 0
            for serial, message in list(kept.items()):
                self._transmit(topic, serial, after, message)
                after = serial

    def _transmit(self, topic: bytes, serial: int, after: int, message: _Kept) -> None:
        message.header.update(lossless=True, sender=self._sender, serial=serial, after=after)
        frames = [topic, pack_header(message.header), *message.payload]
        self._send_waiting(frames, copy=message.size < zmq.COPY_THRESHOLD)

    def _send_waiting(self, frames: Sequence[Buffer], copy: bool = True) -> None:
        began = time.monotonic()
        while not self._outlet.send_waiting(frames, copy):
            self._listen_or_time_out(began)

    def _listen_or_time_out(self, since: float) -> None:
        self.listen()
        if time.monotonic() - max(since, self._heard) > self._patience:
            raise UnansweredError(f"{self._shortfall()}: no daemon has replied for {self._patience:g} s")
