"""What a link can say of its signal, and of what disturbed it. None of it affects a decision."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.cleaning.tones import TONE
from pfdemod.core.cleaning.versions import Trouble
from pfdemod.core.dsp.quality import EYE_SPAN, REDEEMABLE_CLOSURE, closure
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.modems.modem import Modem, Symbols
from pfdemod.receiver.link.segments import Piece

CLEANEST_DB = 60
MOST_NAMED = 8  # of the things removed from one segment
DC_HZ = 2


class Measures(NamedTuple):
    baud: float
    carrier: float | None  # Hz
    snr_db: float  # the Es/N0 at which ideal BPSK would have as open an eye


def measured(seconds: Doubles, soft: Floats, carrier: float) -> Measures:
    """Of `seconds`, only the first symbol's and the last's count."""
    sizes = np.abs(soft, dtype=np.float64)
    baud = (len(soft) - 1) / float(seconds[-1] - seconds[0])
    scatter = len(soft) * float(sizes @ sizes) / (float(sizes.sum()) ** 2 + TINY) - 1
    snr_db = -10 * math.log10(max(2 * scatter, 10 ** (-CLEANEST_DB / 10)))
    return Measures(round(baud, 1), None if math.isnan(carrier) else round(carrier, 1), round(snr_db, 1))


class Gauges:
    def __init__(self, modem: Modem, centre: float) -> None:
        """`centre` is the input's frequency, in Hz, that the modem takes for zero."""
        self._baud, self._rate, self._centre = modem.baud, modem.baud * modem.period, centre
        self._signal: Measures | None = None
        self._unheard = 0.0  # seconds since then
        self._removed: tuple[Trouble, ...] = ()
        self._seconds: Counter[str] = Counter()

    def see(self, piece: Piece, last_frame: Measures | None, present: bool) -> None:
        self._removed = piece.removed
        for kind in dict.fromkeys(map(self._kind, piece.removed)):
            self._seconds[kind] += piece.samples.shape[1] / self._rate
        if present:
            self._signal = last_frame or self._longest_burst(piece.symbols) or self._signal
        self._unheard = 0.0 if present else self._unheard + piece.samples.shape[1] / self._rate

    def measure(self, symbols: Symbols) -> Measures:
        """These symbols are consecutive, and all hold the signal."""
        carrier = self._centre + self._baud * float(symbols.carrier.sum()) / len(symbols.times)
        return measured(symbols.times[[0, -1]] / self._rate, symbols.values[:, 0], carrier)

    def stats(self, tuned: float) -> dict[str, Any]:
        """Frequencies are moved by `tuned` Hz, which is where the link's input lies in a wider band."""
        named = [self._named(trouble, tuned) for trouble in self._removed[:MOST_NAMED]]
        places = [trouble.frequency for trouble in self._removed[:MOST_NAMED]]
        if more := len(self._removed) - len(named):
            named.append(f"{more} more")
        signal = self._signal._asdict() if self._signal else dict.fromkeys(Measures._fields)
        return signal | {
            "carrier": None if signal["carrier"] is None else round(tuned + signal["carrier"], 1),
            "heard_age": round(self._unheard, 1) if self._signal else None,
            "interference": named,
            "interference_hz": [round(tuned + self._hertz(each), 1) for each in places if each is not None],
            "cleaned_seconds": {kind: round(seconds, 2) for kind, seconds in self._seconds.most_common()},
        }

    def _longest_burst(self, symbols: Symbols) -> Measures | None:
        edges = np.flatnonzero(
            np.diff(closure(symbols.soft) < REDEEMABLE_CLOSURE, prepend=False, append=False)
        )
        start, stop = max(edges.reshape(-1, 2).tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
        return (
            self.measure(symbols.rows(start + EYE_SPAN // 2, stop - EYE_SPAN // 2))
            if stop - start > 4 * EYE_SPAN
            else None
        )

    def _hertz(self, frequency: float) -> float:
        return self._centre + frequency * self._rate

    def _kind(self, trouble: Trouble) -> str:
        at_zero = trouble.kind == TONE and abs(self._hertz(trouble.frequency or 0)) < DC_HZ
        return "DC" if at_zero else trouble.kind

    def _named(self, trouble: Trouble, tuned: float) -> str:
        kind = self._kind(trouble)
        return (
            kind
            if trouble.frequency is None or kind == "DC"
            else f"{kind} at {tuned + self._hertz(trouble.frequency):z.0f} Hz"
        )
