from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import fftconvolve, hilbert

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.waveforms import LEVEL, SIGNAL_PHASES, Transmitter, Waveform, modulate

KINDS = [
    Waveform(),
    Waveform(audio=True, offset_hz=1500),
    Waveform(antennas=2, jammer_db=30),
    Waveform(modulation="fsk", baud=9600),
    Waveform(modulation="fsk", baud=9600, audio=True),
    Waveform(modulation="afsk"),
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


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modulation": "qam"}, "modulation"),
        ({"baud": 96_000}, "baud"),
        ({"clock_offset": 100}, "clock_offset"),
        ({"modulation": "afsk", "antennas": 2}, "antennas"),
        ({"rolloff": 0}, "rolloff"),
        ({"audio": True}, "offset_hz"),
    ],
)
def test_impossible_settings_are_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Waveform(**settings)
