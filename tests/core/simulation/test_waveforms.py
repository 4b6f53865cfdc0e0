from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import fftconvolve, hilbert, welch

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.simulation.station import SILENT
from pfdemod.core.simulation.waveforms import LEVEL, SIGNAL_PHASES, Transmitter, Waveform, modulate

KINDS = [
    Waveform(),
    Waveform(audio=True, offset_hz=1500),
    Waveform(antennas=2, jammer_db=30),
    Waveform(modulation="fsk", baud=9600),
    Waveform(modulation="fsk", baud=9600, audio=True),
    Waveform(modulation="afsk"),
    Waveform(modulation="afsk", deviation_hz=3000, antennas=2),
]


def random_bits(n):
    return np.random.default_rng(1).integers(0, 2, n)


def centres(waveform, n):
    return np.round((np.arange(n) + 0.5) * waveform.samples_per_symbol).astype(int)


def root_raised_cosine(samples_per_symbol, rolloff):
    """From its spectrum, so that it shares nothing with the generator's formula."""
    f = np.abs(np.fft.fftfreq(64 * samples_per_symbol, 1 / samples_per_symbol))
    spectrum = np.cos(np.pi / 2 * np.clip((f - (1 - rolloff) / 2) / rolloff, 0, 1))
    return np.fft.fftshift(np.fft.ifft(spectrum).real)[1:]


@pytest.mark.parametrize("kind", KINDS)
def test_chunking_changes_nothing(kind):
    waveform = replace(kind, snr_db=10, clock_offset=0.0031, drift_hz_per_s=20)
    bits, transmitter = random_bits(600), Transmitter(waveform, seed=3)
    parts = [transmitter.send(chunk) for chunk in np.split(bits, [0, 1, 2, 9, 10, 10, 333])]
    whole = modulate(waveform, bits, seed=3)
    assert_array_equal(np.concatenate([*parts, transmitter.flush()]), whole)
    assert whole.shape == (np.ceil(600 * waveform.samples_per_symbol), waveform.channels)
    assert_allclose(whole.std(axis=0), LEVEL, rtol=0.15)


@pytest.mark.parametrize(
    "waveform",
    [
        Waveform(sample_rate=4800, snr_db=3, offset_hz=70, drift_hz_per_s=2),
        Waveform(sample_rate=9600, snr_db=3, offset_hz=1500, audio=True),
        Waveform(sample_rate=4800, snr_db=2, antennas=2, jammer_db=30),
    ],
)
def test_the_ideal_receiver_makes_the_best_error_rate(waveform):
    bits = random_bits(100_000)
    samples = modulate(waveform, bits)
    signal = samples if waveform.audio else samples.view(np.complex64)
    if waveform.antennas == 2:
        signal = np.linalg.solve(np.cov(signal.T), signal.T).T
    if not waveform.audio:
        signal = signal @ np.exp(-1j * SIGNAL_PHASES[: waveform.antennas])
    t = np.arange(len(signal)) / waveform.sample_rate
    mixed = signal.ravel() * np.exp(
        -2j * np.pi * (waveform.offset_hz * t + waveform.drift_hz_per_s * t**2 / 2)
    )
    matched = fftconvolve(mixed.real, root_raised_cosine(round(waveform.samples_per_symbol), 0.35), "same")
    errors = np.mean((matched[centres(waveform, len(bits))] > 0) != bits)
    assert errors == pytest.approx(waveform.best_error_rate, rel=0.07)


@pytest.mark.parametrize(
    ("waveform", "zero_hz", "one_hz"),
    [
        (Waveform(modulation="fsk", offset_hz=300, deviation_hz=2000, clock_offset=0.02), -1700, 2300),
        (Waveform(modulation="afsk", baud=300, clock_offset=-0.02), 2200, 1200),
        (Waveform(modulation="afsk", baud=300, tones=(2800, 900)), 900, 2800),
    ],
)
def test_keyed_tones(waveform, zero_hz, one_hz):
    bits = random_bits(500)
    samples = modulate(waveform, bits)
    signal = (hilbert(samples, axis=0) if waveform.channels == 1 else samples.view(np.complex64)).ravel()
    hertz = np.angle(signal[1:] * signal[:-1].conj()) * waveform.sample_rate / (2 * np.pi)
    assert_allclose(hertz[centres(waveform, 500)][2:-2], np.where(bits, one_hz, zero_hz)[2:-2], atol=260)


