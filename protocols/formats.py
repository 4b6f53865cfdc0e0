"""How an input's messages are told apart and decoded."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from pfdemod.protocols.messages import Buffer, parse_topic

Decoded_co = TypeVar("Decoded_co", covariant=True)


class Format(Protocol[Decoded_co]):
    """Its methods raise DataError for a malformed message."""

    def subscriptions(self, prefixes: Sequence[str]) -> list[bytes]:
        """What to subscribe to, for the streams whose names start so; for all if none is given."""

    def stream_of(self, frames: Sequence[Buffer]) -> str: ...

    def decode(self, stream: str, frames: Sequence[Buffer]) -> Decoded_co | None:
        """None if the message gives nothing to work on yet."""

    def reset(self) -> None:
        """The connection ended, so the next message does not follow on from the last."""


class NativeFormat(Generic[Decoded_co]):
    """pfdemod's own messages, of one kind. Each stands alone."""

    def __init__(self, kind: str, decode: Callable[[Sequence[Buffer]], Decoded_co]) -> None:
        self._kind, self._decode = kind, decode

    def subscriptions(self, prefixes: Sequence[str]) -> list[bytes]:
        return [f"{self._kind}/{prefix}".encode() for prefix in prefixes or [""]]

    def stream_of(self, frames: Sequence[Buffer]) -> str:
        return parse_topic(bytes(frames[0]))[1]

    def decode(self, stream: str, frames: Sequence[Buffer]) -> Decoded_co:
        return self._decode(frames)

    def reset(self) -> None:
        pass
