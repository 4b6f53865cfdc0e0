"""BPSK and DBPSK. Its clock shows between the two edges of its band, and its carrier long before that."""

from pfdemod.core.identify.cyclic import Line
from pfdemod.core.identify.view import View, lines_about
from pfdemod.core.modems.bpsk import Bpsk
from pfdemod.receiver.families.family import Family


def _clock_lines(view: View) -> list[Line]:
    centre, width = view.band
    lines = lines_about(view.spectrum, centre, width / 3, 2 * width)
    if view.is_audio and (carrier := view.audio_carrier):
        lines += lines_about(view.spectrum, carrier, carrier / 16, 2 * carrier)
    return lines


def _fits_audio(view: View, baud: float) -> float:
    """An SSB receiver's carrier is set so that the signal fits, and not much higher."""
    return float(baud / 2 < (view.audio_carrier or 0) < 10 * baud)


BPSK = Family(
    name="bpsk",
    modem=Bpsk,
    bauds={1200: 0.08, 9600: 0.05, 300: 0.02, 2400: 0.01, 4800: 0.01}
    | dict.fromkeys((400, 600, 19_200, 38_400), 0.002),
    widths=(0.5, 1.2, 4),
    clock_lines=_clock_lines,
    fits_audio=_fits_audio,
)
