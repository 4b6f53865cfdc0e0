"""The cyclic lines that each kind of receiver would see in a stretch of signal. Frequencies are in Hz."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pfdemod.core.dsp.smoothing import TINY, local_power
from pfdemod.core.survey.cyclic import Line, Whitened, clock_lines
from pfdemod.core.survey.relief import Hump, find_hump

LOWEST_BAUD, HIGHEST_BAUD = 300, 38_400
BEYOND_NOISE = 24.0  # a prominence that noise reaches in about one stretch of a hundred, over all views
USUAL_TONES = Hump(1700, 2000), Hump(3600, 5000)  # of 1200 and of 4800 baud
LEVEL_SECONDS = 0.01
STRONG, WIDE = 10, 3000  # a hump's height, and its width
SAME_BAND = 0.25  # of a width


class Views(NamedTuple):
    fsk: list[Line]  # in an FM receiver's audio, as it is
    afsk: list[Line]  # behind a discriminator on that audio
    bpsk: list[Line]  # between the edges of a band
    hump: Hump
    carrier: Line | None  # in audio, the strongest line, which BPSK and MSK have at twice a carrier

    @property
    def would_show_a_clock(self) -> bool:
        """Whether there are so many clear symbols, if any, that their line must be plain."""
        return self.hump.height > STRONG and self.hump.width > WIDE


def look(samples: NDArray[Any], rate: float) -> Views:
    """`samples` is (n,): real audio, or I/Q that holds one main signal."""
    samples = samples - samples.mean() if samples.dtype.kind == "f" else samples
    power = np.square(np.abs(samples))
    level = local_power(power, max(int(rate * LEVEL_SECONDS), 8)) + np.float32(1e-3 * power.mean() + TINY)
    spectrum, hump = Whitened(samples / np.sqrt(level), rate), find_hump(samples, rate)
    bpsk = list(_lines(spectrum, hump.centre, hump.width / 3, 2 * hump.width))
    if not spectrum.is_real:
        audio = _discriminated(spectrum, hump)
        fsk = list(_lines(audio, 0, hump.width / 32, 2 * hump.width))
        return Views(
            fsk,
            _keyed(audio, [tones for tones in USUAL_TONES if tones.centre < hump.width]),
            bpsk,
            hump,
            None,
        )

    fsk = list(_lines(spectrum, 0, LOWEST_BAUD, 0.8 * rate))
    carrier = max(fsk, key=lambda line: line.prominence, default=None)
    if carrier and carrier.prominence > BEYOND_NOISE:
        centre = carrier.baud / 2
        is_the_hump = abs(centre - hump.centre) < SAME_BAND * hump.width / 4
        bpsk += [] if is_the_hump else _lines(spectrum, centre, centre / 16, 2 * centre)
    is_usual = any(abs(hump.centre - c) + abs(hump.width - w) < 2 * SAME_BAND * w for c, w, *_ in USUAL_TONES)
    tones = USUAL_TONES if is_usual or hump.width > 2 * USUAL_TONES[-1].width else (*USUAL_TONES, hump)
    return Views(fsk, _keyed(spectrum, list(tones)), bpsk, hump, carrier)


def _keyed(audio: Whitened, bands: list[Hump]) -> list[Line]:
    return [
        line for band in bands for line in _lines(_discriminated(audio, band), 0, band.width / 4, band.width)
    ]


def _lines(spectrum: Whitened, centre: float, lowest: float, highest: float) -> Iterator[Line]:
    return clock_lines(spectrum, centre, max(lowest, LOWEST_BAUD), min(highest, HIGHEST_BAUD))


def _discriminated(spectrum: Whitened, band: Hump) -> Whitened:
    """Without a limiter a discriminator has no clicks, and fades gently into the noise."""
    size = 2 * fft.next_fast_len(int(1.5 * band.width / spectrum.spacing) + 2, real=True)
    signal = spectrum.band(band.centre, 0.85 * band.width, size, whitened=False)
    turned = signal * np.roll(signal, 1).conj()
    # The band lies at the middle frequency, which turns each sample by half a circle.
    return Whitened(-turned.imag / local_power(np.abs(turned), 64), size * spectrum.spacing)
