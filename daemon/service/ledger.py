"""The daemon's half of lossless delivery: each message is taken once and in order, and gets a receipt."""

from collections.abc import Callable, Sequence
from itertools import groupby

from pfdemod.protocols.receipts import MAX_UNANSWERED, Receipt, Ticket


class Ledger:
    """One sender's messages on one stream. It outlives their connection: `tell` is that of the latest."""

    def __init__(self, sender: int, topic: bytes, tell: Callable[[Receipt], None]) -> None:
        self.sender, self.tell = sender, tell
        self._blank = Receipt(sender, topic)
        self._last = 0
        self._asked_after: int | None = None
        self._in_hand: set[int] = set()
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
        for _, consecutive in groupby(enumerate(serials), lambda pair: pair[1] - pair[0]):
            span = [serial for _, serial in consecutive]
            self.tell(self._blank._replace(start=span[0], stop=span[-1] + 1, cause=cause))

    def reassure(self) -> None:
        """Slow work must not look like a dead daemon."""
        if self._in_hand:
            self.tell(self._blank)
