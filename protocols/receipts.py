"""How a daemon tells a lossless sender what it has answered, and learns of its end.

See docs/reference/messages.md.

Subscriptions are all that flows from SUB to PUB, so they carry the daemon's side. None matches a topic,
and `~` sorts last, so a sender still sees the real subscriptions first.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pfdemod.core.errors import DataError
from pfdemod.protocols.messages import Buffer, pack_header, unpack_header, whole_field

OFFER = b"~receipts/"  # and a subscription: its messages will get receipts
RECEIPT = b"~receipt/"  # and a header
END = "~end"  # the kind of the sender's last message on a stream, which tells its end from a failure

MAX_UNANSWERED = 1024  # messages that a sender may have in flight
MAX_TEXT_BYTES = 400  # of a topic, and of a cause: a subscription has at most 1,024


class Ticket(NamedTuple):
    """In a message's header, asks for a receipt."""

    sender: int
    serial: int  # counts one topic's messages, from 1
    after: int  # the last message before it that is still unanswered; 0 for none


class Receipt(NamedTuple):
    """For the serials from `start` up to `stop`. With none, it shows that the daemon is still at work."""

    sender: int
    topic: bytes
    start: int = 0
    stop: int = 0
    cause: str | None = None  # they were rejected
    again: bool = False  # a message is missing: send all that is unanswered once more


def read_ticket(frames: Sequence[Buffer]) -> Ticket | None:
    try:
        header = unpack_header(frames[1])
        if "serial" not in header:
            return None
        return Ticket(
            whole_field(header, "sender"), whole_field(header, "serial"), whole_field(header, "after")
        )
    except (DataError, IndexError):
        return None


def encode_receipt(receipt: Receipt) -> bytes:
    cause = receipt.cause and receipt.cause.encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    return RECEIPT + pack_header(
        receipt._asdict() | {"topic": receipt.topic[:MAX_TEXT_BYTES], "cause": cause}
    )


def read_receipt(subscription: bytes) -> Receipt | None:
    if not subscription.startswith(RECEIPT):
        return None
    try:
        header = unpack_header(subscription.removeprefix(RECEIPT))
        sender, start, stop = (whole_field(header, key) for key in ("sender", "start", "stop"))
    except DataError:
        return None
    topic, cause = header.get("topic"), header.get("cause")
    if type(topic) is not bytes or not isinstance(cause, str | None) or stop - start > MAX_UNANSWERED:
        return None
    return Receipt(sender, topic, start, stop, cause, header.get("again") is True)
