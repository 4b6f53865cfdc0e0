"""Some samples that may hold bursts, and what a modem makes of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.presence import ALL_LONE, FEWEST_LONE, lone_share
from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.modems.fm import WIDEST_HZ
from pfdemod.core.modems.modem import Symbols, concatenated
from pfdemod.core.modems.pulses.runs import any_widths, decide
from pfdemod.protocols.inference.alignment import Heard
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.link.chain import Chain
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.search.repertoire import is_same
from pfdemod.receiver.search.trial import least_eye_db
from pfdemod.receiver.settings import ReceiverSettings, is_carried

OPEN_DB = 5.0  # of an eye. Noise has 0 dB
LUCK = 200  # dB times symbols, by which a short stretch's may be wider
SPREAD = 0.35  # of the symbols about their level, that is taken for data's
FEWEST_SYMBOLS, MARGIN = 48, 96
RAGGED = 3  # symbols at each end of a burst


@dataclass(frozen=True)
class Clip:
    samples: NDArray[Any]  # (n,): audio, or I/Q
    rate: float
    start: float  # seconds
    centre: float = 0  # Hz
    emission: Emission | None = None  # in I/Q: where in these samples the transmitter was on

    def read(self, modes: Iterable[Mode]) -> list[Burst]:
        """Where several modes open an eye, the one that does so most widely and for longest."""
        tried: list[Mode] = []
        for mode in modes:
            if self.suits(mode) and not any(is_same(mode, each) for each in tried):
                tried.append(mode)
        kept: list[Burst] = []
        for burst in sorted(
            (each for mode in tried for each in self._bursts(mode)), key=_merit, reverse=True
        ):
            if all(burst.overlap(each) < 1 / 2 for each in kept):
                kept.append(burst)
        return kept

    def suits(self, mode: Mode) -> bool:
        """A piece of FSK that is too wide for its modem can open an eye on the wrong symbols."""
        width = (self.emission and self.emission.width) or 0
        return is_carried(mode, self.rate) and (
            mode.modulation == "ook" or width < 2 * (WIDEST_HZ + mode.baud)
        )

    def _bursts(self, mode: Mode) -> Iterator[Burst]:
        reals = self.samples.view(np.float32).reshape(len(self.samples), -1)
        settings = ReceiverSettings(modulation="auto", channels=reals.shape[1], sample_rate=self.rate)
        chain = Chain(settings, mode, self.rate, 0, Effort.QUICK)
        if not (stretches := chain.push(reals) + chain.drain()):
            return
        emission = self.emission or Emission(0, 0)
        symbols = concatenated([each.piece.symbols for each in stretches])
        for start, stop in self._spans(symbols, symbols.times * chain.tuner.factor):
            own = symbols.rows(start + RAGGED, stop - RAGGED)
            baud, carrier, snr_db = measures = chain.gauges.measure(own)
            least_db = max(OPEN_DB + LUCK / len(own.times), least_eye_db(emission, baud))
            is_data = snr_db > least_db and FEWEST_LONE < lone_share(own.soft) < ALL_LONE
            if is_data and FAMILIES[mode.modulation].bears_out(own, measures, emission):
                span = chain.span_of(symbols.rows(start, stop))
                times = self.start + span.start / self.rate, self.start + span.stop / self.rate
                carrier = None if carrier is None else self.centre + carrier
                yield Burst(*times, carrier, snr_db, mode.modulation, baud, _heard(symbols.soft, start, stop))

    def _spans(self, symbols: Symbols, places: NDArray[np.float64]) -> list[list[int]]:
        """Of symbols that keep to two levels, while the transmitter is on."""
        soft = symbols.soft.astype(np.float64)
        llr = np.clip(np.log(0.5 / SPREAD) + (soft**2 - ((np.abs(soft) - 1) / SPREAD) ** 2) / 2, -2, 1)
        if self.emission:
            llr = np.where((self.emission.start <= places) & (places < self.emission.stop), llr + 0.5, -8)
        spans = decide(llr, any_widths(FEWEST_SYMBOLS, 2 * FEWEST_SYMBOLS)).edges.reshape(-1, 2).tolist()
        return [[start, stop] for start, stop in spans if stop - start >= FEWEST_SYMBOLS]


def _merit(burst: Burst) -> float:
    return (burst.stop - burst.start) * burst.snr_db


def _heard(soft: Floats, start: int, stop: int) -> Heard:
    """Its llr values are measured on itself alone, and those around it count for little."""
    first = max(start - MARGIN, 0)
    llr = soft[first : stop + MARGIN].copy()
    llr[start - first : stop - first] = slicer_llr(soft[start:stop])
    return Heard(llr, start - first, stop - first)
