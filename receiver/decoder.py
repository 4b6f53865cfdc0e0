"""What stands behind a `Receiver`: a link, several of them, or a search."""

from typing import Any, Protocol

from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.receiver.output import Frame, Reception, Signal


class Decoder(Protocol):
    """It may give a frame more than once. Its methods are those of `Receiver`."""

    demodulator: Demodulator

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception: ...

    def flush(self) -> Reception: ...

    def peek(self, since: int) -> list[Frame]:
        """Only frames that the look up to `since` did not see whole. No later result is changed.

        Reading a damaged frame again and again would give it many chances to pass its check.
        """

    def skip(self, n: int) -> list[Frame]:
        """Returns the frames that were held until the gap."""

    def restart(self, index: int) -> list[Frame]: ...

    @property
    def state(self) -> str: ...

    @property
    def p_star(self) -> float | None: ...

    def stats(self) -> dict[str, Any]: ...

    def signals(self) -> list[Signal]:
        return []
