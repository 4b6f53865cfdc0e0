import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from pfdemod.core.cleaning import tracks
from pfdemod.core.cleaning.humps import humps_of
from pfdemod.core.dsp.spectrogram import frames_of, frequencies_of, power_of, prominence
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems.occupancy import are_keyed, find_tone_pair


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize("x", [noise(1000), noise(2000).view(np.complex64)], ids=["real", "complex"])
def test_the_spectrogram_matches_scipy(x):
    frames = frames_of(x[None], 100)
    frequencies, _, expected = signal.spectrogram(x, 1, "hann", 100, 50, detrend=False, return_onesided=False)
    bins = np.round(frequencies_of(frames) * 100).astype(int)
    assert_allclose(frequencies[bins] % 1, frequencies_of(frames) % 1, atol=1e-9)
    assert_allclose(power_of(frames), expected[bins].T, rtol=1e-3, atol=1e-5)


def test_prominence_is_power_over_the_higher_side():
    power = np.random.default_rng(0).exponential(size=(3, 320)).astype(np.float32) * np.repeat([1, 9], 160)
    logs = np.pad(np.log(power).reshape(3, 10, 32).mean(2), ((0, 0), (2, 2)), constant_values=-np.inf)
    sides = (logs[:, :-1] + logs[:, 1:]) / 2
    floor = np.exp(np.maximum(sides[:, :-3], sides[:, 3:]) + np.euler_gamma)
    assert_allclose(prominence(power.astype(np.float32), 256), power / floor.repeat(32, 1), rtol=0.06)


def test_the_best_path_matches_a_search_of_every_path():
    paths = np.array(list(itertools.product(range(14), repeat=4)))
    steps = np.abs(np.diff(paths))
    costs = np.where(steps > tracks.MAX_STEP, tracks.JUMP_COST, tracks.STEP_COST * steps).sum(1)
    for seed in range(20):
        scores = 4 * noise((4, 14), seed)
        best = paths[(scores[np.arange(4), paths].sum(1) - costs).argmax()]
        assert tracks._best_path(scores).tolist() == best.tolist()


def test_sidebands_are_one_hump_and_a_weak_neighbour_another():
    power = np.float32([1, 1, 1, 900, 100, 800, 1, 1, 1, 6, 7, 1, 1, 1.5, 1])
    assert [hump.top for hump in humps_of(power)] == [3, 10]


@pytest.mark.parametrize(("low", "high"), [(1, 1.83), (5.33, 6), (2, 5)])
def test_two_tones_are_found_and_known_to_be_keyed(low, high):
    frequencies = np.where(noise(2000) > 0, low, high).repeat(20)
    spectrum = Spectrum(
        np.cos(2 * np.pi * frequencies.cumsum() / 20).astype(np.float32) + noise(40_000) / 2, 20
    )
    assert find_tone_pair(spectrum, widest=3) == pytest.approx((low, high), abs=0.1)
    assert are_keyed(spectrum, low, high)
    assert not are_keyed(Spectrum(noise(40_000), 20), low, high)
