"""With default settings, near the best possible on ordinary channels and on awkward ones."""

import numpy as np
import pytest
from symbols import errors, noise, piloted

from pfdemod import Demodulator
from pfdemod.core.simulation.channels import CHANNELS, Published

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
N, SETTLED = 200_000, 20_000


def decide(samples, labels):
    return Demodulator(channels=samples.shape[1]).process(samples, labels)


@pytest.mark.parametrize("name", CHANNELS)
def test_errors_are_near_bayes_and_the_llr_tells_how_many(name):
    samples, bits, labels = piloted(name, N)
    out = decide(samples, labels)
    made = errors(out.bits, bits, SETTLED)
    assert made <= 1.08 * errors(CHANNELS[name].bayes(samples), bits, SETTLED) + 1e-4
    implied = np.mean(0.5 - 0.5 * np.tanh(abs(out.llr[SETTLED:]) / 2))
    assert implied == pytest.approx(made, rel=0.25, abs=5e-4)


@pytest.mark.parametrize("name", ["gaussian", "jammer", "co-channel", "tone", "ook"])
@pytest.mark.parametrize(("known", "worst"), [(40, 0.2), (300, 0.02)])
def test_a_short_preamble_is_enough(name, known, worst):
    excess = []
    for seed in range(3):
        samples, bits, labels = piloted(name, 5000, seed, train=known, pilots=0)
        best = errors(CHANNELS[name].bayes(samples), bits, known)
        excess.append(errors(decide(samples, labels).bits, bits, known) - best)
    assert np.mean(excess) < worst


MIXING = np.random.default_rng(1).normal(size=(8, 8))
RECEIVERS = {
    "tiny": lambda x: x * 1e-60,
    "far off zero": lambda x: x + 1e9,
    "channels of unlike scale": lambda x: x * [1e-8, 1e8],
    "clipped": lambda x: x.clip(-2.2, 2.2),
    "8 bits": lambda x: (25 * x + 127.5).astype(np.uint8),
    "a dead channel": lambda x: np.c_[x, np.full(len(x), 7)],
    "duplicated channels": lambda x: np.c_[x, 2 * x],
    "mixed into eight": lambda x: np.c_[x, noise(len(x), 1, 6)] @ MIXING,
}


@pytest.mark.parametrize("receiver", RECEIVERS)
def test_what_the_receiver_does_to_the_samples_hardly_matters(receiver):
    samples, bits, labels = piloted("tone", 60_000)
    best = errors(CHANNELS["tone"].bayes(samples), bits, SETTLED)
    assert (
        errors(decide(RECEIVERS[receiver](samples.astype(float)), labels).bits, bits, SETTLED) < 1.12 * best
    )


@pytest.mark.parametrize("name", ["gaussian", "tone"])
@pytest.mark.parametrize("fault", ["90% ones", "5% wrong", "zeros first"])
def test_poor_labels_cost_little(name, fault):
    samples, bits, labels = piloted(name, N)
    chance = np.random.default_rng(1).random(N)
    if fault == "90% ones":
        labels[(bits == 0) & (chance < 8 / 9)] = -1
    elif fault == "5% wrong":
        labels[(labels >= 0) & (chance < 0.05)] ^= 1
    else:
        order = np.argsort(bits[:10_000])
        samples[:10_000], labels[:10_000] = samples[order], labels[order]
    best = errors(CHANNELS[name].bayes(samples), bits, SETTLED)
    assert errors(decide(samples, labels).bits, bits, SETTLED) < 1.15 * best + 1e-4


@pytest.mark.parametrize("r", [-1.0, 1.0])
def test_noise_that_cancels_leaves_no_errors(r):
    samples, bits, labels = piloted(Published(a=1, b=3, r=r, zeta=0), 30_000)
    assert errors(decide(samples, labels).bits, bits, 1000) == 0


def test_one_channel():
    samples, bits, labels = piloted("gaussian", N)
    decided = Demodulator(channels=1).process(samples[:, 0], labels).bits
    assert errors(decided, bits, SETTLED) < 1.08 * errors(samples[:, 0] > 0, bits, SETTLED)


def test_a_neighbour_on_two_antennas_under_a_jammer():
    samples, bits, labels = piloted("co-channel", N)
    mixed = np.c_[samples, 30 * noise(N, 1)] @ MIXING[:4, :4]
    best = errors(CHANNELS["co-channel"].bayes(samples), bits, SETTLED)
    assert errors(decide(mixed, labels).bits, bits, SETTLED) < 1.2 * best


@pytest.mark.parametrize("value", [0.0, 5.0])
def test_constant_samples_are_no_signal(value):
    demodulator = Demodulator()
    demodulator.process(np.full((3000, 2), value), np.random.default_rng(0).integers(0, 2, 3000))
    assert demodulator.stats()["state"] == "no-signal"
