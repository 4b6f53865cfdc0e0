"""Two-level FSK, GFSK and GMSK. Its clock shows in an FM receiver's audio."""

from pfdemod.core.identify.cyclic import Line
from pfdemod.core.identify.view import View, fundamental
from pfdemod.core.modems.fsk import Fsk
from pfdemod.receiver.families.family import RARE, Family

_RARE_BAUDS = (
    300,
    400,
    600,
    1250,
    2500,
    5000,
    12_500,
    38_400,
    50_000,
    57_600,
    76_800,
    100_000,
    115_200,
    250_000,
)


def _clock_lines(view: View) -> list[Line]:
    """A short burst's shows better in I/Q, where two tones far apart make a comb of its harmonics."""
    return view.audio_lines if view.is_audio else view.audio_lines + fundamental(view.band_lines)


FSK = Family(
    name="fsk",
    modem=Fsk,
    bauds={9600: 0.3, 4800: 0.15, 1200: 0.08, 2400: 0.03, 19_200: 0.03} | dict.fromkeys(_RARE_BAUDS, RARE),
    widths=(0.85, 1.8),
    widest=48,
    clock_lines=_clock_lines,
    clock_strength=1e-3,
    fits_audio=lambda view, baud: 0.5 * (baud == 9600),  # a jittery clock or a faint burst shows no line
)
