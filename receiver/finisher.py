"""The last steps for a stream's frames: each once, as a satellite's packets, and with what they say."""

from pfdemod.receiver.content import Content
from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.output import Frame
from pfdemod.receiver.packets import Packets
from pfdemod.receiver.settings import ReceiverSettings


class Finisher:
    def __init__(self, settings: ReceiverSettings) -> None:
        self._rate, self._packets, self._content = (
            settings.sample_rate or 1,
            Packets(settings),
            Content(settings.satellite),
        )
        self.frames = self.repaired = 0
        self.restart()

    def restart(self) -> None:
        self._given = FrameLog(self._rate)

    def finished(self, frames: list[Frame]) -> list[Frame]:
        fresh = self._given.fresh(frames)
        self.frames += len(fresh)
        self.repaired += sum(frame.repaired for frame in fresh)
        return list(map(self._content.added_to, self._packets.of(fresh)))
