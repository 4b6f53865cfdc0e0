"""Publishes what one stream's receiver gave: decisions, soft values, bits for GNU Radio, and packets."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pfdemod.daemon.bits_output import BitsOutput
from pfdemod.daemon.outlet import Outlet
from pfdemod.protocols import messages
from pfdemod.protocols.messages import Samples
from pfdemod.receiver.output import Frame, Reception
from pfdemod.receiver.receiver import Receiver


@dataclass
class Outputs:
    """Where every stream's answers go."""

    outlet: Outlet
    bits: BitsOutput | None = None
    send_frame: Callable[[bytes], None] | None = None


class Answers:
    """Messages are decided together, but each time stamp goes back with its own symbols."""

    def __init__(self, stream: str, outputs: Outputs) -> None:
        self._stream, self._outputs = stream, outputs
        self._soft_topic = messages.topic("soft", stream)
        self._stamps: deque[tuple[int, int | None]] = deque()  # the index where each ends, and its time_ns
        self._first_index = 0
        self._first_time_ns: int | None = None

    def expect(self, items: Sequence[Samples]) -> None:
        """These consecutive messages are decided next."""
        self._outputs.outlet.read_subscriptions()
        self._first_index, self._first_time_ns = items[0].index, items[0].time_ns
        ends = [item for item, later in pairwise(items) if item.time_ns != later.time_ns]
        if self._stamps and self._stamps[-1][0] != self._first_index:  # or a look ahead still holds those
            self._stamps.clear()
        self._stamps.extend((item.index + item.count, item.time_ns) for item in [*ends, items[-1]])

    def send_symbols(self, receiver: Receiver, reception: Reception) -> None:
        self._send_decisions(receiver, reception)
        if self._outputs.bits and len(reception.bits):
            self._outputs.bits.send(self._stream, reception.bits)

    def send_frames(self, receiver: Receiver, frames: Sequence[Frame]) -> None:
        outputs = self._outputs
        for frame in frames:
            time_ns = self._time_of(frame.input_index, receiver.settings.sample_rate)
            fields = frame.facts() | {"time_ns": time_ns}
            outputs.outlet.send(messages.encode_packet(self._stream, frame.data, fields))
            if outputs.send_frame:
                outputs.send_frame(frame.data)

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
            outlet.send(messages.encode_decisions(stream, index, reception.bits[start:stop], fields))
            if soft:
                outlet.send(messages.encode_soft(stream, index, reception.llr[start:stop]))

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

    def _time_of(self, input_index: int, sample_rate: float | None) -> int | None:
        """When a sample was taken, counted from the time stamp of the messages in hand."""
        if self._first_time_ns is None:
            return None
        seconds = (input_index - self._first_index) / sample_rate if sample_rate else 0
        return max(0, min(self._first_time_ns + round(1e9 * seconds), 2**64 - 1))
