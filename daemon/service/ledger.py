"""The daemon's half of lossless delivery: each message is taken once and in order, and gets a receipt."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import groupby

from pfdemod.protocols.receipts import MAX_UNANSWERED, Receipt, Ticket

GATHER_SECONDS = 0.004  # a receipt costs more than a small message does, so one stands for many


class Ledger:
    """One sender's messages on one stream. It outlives their connection: `tell` is that of the latest."""

    def __init__(self, sender: int, topic: bytes, tell: Callable[[Receipt], None]) -> None:
        self.sender, self.tell = sender, tell
        self._blank = Receipt(sender, topic)
        self._last = 0
        self._asked_after: int | None = None
        self._in_hand: set[int] = set()
        self._answered: list[int] = []  # and not told yet
        self._causes: dict[int, str] = {}  # of the latest rejections

    def admit(self, ticket: Ticket) -> bool:
        """Whether this message is the next one."""
        if ticket.serial <= self._last:
            if ticket.serial not in self._in_hand:  # so its receipt was lost
                self.settle([ticket.serial], self._causes.get(ticket.serial))
            return False
        if ticket.after > self._last:
            if self._asked_after != self._last:
                self._asked_after = self._last
                self.tell(self._blank._replace(again=True))
            return False
        self._last = ticket.serial
        self._in_hand.add(ticket.serial)
        return True

    def settle(self, serials: Sequence[int], cause: str | None = None) -> None:
        """These messages are answered, or were rejected for this cause."""
        self._in_hand.difference_update(serials)
        if cause is not None:
            self._causes |= dict.fromkeys(serials, cause)
            while len(self._causes) > MAX_UNANSWERED:
                del self._causes[next(iter(self._causes))]
            self._tell_of(serials, cause)
            return
        if serials and not self._answered:
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._tell_of_answered)
        self._answered += serials

    def reassure(self) -> None:
        """Slow work must not look like a dead daemon."""
        if self._in_hand:
            self.tell(self._blank)

    def _tell_of_answered(self) -> None:
        answered, self._answered = self._answered, []
        self._tell_of(answered, None)

    def _tell_of(self, serials: Sequence[int], cause: str | None) -> None:
        for _, consecutive in groupby(enumerate(serials), lambda pair: pair[1] - pair[0]):
            span = [serial for _, serial in consecutive]
            self.tell(self._blank._replace(start=span[0], stop=span[-1] + 1, cause=cause))
