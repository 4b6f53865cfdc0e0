"""Forgetting: when the channel changes, when it drifts, and when it only seems to."""

import numpy as np
import pytest
from symbols import errors, noise, piloted, turned

from pfdemod import Demodulator
from pfdemod.core.simulation.channels import CHANNELS, Gaussian


@pytest.mark.parametrize(
    ("before", "after", "gain"),
    [
        ("gaussian", "gaussian", -1),
        ("gaussian", "gaussian", 0.01),
        ("gaussian", "co-channel", 1),
        ("jammer", "gaussian", 1),
        ("tone", "ook", 100),
    ],
)
@pytest.mark.parametrize("at", [40_900, 45_000])
def test_it_recovers_within_512_pilots(before, after, gain, at):
    demodulator = Demodulator()
    samples, _, labels = piloted(before, at)
    demodulator.process(samples, labels)
    samples, bits, labels = piloted(after, 50_000, 1, train=0, start=at)
    made = errors(demodulator.process(gain * samples, labels).bits, bits, 8192)
    assert made < 1.5 * errors(CHANNELS[after].bayes(samples), bits, 8192) + 0.002
    stats = demodulator.stats()
    assert stats["changes"] == 1
    assert stats["window_used"] <= np.sum(labels >= 0)
    assert 1 - stats["p_star"] < 2 * made + 0.005


def test_the_window_shortens_under_drift_and_grows_back():
    samples, bits, labels = piloted("gaussian", 500_000)
    samples = turned(samples, np.minimum(np.arange(500_000), 200_000) * np.pi / 200_000)
    demodulator = Demodulator()
    assert (
        errors(demodulator.process(samples[:200_000], labels[:200_000]).bits, bits[:200_000], 60_000) < 0.002
    )
    assert demodulator.stats()["window_used"] < 2000
    assert demodulator.stats()["drifts"] > 0
    demodulator.process(samples[200_000:], labels[200_000:])
    assert demodulator.stats()["window_used"] == 10_000


@pytest.mark.parametrize("name", CHANNELS)
def test_a_calm_channel_is_neither_forgotten_nor_fitted_again(name):
    samples, _, labels = piloted(name, 1_000_000)
    demodulator = Demodulator(channels=samples.shape[1])
    demodulator.process(samples[:20_000], labels[:20_000])
    fits = demodulator.stats()["fits"]
    demodulator.process(samples[20_000:], labels[20_000:])
    stats = demodulator.stats()
    assert (stats["fits"], stats["changes"], stats["drifts"], stats["state"]) == (fits, 0, 0, "locked")


def test_a_burst_on_the_pilots_does_not_cost_the_training():
    samples, bits, labels = piloted("tone", 60_000)
    samples[30 * 1024 :][:64] = 20 * noise(64)
    demodulator = Demodulator()
    assert errors(demodulator.process(samples, labels).bits, bits, 32_000) < 0.035
    assert demodulator.stats()["window_used"] == 10_000


@pytest.mark.parametrize("pilots", [0, 64])
def test_a_signal_that_vanishes_and_returns_shows(pilots):
    samples, bits, labels = piloted("gaussian", 60_000, pilots=pilots)
    samples[20_000:40_000] = 0.32 * noise(20_000)
    demodulator, states = Demodulator(), []
    for part in np.split(np.arange(60_000), 3):
        decided = demodulator.process(samples[part], labels[part]).bits
        states.append(demodulator.state)
    assert states == ["locked", "no-signal", "locked"]
    assert errors(decided, bits[40_000:], 10_000) < 0.003


@pytest.mark.parametrize("seed", range(4))
def test_a_signal_that_comes_in_bursts_is_decided_from_the_start_of_each(seed):
    samples, bits, labels = piloted("co-channel", 400_000, seed)
    on = (np.arange(400_000) % 20_000 < 5000) | (np.arange(400_000) < 20_000)
    samples[~on] = 0.3 * noise(np.sum(~on))
    assert errors(Demodulator().process(samples, labels).bits[on], bits[on], 20_000) < 0.003


@pytest.mark.parametrize("other_channel", [0, 1])
def test_a_dead_channel_that_comes_alive_is_learned(other_channel):
    samples, bits, labels = piloted("gaussian", 60_000, train=12_000)
    samples[:, 1] *= other_channel
    samples[:30_000, 0] = 0
    assert errors(Demodulator().process(samples, labels).bits, bits, 42_000) < 0.003


def test_a_long_labelled_run_of_one_bit_leaves_the_other_its_training():
    samples, bits, labels = piloted("tone", 100_000)
    demodulator = Demodulator()
    demodulator.process(samples[:10_000], labels[:10_000])
    zeros = samples[bits == 0]
    demodulator.process(zeros, (np.arange(len(zeros)) == 15_000).astype(int))
    assert errors(demodulator.process(samples).bits, bits) < 0.04


@pytest.mark.parametrize(("gain", "state"), [(1.3, "locked"), (np.nan, "no-signal")])
def test_the_state_without_labels(gain, state):
    samples, _, labels = piloted(Gaussian(ebn0_db=20), 20_000, pilots=0)
    demodulator = Demodulator()
    demodulator.process(samples, labels)
    demodulator.process(gain * samples)
    assert demodulator.stats()["state"] == state


def test_idle_data_of_one_bit_is_still_a_signal():
    samples, bits, labels = piloted("gaussian", 20_000, pilots=0)
    demodulator = Demodulator()
    demodulator.process(samples, labels)
    demodulator.process(samples[bits == 1])
    assert demodulator.stats()["state"] == "locked"
