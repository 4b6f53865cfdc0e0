"""BPSK and DBPSK. Its clock shows between the two edges of its band, and its carrier long before that."""

import numpy as np

from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.cyclic import Line
from pfdemod.core.identify.view import View, fundamental, lines_about
from pfdemod.core.modems.bpsk import Bpsk
from pfdemod.core.modems.modem import Symbols
from pfdemod.receiver.families.family import Family
from pfdemod.receiver.link.gauges import Measures


def _clock_lines(view: View) -> list[Line]:
    if view.is_audio and (carrier := view.audio_carrier):
        return view.band_lines + lines_about(view.spectrum, carrier, carrier / 16, 2 * carrier)
    strongest = sorted(view.band_lines, key=lambda line: -line.prominence)[:1]
    return [] if view.is_steady else fundamental(view.band_lines) + strongest


def _fits_audio(view: View, baud: float) -> float:
    """An SSB receiver's carrier is set so that the signal fits, and not much higher."""
    return float(baud / 2 < (view.audio_carrier or 0) < 10 * baud)


def _bears_out(symbols: Symbols, measures: Measures, emission: Emission) -> bool:
    """QPSK opens the eye too, but not with an empty Q. So does MSK, but about one of its tones."""
    noise = 10 ** (-min(measures.snr_db, 15) / 10) / 2
    off_centre = 0 if emission.centre is None else abs((measures.carrier or 0) - emission.centre)
    return float(np.square(symbols.values[:, 1]).mean()) < 3 * noise and off_centre < measures.baud / 6


BPSK = Family(
    name="bpsk",
    modem=Bpsk,
    bauds={1200: 0.08, 9600: 0.05, 300: 0.02, 2400: 0.01, 4800: 0.01}
    | dict.fromkeys((400, 600, 19_200, 38_400), 0.002),
    widths=(1, 1.7),
    widest=4,
    clock_lines=_clock_lines,
    clock_strength=5e-3,
    fits_audio=_fits_audio,
    bears_out=_bears_out,
)
