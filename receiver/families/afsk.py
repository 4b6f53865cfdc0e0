"""Two tones in audio, or on an FM carrier. Its clock shows behind a discriminator on the audio."""

from pfdemod.core.identify.cyclic import Line
from pfdemod.core.identify.relief import Hump
from pfdemod.core.identify.view import View, baseband, discriminated, lines_about
from pfdemod.core.modems.afsk import Afsk
from pfdemod.receiver.families.family import Family

USUAL_TONES = Hump(1700, 2000), Hump(3600, 5000)  # of 1200 and of 4800 baud


def _may_hold(view: View, tones: Hump) -> bool:
    """On an FM carrier, tones leave the lowest frequencies to the noise, which is weakest there."""
    lows = view.audio.mean_power(tones.centre / 20, tones.centre / 5)
    return tones.centre < view.band.width and lows < 2 * view.audio.mean_power(
        tones.centre * 2 / 3, tones.centre * 4 / 3
    )


def _clock_lines(view: View) -> list[Line]:
    bands = [tones for tones in USUAL_TONES if view.is_audio or _may_hold(view, tones)]
    centre, width = view.band
    is_usual = any(abs(centre - each.centre) + abs(width - each.width) < each.width / 2 for each in bands)
    if view.is_audio and not is_usual and width < 2 * USUAL_TONES[-1].width:
        bands.append(view.band)
    return [
        line
        for band in bands
        for line in lines_about(discriminated(*baseband(view.audio, band)), 0, band.width / 4, band.width)
    ]


AFSK = Family(
    name="afsk",
    modem=Afsk,
    bauds={1200: 0.2, 4800: 0.02, 2400: 0.005, 300: 0.005},
    widths=(2, 10),
    widest=60,
    clock_lines=_clock_lines,
    clock_strength=1e-3,
    fits_audio=lambda view, baud: 0.5 * (baud == 1200),
)
