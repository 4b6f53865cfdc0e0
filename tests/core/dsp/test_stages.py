import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.decimator import Decimator
from pfdemod.core.dsp.equaliser import equalise, neighbours
from pfdemod.core.dsp.levels import two_levels
from pfdemod.core.dsp.lines import follow_sweep
from pfdemod.core.dsp.quality import closure, slicer_llr
from pfdemod.core.dsp.segments import Segmenter
from pfdemod.core.dsp.smoothing import smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum
from pfdemod.core.dsp.transform import rfft
from pfdemod.core.modems.antennas import whiten


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def complex_noise(n, seed=0):
    return noise(2 * n, seed).view(np.complex64)


def tone(n, frequency):
    return np.exp(2j * np.pi * frequency * np.arange(n)).astype(np.complex64)


@pytest.mark.parametrize("x", [noise(500), complex_noise(500), noise(3)], ids=["real", "complex", "short"])
@pytest.mark.parametrize("span", [1, 7, 96])
def test_smoothing_is_a_centred_triangle(x, span):
    triangle = np.convolve(np.ones(span), np.ones(span)) / span**2
    assert_allclose(smooth(x, span), signal.convolve(x, triangle, "same", "direct"), atol=1e-6)


@pytest.mark.parametrize("length", [4, 60, 64, 1000])
def test_the_transform_matches_numpy(length):
    assert_allclose(rfft(noise(length)), np.fft.rfft(noise(length)), atol=1e-4)


def test_interpolation_follows_a_tone():
    times = np.random.default_rng(0).uniform(1, 90, 200)
    assert_allclose(
        sample_at(tone(400, 0.3 / OVERSAMPLING), times), np.exp(2j * np.pi * 0.3 * times), atol=2e-3
    )


@pytest.mark.parametrize("samples_per_symbol", [5, 36.75, 2.2])
def test_a_band_is_moved_to_zero_and_resampled(samples_per_symbol):
    n = int(1000 * samples_per_symbol)
    spectrum = Spectrum(
        tone(n, 0.7 / samples_per_symbol) + tone(n, -0.5 / samples_per_symbol), samples_per_symbol
    )
    band = spectrum.band(0.5, flat=0.3, stop=0.8)[400:-400]
    frequency = 0.7 * spectrum.samples_per_symbol / samples_per_symbol - spectrum.nearest(0.5)
    expected = tone(len(band) + 400, frequency / OVERSAMPLING)[400:]
    assert_allclose(band / np.abs(band).mean(), expected, atol=0.01)


@pytest.mark.parametrize(("channels", "centre"), [(1, 0), (2, 0.21), (4, -0.1)])
def test_the_decimator_matches_scipy_however_it_is_fed(channels, centre):
    x = noise((1000, channels))
    taps = (
        signal.firwin(61, 1 / 5, window=("kaiser", 6.5), scale=False)
        * tone(61, centre)
        / tone(61, centre)[30]
    )
    expected = signal.convolve(x.view(np.complex64) if channels > 1 else x, taps[:, None], "same")[::5]
    decimator = Decimator(5, channels, centre)
    whole = np.concatenate([decimator.push(x), decimator.flush()])
    assert_allclose(whole.view(np.complex64) if channels > 1 else whole, expected, atol=1e-5)
    assert_array_equal(
        np.concatenate([*map(decimator.push, np.split(x, [0, 1, 33, 700])), decimator.flush()]), whole
    )


def test_segments_overlap_by_their_margins():
    segmenter = Segmenter(core=10, margin=3)
    stream = np.arange(35, dtype=np.float32)[:, None]
    segments = [
        each for part in np.split(stream, [1, 12, 13]) for each in segmenter.push(part)
    ] + segmenter.flush()
    spans = [(each.start, each.samples[0, 0], each.samples[-1, 0], each.core_end) for each in segments]
    assert spans == [(0, 0, 12, 10), (7, 7, 22, 20), (17, 17, 32, 30), (19, 19, 34, 35)]


def test_a_line_is_followed_through_a_sweep_and_a_jump():
    n = np.arange(3000)
    turns = -0.2 * n + 5e-5 * n**2 + 0.3 * (n > 2000)
    line = (np.exp(2j * np.pi * turns) + 0.2 * complex_noise(len(n))).astype(np.complex64)
    error = follow_sweep(line, 0.45, 32, (64, 16, 4)) - turns
    assert np.quantile(np.abs(error - np.rint(error[1000])), 0.99) < 0.1


def test_the_midpoint_is_not_drawn_to_the_commoner_level():
    flags = np.tile(np.float32([5, 5, 5, 5, 5, 5, 5, 3]), 100)
    assert_allclose(two_levels(flags)[0][200:-200], 4, atol=0.02)


def test_the_levels_hold_up_to_the_ends_of_a_mistuned_burst():
    sent = np.sign(noise(600))
    heard = np.concatenate([3 * noise(500, seed=1), sent + 5, 3 * noise(500, seed=2)])
    offset, gain = two_levels(heard)
    assert_allclose(((heard - offset) * gain)[500:-500][16:-16], sent[16:-16], atol=0.3)


def test_the_equaliser_opens_an_eye():
    sent = np.sign(noise(3000))
    heard = signal.convolve(sent, np.float32([0.25, 1, 0.35]), "same") + 0.05 * noise(3000, seed=1)
    opened = equalise(heard, neighbours(heard, [-3, -2, -1, 1, 2, 3]))
    assert np.median(closure(heard)) > 0.1
    assert np.median(closure(opened)) < 0.01
    assert_array_equal(np.sign(opened), sent)


def test_a_slicers_llr_foretells_its_errors():
    sent = np.sign(noise(100_000))
    llr = slicer_llr(7 * (sent + 0.4 * noise(100_000, seed=1)))
    assert np.sum(1 / (1 + np.exp(np.abs(llr)))) == pytest.approx(np.sum(llr * sent < 0), rel=0.25)


def test_whitening_nulls_a_jammer_in_the_quiet_beam():
    jammer = complex_noise(5000, seed=1)
    beams = np.array(
        whiten(np.outer(100 * jammer, np.complex64([1, 0.5j])) + complex_noise(10_000).reshape(-1, 2))
    )
    assert_allclose(np.cov(beams), np.eye(2), atol=1e-3)
    assert abs(np.corrcoef(beams[0], jammer)[0, 1]) < 0.01
