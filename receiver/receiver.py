"""The receiver: one stream's samples in, bits and frames out."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.settings import require_whole
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.modems.registry import MODEMS
from pfdemod.protocols.framings.registry import FRAMINGS
from pfdemod.receiver.framer import Framer
from pfdemod.receiver.link import Link
from pfdemod.receiver.output import Reception
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.symbol_link import SymbolLink

MAX_INDEX = 2**64


class Receiver:
    """Finds the signal in a radio's samples, takes out what disturbs it, and gives its bits and frames.

    sample_rate: samples a second
    channels:    reals in a sample: 1 is audio, 2 is I/Q, 4 is two antennas
    modulation:  "afsk", "fsk" or "bpsk"; without one, each sample is a symbol
    baud:        symbols a second, to within 4%
    carrier:     where to look in a wide band, in Hz from its centre
    framing:     "ax25"
    scrambler:   "g3ruh"
    index:       that of the first sample

    The other settings are `Demodulator`'s. Results never depend on how the stream was cut into calls.
    """

    def __init__(self, *, index: int = 0, **settings: Any) -> None:
        if unknown := settings.keys() - {field.name for field in fields(ReceiverSettings)}:
            raise SettingsError(f"there is no setting {', '.join(sorted(unknown))}")
        require_whole("index", index, 0, MAX_INDEX)
        self.settings = given = ReceiverSettings(**settings)
        values = MODEMS[given.modulation].values(given.channels // 2) if given.modulation else given.channels
        self.demodulator = Demodulator(**vars(given.for_decision(values)))
        self._framer = Framer(FRAMINGS[given.framing](given.scrambler)) if given.framing else None
        self._link = (Link if given.modulation else SymbolLink)(
            given, self.demodulator, self._framer, int(index)
        )

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Reception:
        """Take (n, channels) samples of any real type, or complex ones with half as many columns."""
        return self._link.process(samples, labels)

    def flush(self) -> Reception:
        """The input has ended or paused: answer what is still held."""
        return self._link.flush()

    def skip(self, n: int) -> None:
        """n input samples were lost."""
        if count := _counted("n", n):
            self._link.skip(count)

    def restart(self, index: int = 0) -> None:
        """The sender began again at this input index. The training stands."""
        self._link.restart(_counted("index", index))

    @property
    def p_star(self) -> float | None:
        """Measured on idle flags, unless a sync word or labels give the demodulator known symbols."""
        known = self.demodulator.p_star
        return self._framer.p_star if known is None and self._framer else known

    def stats(self) -> dict[str, Any]:
        """The map that a stats message carries."""
        stats = self.demodulator.stats() | {"hint": None} | self._link.stats()
        if self._framer:
            stats |= {"frames": self._framer.frames, "repaired": self._framer.repaired}
            if stats["p_star"] is None and self._framer.p_star is not None:
                stats |= self._framer.accuracy()
        return stats


def _counted(name: str, value: object) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise DataError(f"{name} = {value!r} counts samples: give a whole number, 0 or more")
    return int(value)
