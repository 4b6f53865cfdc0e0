"""What stands behind a `Receiver`: a link, several of them, or a search."""

from typing import Any, Protocol

from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.receiver.link.run import Overhearer
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception, Signal


class Decoder(Protocol):
    """It may give a frame more than once. Its methods are those of `Receiver`."""

    demodulator: Demodulator
    _overhearer: Overhearer | None = None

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

    def overhear(self, overhearer: Overhearer) -> None:
        """From now on it is given the soft symbols of every link."""
        self._overhearer = overhearer

    def attend(self, mode: Mode, seconds: float) -> None:
        """Another radio hears this mode. A search reads the recent past in it, and goes on for so long."""
        return

    def signals(self) -> list[Signal]:
        return []
