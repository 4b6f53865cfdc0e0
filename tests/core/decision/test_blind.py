"""Learning from its own decisions."""

import numpy as np
import pytest
from symbols import errors, noise, piloted, turned

from pfdemod import Demodulator
from pfdemod.core.decision.teachers.clusters import fold, whitened
from pfdemod.core.simulation.channels import CHANNELS, Gaussian


def errors_either_way(decided, sent, start):
    return 0.5 - abs(0.5 - errors(decided, sent, start))


@pytest.mark.parametrize("name", ["gaussian", "jammer", "two-antennas"])
def test_it_finds_a_signal_after_long_noise(name):
    samples, bits, _ = piloted(name, 100_000)
    demodulator = Demodulator(channels=samples.shape[1], blind=True)
    demodulator.process(noise(1_000_000, 1, samples.shape[1]))
    assert demodulator.stats()["known"] == 0
    decided = demodulator.process(3 * samples[:, ::-1] + 5).bits
    assert errors_either_way(decided, bits, 5000) < 1.2 * errors(CHANNELS[name].bayes(samples), bits) + 2e-4
    stats = demodulator.stats()
    assert (stats["state"], stats["blind"], stats["p_star"]) == ("locked", True, None)


def test_a_long_run_of_one_bit_swallows_nothing_and_flips_nothing():
    samples, bits, _ = piloted("gaussian", 400_000)
    demodulator = Demodulator(blind=True)
    demodulator.process(samples[:20_000])
    demodulator.process(samples[bits == 1])
    demodulator.process(noise(100_000))
    assert demodulator.stats()["state"] == "no-signal"
    assert errors(demodulator.process(samples).bits, bits) < 0.0015


def test_it_follows_a_turning_phase():
    samples, bits, _ = piloted("gaussian", 600_000)
    decided = Demodulator(blind=True).process(turned(samples, np.arange(600_000) * np.pi / 300_000)).bits
    assert errors(decided, bits) < 0.004


def test_whitening_and_folding_match_numpy():
    samples = np.random.default_rng(0).uniform(size=(600, 2)) @ [[3, 1], [0, 0.1]] + 9
    centred = (samples - samples.mean(0)).T
    a, b = rows = np.linalg.solve(np.linalg.cholesky(centred @ centred.T / 600), centred)
    np.testing.assert_allclose(whitened(samples), rows, atol=1e-9)
    features = np.array([a, b, a * a, a * b, b * b])
    sums, moments = fold(rows, 100)
    np.testing.assert_allclose(sums, features.reshape(5, 6, 100).sum(1), atol=1e-9)
    np.testing.assert_allclose(moments, features @ features.T / 600, atol=1e-9)


def test_the_noise_beside_a_burst_is_not_learned():
    samples = piloted(Gaussian(ebn0_db=15), 2000)[0]
    samples[:640] = 0.6 * noise(640)
    demodulator = Demodulator(blind=True)
    demodulator.process(samples)
    assert abs(demodulator.training()["samples"][:, 0]).min() > 0.4
