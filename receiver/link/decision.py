"""From a modem's values to the one stream of llr values that is both published and searched for frames."""

from functools import cached_property
from typing import Any

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.decision.demodulator import Decisions, Demodulator
from pfdemod.core.decision.gauges import implied_accuracy
from pfdemod.core.decision.rules.rule import NO_ROWS
from pfdemod.core.decision.rules.shape import MAX_LLR
from pfdemod.core.decision.settings import Settings
from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.modems.modem import Symbols

LESSON = 256  # the symbols learned from each frame: its last, since many frames share their first
# Where the demodulator only shows the signal, in symbols.
SETTLING = 16_384  # it sees all of these first ones
GLIMPSE = 512  # and then the last of each segment: as many as its picture has
BETWEEN_LESSONS = 32_768


class Decision:
    """The demodulator decides where a sync word teaches it, or where its rule was asked for by name.

    Otherwise it could only learn from the slicer, and copy it less well: on off-air recordings, an even mix
    of the two bore 0.17 dB less noise than the slicer. It then only shows the state of the signal, for which
    glimpses are enough; and the many short-lived links of a search do without it.
    """

    def __init__(self, settings: Settings, is_shown: bool = True) -> None:
        self._settings = settings
        self._by_slicer = settings.blind and settings.method == "field" and settings.alpha is None
        self._has_demodulator = is_shown or not self._by_slicer
        self._inverted = False  # whether the demodulator's ones are the published zeros
        self._count = self._next_lesson = 0
        self._newest = np.empty(0, np.float32)

    @cached_property
    def demodulator(self) -> Demodulator:
        return Demodulator(**vars(self._settings))

    def decide(self, symbols: Symbols) -> Decisions:
        if self._by_slicer:
            llr, starts = slicer_llr(symbols.soft).clip(-MAX_LLR, MAX_LLR), NO_ROWS
            self._show(symbols.values, llr)
        else:
            out = self.demodulator.process(symbols.values)
            llr, starts = out.llr, out.frame_starts
        llr *= symbols.sureness
        return Decisions((llr > 0).view(np.uint8), llr, starts)

    def learn(self, frames: list[tuple[Symbols, Bits]]) -> None:
        """A frame's symbols are known once its check holds."""
        if not self._has_demodulator:
            return
        if self._count > SETTLING:
            if self._count < self._next_lesson:
                return
            self._next_lesson, frames = self._count + BETWEEN_LESSONS, frames[-1:]
        values = np.concatenate([heard.values[-LESSON:] for heard, _ in frames])
        sent = np.concatenate([sent[-LESSON:] for _, sent in frames])
        self.demodulator.learn(values, sent ^ np.uint8(self._inverted))

    def stats(self) -> dict[str, Any]:
        """Those that the demodulator's glimpses would get wrong."""
        if self._count <= SETTLING * self._has_demodulator:
            return {}
        return {
            "symbols": self._count,
            "p_implied": implied_accuracy(self._newest),
        }

    def _show(self, values: Floats, llr: Floats) -> None:
        first = max(len(llr) - GLIMPSE, 0) if self._count >= SETTLING else 0
        if self._has_demodulator:
            self._inverted = bool(llr[first:] @ self.demodulator.process(values[first:]).llr < 0)
        self._count, self._newest = self._count + len(llr), llr.copy()
