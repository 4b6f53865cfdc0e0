"""Several links on the same samples, such as a satellite's transmitters. Each frame comes once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.link import Link
from pfdemod.receiver.output import Frame, Reception


class Links:
    """The bits are the first link's. State and stats are those of the link that last gave a frame."""

    def __init__(self, links: Sequence[Link], sample_rate: float) -> None:
        self._links, self.lead = links, links[0]
        self._rate, self._given = sample_rate, FrameLog(sample_rate)

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        return self._merged([link.process(samples, labels) for link in self._links])

    def peek(self) -> list[Frame]:
        return self._fresh([link.peek() for link in self._links])

    def flush(self) -> Reception:
        return self._merged([link.flush() for link in self._links])

    def skip(self, n: int) -> None:
        for link in self._links:
            link.skip(n)

    def restart(self, index: int) -> None:
        for link in self._links:
            link.restart(index)
        self._given = FrameLog(self._rate)

    @property
    def state(self) -> str:
        return "locked" if any(link.state == "locked" for link in self._links) else self.lead.state

    def stats(self) -> dict[str, Any]:
        return self.lead.stats()

    def _merged(self, receptions: list[Reception]) -> Reception:
        return replace(receptions[0], frames=self._fresh([each.frames for each in receptions]))

    def _fresh(self, by_link: list[list[Frame]]) -> list[Frame]:
        heard = [(frame, link) for frames, link in zip(by_link, self._links, strict=True) for frame in frames]
        fresh = []
        for frame, link in sorted(heard, key=lambda pair: pair[0].input_stop):
            if self._given.fresh([frame]):
                fresh.append(frame)
                self.lead = link
        return fresh
