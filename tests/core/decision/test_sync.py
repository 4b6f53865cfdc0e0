"""Learning from a sync word, with no labels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from symbols import SYNC, errors, framed, noise

from pfdemod import Demodulator
from pfdemod.core.simulation.channels import CHANNELS


@pytest.mark.parametrize(
    "name", ["gaussian", "jammer", "co-channel", "tone", "impulses", "ook", "two-antennas"]
)
@pytest.mark.parametrize("polarity", [1, -1])
def test_it_finds_the_word_and_learns_from_it(name, polarity):
    samples, bits = (part[377:] for part in framed(name, 150_000))
    demodulator = Demodulator(channels=samples.shape[1], **SYNC)
    out = demodulator.process(polarity * samples)
    assert errors(out.bits, bits, 80_000) < 1.2 * errors(CHANNELS[name].bayes(samples), bits, 80_000) + 3e-4
    assert_array_equal(out.frame_starts[-100:], np.arange(1024 - 377, len(bits), 1024)[-100:])
    assert (demodulator.state, demodulator.stats()["sync_losses"]) == ("locked", 0)


@pytest.mark.parametrize(("sync", "frame"), [("EB90", 100), ("1ACFFC1D", 48), ("1ACFFC1D", 10_232)])
def test_other_words_and_frames(sync, frame):
    samples, bits = (part[11:] for part in framed("gaussian", 40 * max(frame, 1000), sync=sync, frame=frame))
    assert errors(Demodulator(sync=sync, frame=frame).process(samples).bits, bits, len(bits) // 2) < 0.002


@pytest.mark.parametrize("kind", ["noise", "silence", "a tone", "data without the word", "repeated data"])
def test_nothing_is_learned_where_there_is_no_word(kind):
    n = 500 * 1024
    data = CHANNELS["gaussian"].draw(n, np.random.default_rng(0))[0]
    samples = {
        "noise": noise(n),
        "silence": np.zeros((n, 2)),
        "a tone": np.exp(2j * np.pi * np.arange(n) / 128),
        "data without the word": data,
        "repeated data": np.tile(data[:1024], (500, 1)),
    }[kind]
    demodulator = Demodulator(**SYNC)
    demodulator.process(samples)
    assert (demodulator.stats()["known"], demodulator.state) == (0, "acquiring")


def test_the_noise_after_a_signal_is_not_learned_and_the_next_signal_is_found():
    samples, bits = framed("gaussian", 51_700)
    demodulator = Demodulator(**SYNC)
    demodulator.process(samples)
    known = demodulator.stats()["known"]
    demodulator.process(0.32 * noise(300_000))
    stats = demodulator.stats()
    assert (stats["state"], stats["sync_losses"]) == ("acquiring", 1)
    assert stats["known"] <= known + 8 * 64  # the last words before the noise may still have been waiting
    assert abs(demodulator.training()["samples"][-64:, 0]).mean() > 0.8
    assert errors(demodulator.process(samples).bits, bits) < 0.002
    assert demodulator.state == "locked"


def test_a_reported_gap_keeps_the_lock():
    samples, _ = framed("gaussian", 60_000)
    demodulator = Demodulator(**SYNC)
    demodulator.process(samples[:30_000])
    demodulator.skip(777)
    assert_array_equal(demodulator.process(samples[30_777:]).frame_starts, np.arange(967, 29_223, 1024))
    assert demodulator.stats()["sync_losses"] == 0


@pytest.mark.parametrize("event", ["slip", "restart", "polarity"])
def test_it_finds_the_word_again(event):
    samples, bits = framed("co-channel", 100_000)
    demodulator = Demodulator(**SYNC)
    demodulator.process(samples[:50_000])
    if event == "restart":
        demodulator.restart()
    start, gain = (50_000, -1) if event == "polarity" else (50_003, 1)
    out = demodulator.process(gain * samples[start:])
    assert (start + out.frame_starts[-1]) % 1024 == 0
    assert errors(out.bits, bits[start:], 25_000) < 0.003
    assert demodulator.stats()["changes"] == (event == "polarity")


def test_one_lost_word_does_not_lose_the_lock():
    samples, _ = framed("gaussian", 60_000)
    samples[40 * 1024 :][:64] = noise(64)
    demodulator = Demodulator(**SYNC)
    demodulator.process(samples)
    assert (demodulator.stats()["sync_losses"], demodulator.stats()["changes"]) == (0, 0)


@pytest.mark.parametrize("settings", [{"alpha": 2.0}, {"method": "knn", "window": 500}])
def test_the_literal_rules_recover_from_a_flip_of_polarity(settings):
    samples, bits = framed("gaussian", 50_000)
    samples[25_000:] *= -1
    assert errors(Demodulator(**settings, **SYNC).process(samples).bits, bits, 40_000) < 0.003


def test_frequent_gaps_after_long_noise_do_not_stop_the_search():
    samples, _ = framed("gaussian", 60_000)
    demodulator = Demodulator(**SYNC)
    demodulator.process(noise(100_000))
    for part in np.split(samples, 10):
        demodulator.skip(1)
        demodulator.process(part[1:])
    assert demodulator.state == "locked"
