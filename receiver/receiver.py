"""The whole chain for one stream, shared by `run` and `decode`: samples in, bits and frames out."""

from dataclasses import fields
from typing import Any

from numpy.typing import NDArray

from pfdemod.core.arrays import Labels
from pfdemod.core.decision import demodulator
from pfdemod.core.decision.settings import Settings
from pfdemod.receiver import front_end
from pfdemod.receiver.chains import SignalChain, SymbolChain
from pfdemod.receiver.frames import Framer
from pfdemod.receiver.output import Reception
from pfdemod.receiver.settings import ReceiverSettings


class Receiver:
    """Results depend on the samples and the settings alone, never on how the stream was cut."""

    def __init__(self, settings: ReceiverSettings, index: int = 0) -> None:
        self.settings = settings
        self._framer = (
            Framer(bool(settings.scrambler), with_slicer=bool(settings.modulation))
            if settings.framing
            else None
        )
        self.demodulator = demodulator.Demodulator(**_for_demodulator(settings))
        chain = SignalChain if settings.modulation else SymbolChain
        self._chain = chain(settings, self.demodulator, self._framer, index)

    def process(self, samples: NDArray[Any], labels: Labels | None = None) -> Reception:
        """Take (n, channels) samples of any real dtype, as they came."""
        return self._chain.process(samples, labels)

    def flush(self) -> Reception:
        """The input has ended or paused: answer what a front end still holds."""
        return self._chain.flush()

    def skip(self, n: int) -> None:
        """n input samples were lost."""
        if n:
            self._chain.skip(n)

    def restart(self, index: int) -> None:
        """The sender began again at this input index. The training stands."""
        self._chain.restart(index)

    @property
    def p_star(self) -> float | None:
        """Measured on idle flags, unless a sync word or labels give the demodulator known symbols."""
        known = self.demodulator.p_star
        return self._framer.p_star if known is None and self._framer else known

    def stats(self) -> dict[str, Any]:
        stats = self.demodulator.stats() | {"hint": None} | self._chain.stats()
        if self._framer:
            stats |= {"frames": self._framer.frames, "repaired": self._framer.repaired}
            if stats["p_star"] is None and self._framer.p_star is not None:
                stats |= self._framer.accuracy()
        return stats


def warm_up(settings: ReceiverSettings) -> None:
    """Compile or load every kernel that a stream with these settings needs."""
    demodulator.warm_up(Settings(**_for_demodulator(settings)))
    if settings.modulation:
        front_end.warm_up()


def _for_demodulator(settings: ReceiverSettings) -> dict[str, Any]:
    chosen = {field.name: getattr(settings, field.name) for field in fields(Settings)}
    if settings.modulation:
        chosen["channels"] = front_end.values_per_symbol(settings.modulation, settings.channels)
    if (settings.modulation or settings.framing) and not settings.sync:
        chosen["blind"] = True
    return chosen
