"""What a combiner knows of one of its inputs."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pfdemod.core.decision.score import MEMORY
from pfdemod.core.detect.emission import Emission
from pfdemod.protocols.framings.framing import NO_MARKS, Marks
from pfdemod.receiver.combining.canceller import MOST_RATE, Recent
from pfdemod.receiver.combining.tracks import Tracks
from pfdemod.receiver.finisher import Finisher
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame
from pfdemod.receiver.search.ledger import Ledger
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.settings import ReceiverSettings

RECENT_FRAMES = 1024
BESIDE_SECONDS = 0.25  # of a frame: its preamble


class Member:
    """It lasts as long as the input's samples are counted on. `origin` is the group's time at its time 0."""

    def __init__(self, name: str, column: int, settings: ReceiverSettings, index: int, now: float) -> None:
        self.name, self.rate = name, settings.sample_rate or 1
        self.tracks = Tracks(column, self.rate, settings.searches)
        self.tracks.now, self.origin = index / self.rate, now - index / self.rate
        self.recent = Recent(self.rate) if settings.channels == 2 and self.rate <= MOST_RATE else None
        self.give: Callable[[list[Frame]], None] = lambda frames: None
        self.is_paused, self.frames = False, 0
        self._finisher, self._marks = Finisher(settings), NO_MARKS
        self._ledger, self._source = Ledger(self.rate), Source(Emission(0, 0), self.rate)
        self._framed: deque[range] = deque(maxlen=RECENT_FRAMES)

    @property
    def moment(self) -> float:
        return self.origin + self.tracks.now

    @property
    def p_star(self) -> float | None:
        """On the symbols of the frames that it has read together with others."""
        return int(np.count_nonzero(self._marks)) / len(self._marks) if len(self._marks) else None

    def add_marks(self, marks: Marks) -> None:
        self._marks = np.concatenate((self._marks, marks))[-MEMORY:]

    def add_frame(self, frame: Frame) -> None:
        beside = round(BESIDE_SECONDS * self.rate)
        self._framed.append(range(frame.input_index - beside, frame.input_stop + beside))

    def has_a_frame_at(self, index: int) -> bool:
        return any(index in each for each in self._framed)

    def finished(self, joint: Frame, mode: Mode) -> list[Frame]:
        """Where the mode was guessed, it needs as much evidence as any frame of a search."""
        believed = self._ledger.admit(joint, mode, self._source) if self.tracks.searches else [joint]
        return [replace(each, is_joint=True) for each in self._finisher.finished(believed)]
