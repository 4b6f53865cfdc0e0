"""The whole chain for one stream, shared by `run` and `decode`: samples in, bits and frames out."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats, Indices, Labels
from pfdemod.core.demodulator import Demodulator
from pfdemod.core.errors import SettingsError
from pfdemod.core.settings import Settings
from pfdemod.daemon.receiver_settings import ReceiverSettings

__all__ = ["Packet", "Receiver", "ReceiverSettings", "Reception", "warm_up"]


@dataclass(frozen=True, slots=True)
class Packet:
    frame: bytes  # CRC-valid, without its FCS
    input_index: int  # the input sample where it starts
    repaired: bool


@dataclass(frozen=True, slots=True)
class Reception:
    index: int  # of the first symbol
    input_index: int  # the input sample where that symbol starts
    bits: Bits
    llr: Floats
    frame_starts: Indices  # offsets into `bits`
    packets: list[Packet]


class Receiver:
    """Results depend on the samples and the settings alone, never on how the stream was cut."""

    def __init__(self, settings: ReceiverSettings, index: int = 0) -> None:
        if settings.modulation or settings.framing:
            raise SettingsError("only symbols can be decided so far")
        self.settings = settings
        self.demodulator = Demodulator(**{f.name: getattr(settings, f.name) for f in fields(Settings)})
        self._index = index

    def process(self, samples: NDArray[Any], labels: Labels | None = None) -> Reception:
        """Take (n, channels) samples of any real dtype, as they came."""
        out = self.demodulator.process(samples, labels)
        index, self._index = self._index, self._index + len(out.bits)
        return Reception(index, index, out.bits, out.llr, out.frame_starts, [])

    def flush(self) -> Reception:
        """The input has ended: answer what a front end still holds."""
        return self.process(np.empty((0, self.settings.channels), np.float32))

    def skip(self, n: int) -> None:
        """n input samples were lost."""
        self.demodulator.skip(n)
        self._index += n

    def restart(self, index: int) -> None:
        """The sender began again at this input index. The training stands."""
        self.demodulator.restart()
        self._index = index

    def stats(self) -> dict[str, Any]:
        return {**self.demodulator.stats(), "hint": None}


def warm_up(settings: ReceiverSettings) -> None:
    """Compile or load every kernel that a stream with these settings needs."""
    Receiver(settings).process(np.zeros((1, settings.channels), np.float32))
