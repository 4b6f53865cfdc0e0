import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pfdemod.core.combining.aligning import Joint, aligned
from pfdemod.core.combining.cancelling import cancelled
from pfdemod.core.combining.deciding import JointRule
from pfdemod.core.combining.locking import BIN_SECONDS, Lock, delay_of, lag_and_frequency, outline
from pfdemod.core.combining.matching import match
from pfdemod.core.combining.soft import Soft
from pfdemod.core.simulation.radios import Radio

BAUD, RATE = 1000, 48_000


def symbols(count, seed=0):
    return np.random.default_rng(seed).choice([-1.0, 1.0], count)


def llr_of(sent, size, seed):
    """`size` is the level over the noise's deviation, and may differ from symbol to symbol."""
    return np.float32(2 * size * (size * sent + np.random.default_rng(seed).standard_normal(len(sent))))


def soft(llr, start=0.0):
    return Soft(start + np.arange(len(llr)) / BAUD, llr, np.zeros_like(llr))


def noise(count, seed=0):
    return np.random.default_rng(seed).standard_normal(2 * count, np.float32).view(np.complex64)


@pytest.mark.parametrize("sign", [1, -1])
def test_symbols_too_weak_to_read_are_found_among_many(sign):
    sent = symbols(20_000)
    probe, other = soft(llr_of(sent[7000:8000], 1, 1), start=2), soft(sign * llr_of(sent, 1, 2))
    found = match(probe, other, BAUD, (-2, 17))
    assert found.offset == pytest.approx(5, abs=0.3 / BAUD)
    assert found.is_whole


def test_strangers_and_idle_flags_match_nowhere_and_a_header_only_in_part():
    ours, theirs = symbols(1000), symbols(20_000, seed=1)
    assert match(soft(llr_of(ours, 3, 1)), soft(llr_of(theirs, 3, 2)), BAUD, (0, 19)) is None
    flags = np.tile([1.0] * 7 + [-1], 500)
    assert match(soft(llr_of(flags[:1000], 3, 1)), soft(llr_of(flags, 3, 2)), BAUD, (0, 3)) is None
    theirs[5000:5300] = ours[:300]
    assert not match(soft(llr_of(ours, 3, 1)), soft(llr_of(theirs, 3, 2)), BAUD, (0, 19)).is_whole


@pytest.mark.parametrize("fader", [0, 1])
@pytest.mark.parametrize("slip", [-1, 0, 1])
def test_a_slip_and_a_flip_in_one_radios_fade_are_undone(fader, slip):
    sent, fade = symbols(1200), slice(500, 620)
    times, llr = [np.arange(1200.0), np.arange(1200) * 1.001 + 0.7], [llr_of(sent, 5, k) for k in (1, 2)]
    in_the_fade = np.linspace(times[fader][500], times[fader][620], 120 + slip, endpoint=False)
    times[fader] = np.r_[times[fader][: fade.start], in_the_fade, times[fader][fade.stop :]]
    llr[fader] = np.r_[llr[fader][:500], llr_of(np.zeros(120 + slip), 0.2, 3), -llr[fader][fade.stop :]]
    total = aligned(Joint(times[0], llr[0][:, None]), times[1], llr[1]).llr.sum(1)
    assert_array_equal(np.sign(total) * np.sign(total[0]), sent * sent[0])
    assert np.abs(total[700:]).mean() == pytest.approx(100, rel=0.05)


def test_the_potential_learns_what_a_spark_looks_like_and_is_never_surer_than_the_sum():
    rng, sent = np.random.default_rng(0), symbols(30_000)
    llr = np.c_[llr_of(sent, 2.5, 1), llr_of(sent, 2.5, 2)]
    hit = rng.random(len(sent)) < 0.05
    llr[hit, 0] = 45 * rng.choice([-1, 1], hit.sum())
    rule = JointRule(2)
    assert not rule.decide(llr[:100]).any()
    for start in range(0, 10_000, 1000):
        rule.learn(llr[start : start + 1000], (sent[start : start + 1000] > 0).view(np.uint8))
    decided, total = rule.decide(llr[10_000:]), llr[10_000:].sum(1)
    assert np.mean(decided * sent[10_000:] <= 0) < np.mean(total * sent[10_000:] <= 0) / 10
    assert (np.abs(decided) <= np.abs(total)).all()


@pytest.mark.parametrize("step", [1.0001, 2.5])
def test_a_lock_resamples_and_retunes_as_the_formula_says(step):
    lock, tones = Lock(100.37, step, 0.21), np.array([-0.3, 0.04, 0.25]) / step

    def wave(index, shift):
        return np.exp(2j * np.pi * np.outer(index, tones + shift)).sum(1)

    made = lock.applied(wave(np.arange(*lock.span(50, 850)), 0.21).astype(np.complex64), 50, 850)
    expected = wave(100.37 + step * np.arange(50, 850), 0)
    assert_allclose(made * np.exp(1j * np.angle(np.vdot(made, expected))), expected, atol=0.03)


@pytest.mark.parametrize("clock", [1.0001, 5])
def test_shared_noise_shows_the_delay_whatever_the_tuning(clock):
    air = noise(RATE)
    other = Radio(lead=0.25, clock=clock, tuning_hz=3200, wander=1, noise=0.5).heard(air, RATE)
    delay = delay_of(outline(air[: RATE // 3], RATE), outline(other, RATE * round(clock)))
    assert delay == pytest.approx(0.25, abs=2 * BIN_SECONDS)
    assert delay_of(outline(noise(RATE // 3, seed=1), RATE), outline(other, RATE * round(clock))) is None


def test_the_cross_ambiguity_has_its_peak_at_the_lag_and_the_frequency():
    air = noise(2100)
    other = (air + noise(2100, seed=1)) * np.exp(-2j * np.pi * 0.123 * np.arange(2100))
    assert lag_and_frequency(air[17:2065], other) == (17, pytest.approx(-0.123, abs=2e-4))
    assert lag_and_frequency(noise(2048, seed=2), other) is None


def test_the_canceller_takes_the_noise_and_leaves_a_signal_that_both_hear():
    n = np.arange(8192)
    shared, wanted = 10 * noise(8192), np.repeat(symbols(1024), 8).astype(np.complex64)
    second = (0.8j * shared + wanted) * np.exp(1j * (1e-4 * n + 0.3 * np.sin(n / 900)))
    result = cancelled(shared + wanted, second.astype(np.complex64), 256)
    expected = wanted * (1 - 1 / 0.8j)
    assert np.mean(np.abs(result.rest - expected)[256:-256] ** 2) < 0.05 * np.mean(np.abs(expected) ** 2)
    assert result.share > 0.98
    assert abs(result.delay) < 0.02
