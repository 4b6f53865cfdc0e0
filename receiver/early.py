"""Frames that were handed out before their symbols were committed, and so must not come again."""

from collections.abc import Iterable

from pfdemod.receiver.output import Frame


class EarlyFrames:
    """Places count input samples. `slack` is how far from a look's end its reading may still be poor."""

    def __init__(self, slack: int) -> None:
        self._slack = slack
        self.waiting: list[Frame] = []
        self.looked_to = 0

    def begin(self, index: int) -> None:
        self.waiting, self.looked_to = [], index

    def offer(self, frames: Iterable[Frame], end: int) -> list[Frame]:
        """Which frames of a look up to `end` to hand out.

        Only those that no earlier look saw whole: reading a damaged frame again and again would give it
        many chances to pass its check.
        """
        newest = (frame for frame in frames if frame.input_stop > self.looked_to - self._slack)
        fresh = [frame for frame in newest if not any(map(frame.repeats, self.waiting))]
        self.waiting, self.looked_to = self.waiting + fresh, end
        return fresh

    def commit(self, frames: list[Frame], end: int) -> list[Frame]:
        """Which of these have not been handed out. No frame that ends before `end` can follow."""
        fresh = [frame for frame in frames if not any(map(frame.repeats, self.waiting))]
        self.waiting = [frame for frame in self.waiting if frame.input_stop >= end]
        return fresh
