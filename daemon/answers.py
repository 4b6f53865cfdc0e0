"""Publishes what one stream's receiver gave: decisions, soft values, bits for GNU Radio, and packets."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import call
from typing import Any

from pfdemod.daemon.bits_output import BitsOutput
from pfdemod.daemon.outlet import Outlet
from pfdemod.daemon.records import Origin, Record, placed
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Samples
from pfdemod.protocols.timeline import Mark, Timeline
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings

# A time stamp may count from anything. One that reaches 1990 counts from 1970: nothing has been up that long.
EARLIEST_UTC_NS = 631_152_000 * 10**9


@dataclass
class Outputs:
    """Where every stream's answers go."""

    outlet: Outlet
    bits: BitsOutput | None = None
    send_frame: Callable[[Origin, Record], None] = lambda origin, record: None


class Answers:
    """Messages are decided together, but each time stamp goes back with its own symbols.

    The `send` methods may run on another thread than the sockets', if `post` hands their calls over.
    """

    def __init__(self, stream: str, outputs: Outputs, post: Callable[..., None] = call) -> None:
        self._stream, self._outputs, self._post = stream, outputs, post
        self._soft_topic = messages.topic("soft", stream)
        self._stamps: deque[tuple[int, int | None]] = deque()  # the index where each ends, and its time_ns
        self._first_time_ns: int | None = None
        self._senders_time, self._utc = Timeline(None), Timeline(None)
        self._next_index = 0

    def expect(self, items: Sequence[Samples]) -> None:
        """These consecutive messages are decided next."""
        self._outputs.outlet.read_subscriptions()
        self._first_time_ns = items[0].time_ns
        ends = [item for item, later in pairwise(items) if item.time_ns != later.time_ns]
        if self._stamps and self._stamps[-1][0] != items[0].index:  # or a look ahead still holds those
            self._stamps.clear()
        self._stamps.extend((item.index + item.count, item.time_ns) for item in [*ends, items[-1]])

    def date(self, items: Sequence[Samples], rate: float | None) -> None:
        """Note when these were taken, for their frames. They agree in `time_ns` and `frequency`."""
        first, self._next_index = items[0], items[-1].index + items[-1].count
        if rate != self._utc.rate:
            self.forget_dates(rate)
        self._senders_time.add(Mark(first.index, first.time_ns))
        is_utc = (first.time_ns or 0) >= EARLIEST_UTC_NS
        if is_utc or first.lossless:  # a sender that can wait is not live, so the clock says nothing of it
            self._utc.add(Mark(first.index, first.time_ns if is_utc else None, first.frequency))
            return
        for item in items:
            if item.arrived_ns:
                self._utc.add_arrival(item.index, item.index + item.count, item.arrived_ns, item.frequency)

    def forget_dates(self, rate: float | None = None) -> None:
        self._senders_time, self._utc = Timeline(rate), Timeline(rate)

    def with_places(self, stats: dict[str, Any], settings: ReceiverSettings) -> dict[str, Any]:
        """The stats, with the UTC and the frequency of each signal."""
        if signals := stats.get("signals"):
            stats["signals"] = [
                placed(each, self._utc, settings.channels, self._next_index) for each in signals
            ]
        return stats

    def send_symbols(self, receiver: Receiver, reception: Reception) -> None:
        self._send_decisions(receiver, reception)
        if self._outputs.bits and len(reception.bits):
            self._post(self._outputs.bits.send, self._stream, reception.bits)

    def send_frames(self, receiver: Receiver, frames: Sequence[Frame]) -> None:
        outputs = self._outputs
        for frame in frames:
            record = Record.of(frame, self._utc, receiver.settings.channels)
            fields = record.facts()
            if (time_ns := self._senders_time.at(frame.input_index).time_ns) is not None:
                fields["time_ns"] = max(0, min(time_ns, 2**64 - 1))
            self._post(outputs.outlet.send, messages.encode_packet(self._stream, frame.data, fields))
            self._post(outputs.send_frame, {"stream": self._stream}, record)

    def close(self) -> None:
        if self._outputs.bits:
            self._outputs.bits.release(self._stream)

    def _send_decisions(self, receiver: Receiver, reception: Reception) -> None:
        stream, outlet = self._stream, self._outputs.outlet
        shared: messages.Header = {"state": receiver.state, "p_star": receiver.p_star}
        if receiver.settings.takes_signal:
            shared["input_index"] = reception.input_index
            self._stamps.clear()
            parts = [(0, len(reception.bits), self._first_time_ns)] if len(reception.bits) else []
        else:
            parts = list(self._cut_at_stamps(reception))
        frame_starts, soft = deque(reception.frame_starts.tolist()), outlet.wants(self._soft_topic)
        for start, stop, time_ns in parts:
            fields = shared.copy()
            if time_ns is not None:
                fields["time_ns"] = time_ns
            while frame_starts and frame_starts[0] < stop:
                fields.setdefault("frame_starts", []).append(frame_starts.popleft() - start)
            index = reception.index + start
            self._post(
                outlet.send, messages.encode_decisions(stream, index, reception.bits[start:stop], fields)
            )
            if soft:
                self._post(outlet.send, messages.encode_soft(stream, index, reception.llr[start:stop]))

    def _cut_at_stamps(self, reception: Reception) -> Iterator[tuple[int, int, int | None]]:
        """Where each part of the reception starts and stops, and its time stamp."""
        start, count = 0, len(reception.bits)
        while self._stamps and (stop := self._stamps[0][0] - reception.index) <= count:
            time_ns = self._stamps.popleft()[1]
            if stop >= start:
                yield start, stop, time_ns
                start = stop
        if start < count:
            yield start, count, self._stamps[0][1] if self._stamps else None
