"""Receptions that wait to be given. One holds consecutive symbols, so those after a gap wait longer."""

from collections import deque

from pfdemod.receiver.output import Frame, Reception, joined, nothing


class Outbox:
    def __init__(self) -> None:
        self._waiting: deque[Reception] = deque()

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def put(self, reception: Reception) -> None:
        if len(reception.bits):
            self._waiting.append(reception)

    def take(self, index: int, input_index: int) -> Reception:
        """The symbols up to the first gap, or none at these indices; and every frame."""
        run: list[Reception] = []
        while self._waiting and (not run or self._waiting[0].index == run[-1].index + len(run[-1].bits)):
            run.append(self._waiting.popleft())
        reception = joined(run) if run else nothing(index, input_index)
        reception.frames.extend(self.take_frames())
        return reception

    def take_frames(self) -> list[Frame]:
        frames = [frame for waiting in self._waiting for frame in waiting.frames]
        for waiting in self._waiting:
            waiting.frames.clear()
        return frames
