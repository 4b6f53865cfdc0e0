"""Several links on the same samples, such as a satellite's transmitters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from pfdemod.receiver.decoder import Decoder
from pfdemod.receiver.link.link import Link
from pfdemod.receiver.link.run import Overhearer
from pfdemod.receiver.output import Frame, Reception


class Links(Decoder):
    """The bits are the first link's. State and stats are those of the link that last gave a frame."""

    def __init__(self, links: Sequence[Link]) -> None:
        self._links, self._lead = links, links[0]
        self.demodulator = links[0].demodulator

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        return self._merged([link.process(samples, labels) for link in self._links])

    def peek(self, since: int) -> list[Frame]:
        return self._in_order([link.peek(since) for link in self._links])

    def flush(self) -> Reception:
        return self._merged([link.flush() for link in self._links])

    def skip(self, n: int) -> list[Frame]:
        return self._in_order([link.skip(n) for link in self._links])

    def restart(self, index: int) -> list[Frame]:
        return self._in_order([link.restart(index) for link in self._links])

    @property
    def state(self) -> str:
        return "locked" if any(link.state == "locked" for link in self._links) else self._lead.state

    @property
    def p_star(self) -> float | None:
        return self._lead.p_star

    def stats(self) -> dict[str, Any]:
        return self._lead.stats()

    def overhear(self, overhearer: Overhearer) -> None:
        for link in self._links:
            link.overhear(overhearer)

    def _merged(self, receptions: list[Reception]) -> Reception:
        return replace(receptions[0], frames=self._in_order([each.frames for each in receptions]))

    def _in_order(self, by_link: list[list[Frame]]) -> list[Frame]:
        heard = [(frame, link) for frames, link in zip(by_link, self._links, strict=True) for frame in frames]
        heard.sort(key=lambda pair: pair[0].input_stop)
        self._lead = heard[-1][1] if heard else self._lead
        return [frame for frame, _ in heard]
