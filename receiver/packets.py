"""A satellite's packets, in place of the frames that carry them."""

from dataclasses import replace

from pfdemod.protocols.satyaml import Transmitter
from pfdemod.protocols.transport import Unpacker
from pfdemod.receiver.output import Frame
from pfdemod.receiver.settings import ReceiverSettings

NO_ROOM = 0.9  # of a frame's length: a pause in which none can have been lost


class Packets:
    """Takes each frame once, in order. A packet has the time and the facts of the frame in which it ends."""

    def __init__(self, settings: ReceiverSettings) -> None:
        self._transmitters = settings.transmitters
        self._unpackers = {each: list(map(Unpacker, each.transports)) for each in self._transmitters}
        self._stops: dict[Transmitter, int] = {}  # of the last frame of each

    def of(self, frames: list[Frame]) -> list[Frame]:
        return [packet for frame in frames for packet in self._in(frame)]

    def _in(self, frame: Frame) -> list[Frame]:
        sender = self._sender_of(frame)
        if not sender or not sender.transports:
            return [frame]
        last, self._stops[sender] = self._stops.get(sender), frame.input_stop
        room = NO_ROOM * (frame.input_stop - frame.input_index)
        follows_on = last is not None and abs(frame.input_index - last) < room
        carried = [each.push(frame.data, follows_on) for each in self._unpackers[sender]]
        packets = [replace(frame, data=data, alternatives=()) for each in carried for data in each or ()]
        is_data = sender.frames_are_data or all(each is None for each in carried)
        return [frame] * is_data + packets

    def _sender_of(self, frame: Frame) -> Transmitter | None:
        alike = (
            each
            for each in self._transmitters
            if (each.framing.name, each.modulation.removeprefix("d")) == (frame.framing, frame.modulation)
        )
        return min(alike, key=lambda each: abs(each.baud - (frame.baud or 0)), default=None)
