import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from pfdemod import DataError, SettingsError
from pfdemod.core.simulation.channels import CHANNELS, Gaussian, Published
from pfdemod.core.simulation.linear import LinearReceiver
from pfdemod.core.simulation.pilots import pilot_labels, with_sync
from pfdemod.core.simulation.registry import make_channel


def draw(channel, n=200_000, seed=1):
    return channel.draw(n, np.random.default_rng(seed))


@pytest.mark.parametrize("name", CHANNELS)
def test_llr_is_true_to_the_samples(name):
    """Only the generator's own density predicts how many errors its decisions make."""
    channel = CHANNELS[name]
    samples, bits = draw(channel)
    assert (samples.shape, samples.dtype) == ((len(bits), channel.channels), np.float32)
    errors = np.count_nonzero(channel.bayes(samples) != bits)
    predicted = expit(-np.abs(channel.llr(samples))).sum()
    assert predicted > 50
    assert abs(errors - predicted) < 4 * np.sqrt(predicted)


@pytest.mark.parametrize("name", CHANNELS)
def test_the_seed_fixes_the_samples(name):
    assert_array_equal(draw(CHANNELS[name], 99)[0], draw(CHANNELS[name], 99)[0])
    assert draw(CHANNELS[name], 0)[0].shape == (0, CHANNELS[name].channels)


def test_published_model_has_the_published_moments():
    samples, bits = draw(Published(a=10, b=30, h=-0.5, r=0.6, sigma=2, zeta=3))
    noise = samples - np.outer(bits - 0.5, [10, 30])
    assert_allclose(noise.mean(axis=0), 0, atol=0.05)
    assert_allclose(np.cov(noise.T), [[4 + 36, 2.4 - 18], [2.4 - 18, 4 + 9]], rtol=0.02)


@pytest.mark.parametrize(
    ("b", "h", "r", "best"), [(2, 1, 1, 1.0), (1, -1, -1, 1.0), (1, 1, 1, 0.5079), (1, -1, 1, 0.5793)]
)
def test_singular_noise(b, h, r, best):
    channel = Published(a=1, b=b, h=h, r=r)
    samples, bits = draw(channel)
    assert channel.best_accuracy == pytest.approx(best, abs=1e-4)
    assert np.mean(channel.bayes(samples) == bits) == pytest.approx(best, abs=0.005)
    assert np.mean(LinearReceiver.fit(samples, bits).decide(samples) == bits) == pytest.approx(
        best, abs=0.005
    )


def test_gaussian_follows_the_textbook_curve():
    assert 1 - Gaussian(ebn0_db=9.6).best_accuracy == pytest.approx(1e-5, rel=0.05)


@pytest.mark.parametrize("name", ["co-channel", "tone", "impulses", "ook"])
def test_interference_defeats_the_linear_receiver(name):
    samples, bits = draw(CHANNELS[name])
    linear = np.mean(LinearReceiver.fit(samples, bits).decide(samples) != bits)
    assert linear > 4 * np.mean(CHANNELS[name].bayes(samples) != bits)


def test_linear_receiver_needs_both_classes():
    with pytest.raises(DataError, match="ones and zeros"):
        LinearReceiver.fit(np.ones((5, 2), np.float32), np.ones(5, np.uint8))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("published", {"r": 1.5}, "r = 1.5 must be from -1 to 1"),
        ("tone", {"r": 0.5}, "has no r; it takes ebn0_db, interference_db"),
        ("ook", {"ebn0_db": float("nan")}, "ebn0_db = nan"),
    ],
)
def test_bad_parameters_are_named(name, parameters, message):
    with pytest.raises(SettingsError, match=message):
        make_channel(name, **parameters)


@pytest.mark.parametrize("start", [0, 7, 33])
def test_known_symbols_keep_their_place_in_the_stream(start):
    bits = draw(Gaussian(), 100)[1]
    index = start + np.arange(100)
    labels = pilot_labels(bits, train=12, pilots=3, frame=10, start=start)
    assert_array_equal(labels, np.where((index < 12) | (index % 10 < 3), bits.astype(int), -1))
    expected = [[1, 0, 1][i % 10] if i % 10 < 3 else bit for i, bit in zip(index, bits, strict=True)]
    assert_array_equal(with_sync(bits, [1, 0, 1], 10, start), expected)
