from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import find_peaks, hilbert, periodogram

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.station import SILENT
from pfdemod.core.simulation.troubles import KINDS
from pfdemod.core.simulation.waveforms import SIGNAL_PHASES, Transmitter, Waveform, modulate

RATE = 48_000
IQ = Waveform(offset_hz=-1000, sample_rate=RATE)
AUDIO = Waveform(audio=True, offset_hz=1500, sample_rate=RATE)
HALF_WIDTH_HZ = 1200 * 1.35 / 2
either_form = pytest.mark.parametrize("waveform", [IQ, AUDIO], ids=["iq", "audio"])


def alone(waveform, trouble, seconds=2):
    """The trouble at each antenna, in units of the signal's rms."""
    waveform, n = replace(waveform, troubles=[trouble]), round(seconds * waveform.baud)
    pause, keyed = (
        modulate(waveform, bits) for bits in (np.full(n, SILENT), np.arange(min(n, 600)) // 3 % 2)
    )
    if waveform.channels > 1:
        pause, keyed = pause.view(np.complex64), keyed.view(np.complex64)
    return (pause / np.std((keyed - pause[: len(keyed)])[:, 0])).squeeze()


def decibels(samples):
    return 10 * np.log10(np.mean(abs(samples) ** 2))


def spectrum(samples):
    """Hertz, and the power in each bin."""
    hertz, density = periodogram(samples, RATE, "hann", detrend=False, return_onesided=np.isrealobj(samples))
    return hertz, density * RATE / len(samples)


def lines(samples):
    hertz, power = spectrum(samples)
    return np.sort(hertz[find_peaks(power, power.max() / 100)[0]])


def frequency(samples):
    """Hertz, sample by sample."""
    iq = hilbert(samples)[5000:-5000] if np.isrealobj(samples) else samples
    return np.angle(iq[1:] * iq[:-1].conj()) * RATE / (2 * np.pi)


@either_form
@pytest.mark.parametrize(
    "kind", ["dc", "hum", "tone", "wandering-tone", "sweeping-tone", "neighbour", "voice"]
)
def test_a_steady_trouble_has_its_level(waveform, kind):
    assert decibels(alone(waveform, f"{kind}:17")) == pytest.approx(17, abs=0.3)


@either_form
def test_dc_is_constant(waveform):
    assert np.std(alone(waveform, "dc")) < 1e-3


def test_hum_is_the_mains_and_its_harmonics():
    assert_allclose(lines(alone(AUDIO, "hum")), [50, 100, 150, 200, 250, 350])


@pytest.mark.parametrize(
    ("waveform", "low", "high"),
    [
        (IQ, -1600, -400),
        (AUDIO, 900, 2100),
        (Waveform(modulation="afsk"), 1200, 2200),
        (Waveform(modulation="afsk", baud=300, tones=(600, 800)), 600, 800),
        (Waveform(modulation="fsk", baud=9600, audio=True), 500, 4800),
    ],
)
def test_a_tone_lies_in_the_signal(waveform, low, high):
    (hertz,) = lines(alone(waveform, "tone", seconds=1))
    assert low < hertz < high


def test_a_keyed_tone_sends_dots_and_dashes():
    size = abs(alone(IQ, "keyed-tone:20", seconds=6))
    lengths = np.diff(np.flatnonzero(np.diff(size > 5))) / RATE
    assert set(np.round(lengths, 2)) == {0.06, 0.18}
    assert np.median(size[size > 5]) == pytest.approx(10, rel=0.03)


def test_a_wandering_tone_moves_slowly_inside_the_signal():
    hertz = frequency(alone(IQ, "wandering-tone", seconds=13)) - IQ.offset_hz
    assert np.ptp(hertz) > 200
    assert abs(hertz).max() < HALF_WIDTH_HZ / 2
    assert abs(np.diff(hertz[::RATE])).max() < 210


def test_a_sweep_crosses_the_signal_in_four_seconds():
    hertz = frequency(alone(IQ, "sweeping-tone", seconds=8)) - IQ.offset_hz
    assert_allclose([hertz.min(), hertz.max()], [-HALF_WIDTH_HZ, HALF_WIDTH_HZ], atol=1)
    assert abs(hertz.argmax() - hertz.argmin()) / RATE == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(("waveform", "count"), [(IQ, 11), (AUDIO, 6)])
def test_a_comb_has_even_teeth_with_one_in_the_signal(waveform, count):
    samples = alone(waveform, "comb:6")
    hertz = lines(samples)
    assert_allclose(np.diff(hertz), np.full(count - 1, 2930), atol=1)
    assert abs(hertz - waveform.offset_hz).min() < 600
    assert decibels(samples) == pytest.approx(6 + 10 * np.log10(count), abs=0.3)


@either_form
def test_sparks_are_frequent_varied_and_band_limited(waveform):
    samples = alone(waveform, "sparks:30", seconds=6)
    peaks = abs(samples[find_peaks(abs(samples), 2, distance=8)[0]])
    assert len(peaks) == pytest.approx(600, rel=0.15)
    low, median, high = 20 * np.log10(np.percentile(peaks, [10, 50, 90]))
    assert median == pytest.approx(30, abs=1)
    assert high - low > 10
    hertz, power = spectrum(samples)
    assert power[abs(hertz) > 23_500].mean() < power.mean() / 20


@either_form
def test_crackle_is_a_fifth_of_a_symbol_at_each_crest_of_the_mains(waveform):
    crests = alone(waveform, "crackle:30").reshape(200, RATE // 100)
    arcing = abs(crests).mean(axis=0) > 1
    assert arcing.sum() == 8
    assert decibels(crests[:, arcing]) == pytest.approx(30, abs=0.5)


@pytest.mark.parametrize(
    ("waveform", "trouble", "expected_hz"),
    [
        (IQ, "voice", -1000 + HALF_WIDTH_HZ / 2),
        (IQ, "neighbour", 18_000),
        (replace(IQ, offset_hz=9000), "neighbour", -16_000),
        (replace(AUDIO, offset_hz=12_000), "voice", 12_000 + HALF_WIDTH_HZ / 2),
    ],
)
def test_a_voice_is_frequency_modulated(waveform, trouble, expected_hz):
    hertz = frequency(alone(waveform, trouble))
    assert (hertz.mean(), hertz.std()) == pytest.approx((expected_hz, 1500), abs=50)


def test_a_voice_in_low_audio_is_the_speech_itself():
    hertz, power = spectrum(alone(AUDIO, "voice"))
    assert power[(hertz > 200) & (hertz < 3500)].sum() > 0.97 * power.sum()


def test_each_trouble_has_its_own_direction():
    turns = [np.exp(1j * np.diff(SIGNAL_PHASES)[0])]
    for kind in KINDS:
        first, second = alone(replace(IQ, antennas=2), kind, seconds=0.5).T
        turns.append(np.vdot(first, second) / np.vdot(first, first))
    assert_allclose(np.abs(turns), 1, rtol=1e-3)
    apart = abs(np.angle(np.outer(turns, np.conj(turns)))) + np.eye(len(turns))
    assert apart.min() > 0.25
    assert apart[0].min() > 0.99


@pytest.mark.parametrize("waveform", [replace(IQ, antennas=2), AUDIO])
def test_the_samples_depend_on_the_seed_alone(waveform):
    waveform, bits = replace(waveform, troubles=list(KINDS)), np.arange(1500) % 2
    transmitter = Transmitter(waveform, seed=3)
    parts = [transmitter.send(chunk) for chunk in np.split(bits, [0, 1, 9, 10, 10, 333, 1400])]
    whole = modulate(waveform, bits, seed=3)
    assert_array_equal(np.concatenate([*parts, transmitter.flush()]), whole)
    assert np.std(modulate(waveform, bits, seed=4) - whole) > np.std(whole) / 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"troubles": ["rain"]}, "'rain' is not one of dc, hum"),
        ({"troubles": ["tone:loud"]}, "needs a level"),
        ({"troubles": ["tone:nan"]}, "needs a level"),
        ({"troubles": ["tone:61"]}, "from -60 to 60"),
        ({"troubles": ["tone", "tone:3"]}, "given twice"),
        ({"troubles": "tone"}, "must be a list"),
        ({"troubles": ["neighbour"], "sample_rate": 24_000}, "sample_rate to 25620"),
        ({"troubles": ["voice"], "sample_rate": 9600}, "a voice would reach"),
        ({"troubles": ["tone"], "offset_hz": 23_900}, "a tone would reach"),
    ],
)
def test_impossible_troubles_are_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Waveform(**settings)