def test_discriminator_audio_slices_to_the_bits():
    waveform, bits = Waveform(modulation="fsk", baud=9600, sample_rate=44_100, audio=True), random_bits(500)
    assert_array_equal(modulate(waveform, bits)[centres(waveform, 500), 0] > 0, bits)


def test_afsk_on_fm_is_the_audio_behind_a_discriminator():
    audio, bits = Waveform(modulation="afsk", baud=4800, tones=(2400, 4800)), random_bits(300)
    iq = modulate(replace(audio, deviation_hz=10_000, offset_hz=500), bits).view(np.complex64).ravel()
    hertz = np.angle(iq[1:] * iq[:-1].conj()) * audio.sample_rate / (2 * np.pi)
    assert_allclose(hertz, 500 + 10_000 * modulate(audio, bits)[1:, 0] / (LEVEL * np.sqrt(2)), atol=1)


def test_the_high_pass_is_a_second_order_butterworth():
    plain, bits = Waveform(modulation="fsk", baud=9600, audio=True), random_bits(40_000)
    (hertz, before), (_, after) = (
        welch(modulate(each, bits)[:, 0], 48_000, nperseg=4800)
        for each in (plain, replace(plain, highpass_hz=300))
    )
    assert_allclose((after / before)[15:300], 1 / (1 + (300 / hertz[15:300]) ** 4), rtol=0.08)


@pytest.mark.parametrize("waveform", KINDS)
def test_a_pause_is_silent(waveform):
    waveform, bits = replace(waveform, jammer_db=-np.inf), random_bits(900)
    bits[300:600] = SILENT
    power = np.mean(modulate(waveform, bits) ** 2, axis=1)
    on, off, again = (power[slice(*centres(waveform, 900)[[at + 10, at + 290]])] for at in (0, 300, 600))
    assert off.max() < 1e-10
    assert_allclose([on.mean(), again.mean()], LEVEL**2, rtol=0.35)


def test_a_rival_is_weaker_higher_and_from_elsewhere():
    waveform, ones = Waveform(antennas=2, offset_hz=400, collision_db=8), np.ones(1200)
    lines = np.fft.fft(modulate(waveform, ones, rival_bits=ones).view(np.complex64), axis=0)
    assert set(np.argsort(-abs(lines[:, 0]))[:2]) == {400, 550}
    assert_allclose(20 * np.log10(abs(lines[400] / lines[550])), 8, atol=0.1)
    assert abs(np.vdot(lines[400], lines[550])) < 0.8 * np.prod(np.linalg.norm(lines[[400, 550]], axis=1))


@pytest.mark.parametrize("kind", [KINDS[1], KINDS[3], KINDS[6]])
def test_chunking_changes_no_collision(kind):
    waveform = replace(kind, snr_db=10, collision_db=3, highpass_hz=200)
    bits, transmitter = random_bits((600, 2)), Transmitter(waveform)
    bits[100:200, 0] = bits[150:400, 1] = bits[590:, 1] = SILENT
    parts = [transmitter.send(*chunk.T) for chunk in np.split(bits, [0, 1, 9, 99, 210, 211, 240, 410, 450])]
    whole = modulate(waveform, bits[:, 0], rival_bits=bits[:, 1])
    assert_array_equal(np.concatenate([*parts, transmitter.flush()]), whole)


def test_a_rivals_bits_must_fit():
    with pytest.raises(SettingsError, match="collision_db"):
        modulate(Waveform(), [0, 1], rival_bits=[1, 1])
    with pytest.raises(DataError, match="1 rival bits for 2 bits"):
        modulate(Waveform(collision_db=3), [0, 1], rival_bits=[1])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modulation": "qam"}, "modulation"),
        ({"baud": 96_000}, "baud"),
        ({"clock_offset": 100}, "clock_offset"),
        ({"modulation": "afsk", "antennas": 2}, "antennas"),
        ({"rolloff": 0}, "rolloff"),
        ({"audio": True}, "offset_hz"),
        ({"tones": (1000, 2000)}, "tones are for afsk"),
        ({"modulation": "afsk", "tones": (1000, 1000)}, "two different frequencies"),
        ({"modulation": "afsk", "tones": (1000, 23_900)}, "sample_rate to 49000"),
        ({"modulation": "afsk", "deviation_hz": 22_000}, "sample_rate to 49600"),
        ({"highpass_hz": 24_000}, "highpass_hz"),
        ({"collision_db": -1}, "collision_db"),
        ({"modulation": "fsk", "audio": True, "collision_db": 6}, "needs I/Q"),
    ],
)
def test_impossible_settings_are_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Waveform(**settings)
