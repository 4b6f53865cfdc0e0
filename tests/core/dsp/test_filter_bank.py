import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from pfdemod.core.dsp.blanker import blank
from pfdemod.core.dsp.filter_bank import STEP, Downconverter, FilterBank, Passband

RATE, SIZE = 240_000, 320
SECONDS = np.arange(RATE) / RATE


def transformed(samples):
    bank = FilterBank(RATE)
    return bank, [*bank.push(samples.astype(np.complex64)), *bank.flush()]


def channel(samples, hertz, glide=0, noise=0):
    """24,000 samples a second, flat over 3 kHz each way."""
    bank, steps = transformed(samples)
    centre = bank.size / 2 + hertz / bank.bin_hz
    tuner, parts = Downconverter(SIZE, centre), []
    for step in steps:
        band = Passband(centre - 40, centre + 40, 0, 0, noise)
        parts.append(tuner.take(steps, step.start, step.stop, band, glide))
    return np.concatenate(parts)[: len(samples) // 10]


def test_power_is_welchs_estimate():
    samples = np.random.default_rng(0).normal(size=2 * RATE).view(complex) + np.exp(0.3j * np.arange(RATE))
    bank, steps = transformed(samples)
    start = STEP * bank.hop - bank.size // 8
    second = samples[start : start + STEP * bank.hop + bank.size // 4]
    _, expected = signal.welch(
        second, 1, "hann", bank.size, bank.size // 4, detrend=False, return_onesided=False
    )
    assert_allclose(steps[1].power[1:-1], np.fft.fftshift(expected)[1:-1], rtol=1e-3)


@pytest.mark.parametrize("hertz", [0, 60_000, -118_800])
def test_a_channel_is_the_input_moved_and_decimated(hertz):
    out = channel(np.exp(2j * np.pi * (hertz - 2345) * SECONDS), hertz)
    expected = np.exp(-2j * np.pi * 2345 * SECONDS[::10])
    assert_allclose((out / out[240] * expected[240])[240:-240], expected[240:-240], atol=2e-3)
    assert abs(out[240]) == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("away", [4600, -11_111, 25_030])
def test_neighbours_are_65_db_down(away):
    assert np.abs(channel(np.exp(2j * np.pi * away * SECONDS), 0)[240:-240]).max() < 10 ** (-65 / 20)


def test_a_gliding_channel_has_no_jump_in_phase():
    out = channel(np.exp(1j * np.pi * 1500 * SECONDS**2), 0, glide=0.2)[240:-240]  # both 1500 Hz a second
    assert np.abs(out - out[0]).max() < 5e-3


def test_the_stop_band_is_filled_to_the_floor():
    noise = np.random.default_rng(1).normal(size=2 * RATE).view(complex)
    _, density = signal.welch(
        channel(noise, 30_000, noise=2), 24_000, nperseg=32, detrend=False, return_onesided=False
    )
    assert_allclose(density, 2 / RATE, rtol=0.15)


def test_the_blanker_leaves_keyed_pulses_and_a_burst_of_a_millisecond():
    samples = np.random.default_rng(0).normal(size=40_000).astype(np.float32).view(np.complex64)
    samples[3000:3100] += 50
    samples[9000:10_000] += 6  # about as strong as the blanker's limit
    expected = samples.copy()
    assert blank(samples.view(np.float32), 500) == 0
    assert_allclose(samples, expected)


def test_the_blanker_takes_sparks_and_no_part_of_a_strong_burst():
    for start in range(1000, 1100):
        samples = np.random.default_rng(0).normal(size=8000).astype(np.float32).view(np.complex64)
        samples[start : start + 1500] += 1000
        expected = samples.copy()
        samples[[500, 501, 3333]], expected[[500, 501, 3333]] = 30, 0
        blank(samples.view(np.float32), 100)
        assert_allclose(samples, expected)
