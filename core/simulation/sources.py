"""The shape of each trouble, at unit level, as an endless run of pages.

Pages have one size, so the samples cannot depend on how they are read. They are complex, and audio takes
√2 times their real part.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from pfdemod.core.arrays import Doubles
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.band import Band
from pfdemod.core.simulation.keying import Integrator, phasor

Page = NDArray[np.complexfloating[Any, Any]]

PAGE = 16_384
MAINS_HZ, HUM_HARMONICS = 50.0, (1, 2, 3, 4, 5, 7)
# Places in the signal's band. They differ, so that several tones at once stay several.
TONE_AT, KEYED_AT, WANDERING_AT, COMB_AT = 0.29, -0.23, 0.11, -0.41
DOT_SECONDS = 0.06  # 20 words a minute
WANDER_HZ, WANDER_SECONDS = 150.0, (13.0, 7.3)  # two swings that never repeat together
SWEEP_SECONDS = 4.0  # from one edge to the other
COMB_SPACING_HZ, COMB_LINES = 2930.0, 11
SPARKS_PER_SECOND, SPARK_SPREAD, LARGEST_SPARK = 100.0, 0.6, 4.0
CRACKLE_SYMBOLS, LONGEST_CRACKLE_SECONDS = 0.2, 0.001
SPEECH_HZ, VOICE_RMS_HZ, VOICE_HALF_WIDTH_HZ = (300.0, 2700.0), 1500.0, 6000.0
CHANNEL_SPACING_HZ = 25_000.0

_GAUSSIAN_PEAK = 3.0
_REAL = (1 + 1j) / math.sqrt(2)  # a real wave times this is itself in audio, and alike on I and Q


@dataclass(frozen=True)
class Source:
    pages: Iterator[Page]
    peak: float = 1.0  # a size that the samples seldom or never pass


def dc(band: Band, rng: Generator) -> Source:
    return Source(itertools.repeat(np.full(PAGE, _REAL)))


def hum(band: Band, rng: Generator) -> Source:
    harmonics = np.array(HUM_HARMONICS)
    _require_room("hum", band, MAINS_HZ, MAINS_HZ * harmonics[-1])
    sizes = math.sqrt(2) / harmonics / np.linalg.norm(1 / harmonics)
    lines = _lines(band, MAINS_HZ * harmonics, sizes, rng)
    return Source((_REAL * page.real for page in lines), sizes.sum())


def tone(band: Band, rng: Generator) -> Source:
    return Source(_tone_at(TONE_AT, band, rng))


def keyed_tone(band: Band, rng: Generator) -> Source:
    # A keyer softens its edges over some milliseconds.
    softening = signal.bessel(2, min(100.0, band.sample_rate / 4), fs=band.sample_rate, output="sos")
    keys = _filtered(softening, _morse(band, rng))
    return Source(key * page for key, page in zip(keys, _tone_at(KEYED_AT, band, rng), strict=True))


def wandering_tone(band: Band, rng: Generator) -> Source:
    swing_hz = min(WANDER_HZ, band.half_width_hz / 4)
    _require_room("a tone", band, *(band.inside(WANDERING_AT) + side * 2 * swing_hz for side in (-1, 1)))
    swings = _lines(band, 1 / np.array(WANDER_SECONDS), np.full(2, swing_hz), rng)
    return Source(_on_carrier(band, (band.inside(WANDERING_AT) + swing.real for swing in swings)))


def sweeping_tone(band: Band, rng: Generator) -> Source:
    _require_room("a sweep across the signal", band, band.inside(-1), band.inside(1))
    start = rng.uniform(0, 2 * np.pi)
    shares = (signal.sawtooth(start + np.pi * seconds / SWEEP_SECONDS, 0.5) for seconds in _clock(band))
    return Source(_on_carrier(band, (band.centre_hz + band.half_width_hz * share for share in shares)))


def comb(band: Band, rng: Generator) -> Source:
    _require_room("a comb", band, band.inside(COMB_AT), band.inside(COMB_AT))
    hertz = band.inside(COMB_AT) + COMB_SPACING_HZ * (np.arange(COMB_LINES) - COMB_LINES // 2)
    lowest, highest = band.heard_hz
    hertz = hertz[(lowest < hertz) & (hertz < highest)]
    return Source(_lines(band, hertz, np.ones(len(hertz)), rng), len(hertz))


def sparks(band: Band, rng: Generator) -> Source:
    def strikes() -> Iterator[Page]:
        while True:
            at = np.flatnonzero(rng.random(PAGE) < SPARKS_PER_SECOND / band.sample_rate)
            sizes = rng.lognormal(0, SPARK_SPREAD, len(at)).clip(max=LARGEST_SPARK)
            ways = _REAL * rng.choice([-1, 1], len(at)) if band.audio else phasor(rng.random(len(at)))
            page = np.zeros(PAGE, np.complex128)
            page[at] = sizes * ways
            yield page

    ringing = signal.firwin(13, 0.8)  # the receiver's own filter
    return Source(_filtered(signal.tf2sos(ringing / ringing.max(), 1), strikes()), LARGEST_SPARK)


def crackle(band: Band, rng: Generator) -> Source:
    """An arc strikes at each crest of the mains."""
    lasts = max(min(CRACKLE_SYMBOLS / band.baud, LONGEST_CRACKLE_SECONDS), 1 / band.sample_rate)
    start = rng.random()
    arcing = ((start + seconds) % (0.5 / MAINS_HZ) < lasts for seconds in _clock(band))
    noise = (math.sqrt(0.5) * on * rng.standard_normal(2 * PAGE).view(np.complex128) for on in arcing)
    return Source(noise, _GAUSSIAN_PEAK)


def neighbour(band: Band, rng: Generator) -> Source:
    lowest, highest = band.heard_hz
    room_hz, side = max((highest - band.centre_hz, 1), (band.centre_hz - lowest, -1))
    nearest_hz = band.half_width_hz + VOICE_HALF_WIDTH_HZ
    away_hz = max(nearest_hz, min(CHANNEL_SPACING_HZ, room_hz - VOICE_HALF_WIDTH_HZ))
    return _fm_voice("a neighbour", band.centre_hz + side * away_hz, band, rng)


def voice(band: Band, rng: Generator) -> Source:
    hertz = band.inside(0.5)
    if band.audio and hertz < VOICE_HALF_WIDTH_HZ:
        # No FM carrier fits so low. There a receiver gives the speech itself.
        _require_room("a voice", band, *SPEECH_HZ)
        return Source((_REAL * sound for sound in _speech(band, rng)), _GAUSSIAN_PEAK)
    return _fm_voice("a voice", hertz, band, rng)


def _fm_voice(what: str, hertz: float, band: Band, rng: Generator) -> Source:
    _require_room(what, band, hertz - VOICE_HALF_WIDTH_HZ, hertz + VOICE_HALF_WIDTH_HZ)
    return Source(_on_carrier(band, (hertz + VOICE_RMS_HZ * sound for sound in _speech(band, rng))))


def _speech(band: Band, rng: Generator) -> Iterator[Doubles]:
    """Noise in the band of speech, of unit power."""
    sections = signal.butter(4, SPEECH_HZ, "bandpass", fs=band.sample_rate, output="sos")
    hertz = np.linspace(0, min(band.sample_rate / 2, 4 * SPEECH_HZ[1]), 1024)
    response = signal.sosfreqz(sections, hertz, fs=band.sample_rate)[1]
    passed = np.mean(np.abs(response) ** 2) * hertz[-1] / (band.sample_rate / 2)
    return _filtered(sections, (rng.normal(0, passed**-0.5, PAGE) for _ in itertools.count()))


def _morse(band: Band, rng: Generator) -> Iterator[Doubles]:
    """1 during random dots and dashes, and 0 in the gaps within and between letters."""
    edges = [0.0]
    for seconds in _clock(band):
        while edges[-1] <= seconds[-1]:
            up = edges[-1] + DOT_SECONDS * rng.choice([1, 3])
            edges += [up, up + DOT_SECONDS * rng.choice([1, 1, 3])]
        passed = np.searchsorted(edges, seconds, "right")
        yield (passed % 2).astype(np.float64)
        del edges[: (passed[-1] - 1) // 2 * 2]


def _tone_at(share: float, band: Band, rng: Generator) -> Iterator[Page]:
    hertz = band.inside(share)
    _require_room("a tone", band, hertz, hertz)
    return _lines(band, np.array([hertz]), np.ones(1), rng)


def _lines(band: Band, hertz: Doubles, sizes: Doubles, rng: Generator) -> Iterator[Page]:
    starts = rng.random(len(hertz))
    one_page = phasor(np.outer(hertz, np.arange(PAGE) / band.sample_rate))
    for seconds in _clock(band):
        yield np.einsum("l,ln->n", sizes * phasor(starts + hertz * seconds[0]), one_page)


def _on_carrier(band: Band, hertz: Iterable[NDArray[Any]]) -> Iterator[Page]:
    return map(phasor, map(Integrator(band.sample_rate), hertz))


def _filtered(sections: Doubles, pages: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    state = np.zeros((len(sections), 2))
    for page in pages:
        filtered, state = signal.sosfilt(sections, page, zi=state)
        yield filtered


def _clock(band: Band) -> Iterator[Doubles]:
    """Each page's seconds."""
    return ((start + np.arange(PAGE)) / band.sample_rate for start in itertools.count(0, PAGE))


def _require_room(what: str, band: Band, low_hz: float, high_hz: float) -> None:
    lowest, highest = band.heard_hz
    if low_hz < lowest - 1e-6:
        beyond = low_hz
    elif high_hz > highest + 1e-6:
        beyond = high_hz
    else:
        return
    cure = "offset_hz" if band.audio and beyond < 0 else f"sample_rate to {2 * abs(beyond):.0f} or more"
    raise SettingsError(
        f"{what} would reach {beyond:.0f} Hz, but sample_rate = {band.sample_rate:g} covers only "
        f"{lowest:g} to {highest:g} Hz. Raise {cure}."
    )
