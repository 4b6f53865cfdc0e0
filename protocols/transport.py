"""Packets that a satellite sends as a KISS stream, cut into frames without regard to where they end."""

from collections import defaultdict
from dataclasses import dataclass

from pfdemod.protocols import kiss


@dataclass(frozen=True)
class Transport:
    header: int = 0  # bytes of each frame before the stream goes on
    has_command: bool = False  # whether each packet opens with KISS's command byte
    virtual_channels: tuple[int, ...] | None = None  # with a stream each, if the header is CCSDS's TM


class Unpacker:
    """A packet has no check of its own, so one that a lost frame may have cut is dropped."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._streams: dict[int, kiss.Stream] = defaultdict(kiss.Stream)
        self._counts: dict[int, int] = {}  # of each virtual channel's last frame

    def push(self, frame: bytes, follows_on: bool) -> list[bytes] | None:
        """The packets that end in this frame; None if it is no part of the stream."""
        transport, channel = self._transport, 0
        if len(frame) <= transport.header:
            return None
        if transport.virtual_channels is not None:
            channel, count = frame[1] >> 1 & 7, frame[3]
            if channel not in transport.virtual_channels:
                return None
            follows_on, self._counts[channel] = self._counts.get(channel) == (count - 1) % 256, count
        if not follows_on:
            self._streams.pop(channel, None)
        packets = self._streams[channel].push(frame[transport.header :])
        if transport.has_command:
            return [packet[1:] for packet in packets if len(packet) > 1 and kiss.is_data(packet[0])]
        return packets
