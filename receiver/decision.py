"""From a modem's values to the one stream of llr values that is both published and searched for frames."""

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.decision.demodulator import Decisions, Demodulator
from pfdemod.core.decision.rules.shape import MAX_LLR
from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.modems.modem import Symbols

LESSON = 256  # the symbols learned from each frame: its last, since many frames share their first


class Decision:
    """The demodulator decides where a sync word teaches it, or where its rule was asked for by name.

    Otherwise it could only learn from the slicer, and copy it less well: on off-air recordings, an even mix
    of the two bore 0.17 dB less noise than the slicer. It then serves to show the state of the signal.
    """

    def __init__(self, demodulator: Demodulator) -> None:
        self.demodulator, settings = demodulator, demodulator.settings
        self._by_slicer = settings.blind and settings.method == "field" and settings.alpha is None
        self._inverted = False  # whether the demodulator's ones are the published zeros

    def decide(self, symbols: Symbols) -> Decisions:
        out = self.demodulator.process(symbols.values)
        llr = slicer_llr(symbols.soft).clip(-MAX_LLR, MAX_LLR) if self._by_slicer else out.llr
        llr *= symbols.sureness
        self._inverted = bool(llr @ out.llr < 0)
        return Decisions((llr > 0).view(np.uint8), llr, out.frame_starts)

    def learn(self, frames: list[tuple[Symbols, Bits]]) -> None:
        """A frame's symbols are known once its check holds."""
        values = np.concatenate([heard.values[-LESSON:] for heard, _ in frames])
        sent = np.concatenate([sent[-LESSON:] for _, sent in frames])
        self.demodulator.learn(values, sent ^ np.uint8(self._inverted))
