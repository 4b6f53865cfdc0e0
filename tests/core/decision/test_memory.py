"""The rule that uses the past. Error rates are judged against that of the same noise alone."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.special import ndtr

from pfdemod import Demodulator, SettingsError
from pfdemod.core.coding import linecode
from pfdemod.core.decision.memory.contexts import explained
from pfdemod.core.decision.memory.model import MOST_AHEAD, MOST_BEHIND, Model, Response, Units
from pfdemod.core.decision.memory.noise import fit_noise
from pfdemod.core.decision.memory.regression import fit_predictor, foretold
from pfdemod.core.decision.memory.trellis import Trellis
from pfdemod.protocols.framings.ax25 import hdlc

N, SIGMA, SYNC = 80_000, 0.45, "1ACFFC1D"
ALONE = ndtr(-1 / SIGMA)
RNG = np.random.default_rng(11)
TIME = np.arange(N)
BITS = RNG.integers(0, 2, N)
BITS.reshape(-1, 1000)[:, :32] = np.unpackbits(np.frombuffer(bytes.fromhex(SYNC), np.uint8))
SIGNS = 2.0 * BITS - 1
WHITE, OTHER = SIGMA * RNG.normal(size=(2, 2 * N)).view(complex)
PILOTS = np.where((TIME < 1000) | (TIME % 700 < 50), BITS, -1)
LATE = slice(N // 2, None)


def tone(size=4, cycles=0.1737, drift=0.0):
    return size * np.exp(2j * np.pi * (cycles + drift * TIME / 2) * TIME)


def echo(*taps):
    return lfilter(taps, [1], SIGNS)


def decide(samples, labels=PILOTS, **settings):
    demodulator = Demodulator(**settings)
    return np.r_[demodulator.process(samples, labels).llr, demodulator.flush().llr], demodulator


def errors(llr, rows=LATE):
    return np.mean((llr > 0)[rows] != BITS[rows])


def implied(llr):
    return np.mean(1 / (1 + np.exp(np.abs(llr[LATE]))))


CHANNELS = {
    "tone": lambda: SIGNS + WHITE + tone(),
    "tones at other scales": lambda: 1e-7 * (SIGNS + WHITE + tone(300) + tone(1, -0.4)) + 2e-5,
    "slow tone": lambda: SIGNS + WHITE + tone(2, 2e-4),
    "drifting tone": lambda: SIGNS + WHITE + tone(drift=2e-7),
    "narrow noise": lambda: SIGNS + lfilter([1], [1, 0.97j], WHITE),
    "echo": lambda: echo(1, -0.5j, 0.4) + WHITE,
    "far echo": lambda: echo(1, *[0] * 19, 0.5) + WHITE,
    "one channel": lambda: SIGNS + lfilter([1], [1, -1.4, 0.9], WHITE.real),
    "three channels": lambda: np.c_[echo(1, 0.6) + WHITE.real, OTHER.real, np.zeros(N)],
    "two antennas": lambda: np.c_[echo(0.71, 0.4) + WHITE + tone(), 0.71j * SIGNS + OTHER + tone(3, 0.3)],
}


@pytest.mark.parametrize("name", CHANNELS)
def test_interference_with_memory_costs_little_and_the_llr_values_are_calibrated(name):
    samples = CHANNELS[name]()
    llr, demodulator = decide(samples, channels=samples.view(float).size // N)
    assert errors(llr) < 1.5 * ALONE
    assert implied(llr) == pytest.approx(errors(llr), rel=0.3)
    stats = demodulator.stats()
    assert (stats["state"], 1 - stats["p_star"]) == ("locked", pytest.approx(errors(llr), abs=0.012))


@pytest.mark.parametrize("name", ["tone", "echo", "narrow noise"])
@pytest.mark.parametrize("teacher", [{"sync": SYNC, "frame": 1000}, {"blind": True}], ids=["sync", "blind"])
def test_it_needs_no_labels(name, teacher):
    llr, demodulator = decide(CHANNELS[name](), None, **teacher)
    assert min(errors(llr), errors(-llr) if "blind" in teacher else 1) < 1.4 * ALONE
    assert demodulator.state == "locked"


def test_frames_that_become_known_later_teach_it_too():
    """No two clusters show in this channel."""
    samples, demodulator = echo(0.6, 0.7, 0.6) + WHITE.real / 3, Demodulator(channels=1, lookahead=8)
    llr = []
    for start in range(0, N, 2000):
        llr.append(demodulator.process(samples[start : start + 2000]).llr)
        demodulator.learn(samples[start + 500 : start + 900], BITS[start + 500 : start + 900])
    assert errors(np.concatenate([*llr, demodulator.flush().llr])) < 0.002


def test_only_the_adaptive_field_remembers_and_only_where_it_pays():
    assert decide(SIGNS + WHITE)[1].stats()["memory"] is None
    assert_array_equal(decide(SIGNS + WHITE)[0][:512], decide(SIGNS + WHITE, memory=False)[0][:512])
    for settings in {"memory": False}, {"alpha": 1.0}:
        llr, demodulator = decide(CHANNELS["tone"](), **settings)
        assert demodulator.stats()["memory"] is None
        assert errors(llr) > 3 * ALONE
    assert decide(CHANNELS["echo"]())[1].stats()["memory"]["bits"] == 2


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("flags", [10, 200])
def test_bits_that_repeat_are_not_taken_for_interference(blind, flags):
    frames = [b"the same words again and again, number %d" % n for n in range(60)]
    sent = linecode.encode(hdlc.encode(frames, flags), False)[:N]
    labels = None if blind else np.where(PILOTS[: len(sent)] < 0, -1, sent.astype(int))
    llr, _ = decide(2.0 * sent - 1 + WHITE[: len(sent)], labels, blind=blind)
    assert np.mean((llr > 0)[2000:] != sent[2000:]) < 1.2 * ALONE


@pytest.mark.parametrize(
    "after",
    [
        lambda: -SIGNS + WHITE + tone(),
        lambda: SIGNS + WHITE + tone(9, -0.3),
        lambda: SIGNS + WHITE,
        lambda: 20 * (echo(1j, 0.5) + WHITE),
        lambda: BITS * tone(3, 0) * np.exp(9j * OTHER.real) + WHITE,
    ],
    ids=["flip", "another tone", "calm", "an echo", "on-off keying"],
)
def test_it_follows_a_change(after):
    llr, _ = decide(np.where(TIME < 20_000, CHANNELS["tone"](), after()))
    assert errors(llr, slice(50_000, None)) < 1.4 * ALONE


def test_a_pause_shows_and_costs_no_training():
    demodulator, samples = Demodulator(), SIGNS * ((TIME < 40_000) | (TIME > 60_000)) + WHITE + tone()
    demodulator.process(samples[:60_000], np.where(TIME < 40_000, PILOTS, -1)[:60_000])
    assert (demodulator.state, demodulator.p_star) == ("no-signal", None)
    assert np.mean(demodulator.process(samples[60_000:]).bits[300:] != BITS[60_300:]) < 1.4 * ALONE
    assert demodulator.state == "locked"


def test_the_llr_values_know_when_a_burst_is_passing():
    loud = TIME % 2300 < 150
    llr, _ = decide(SIGNS + WHITE * np.where(loud, 10, 1))
    told = 2 * (SIGNS + WHITE.real * np.where(loud, 10, 1)) / (SIGMA * np.where(loud, 10, 1)) ** 2
    ours, best = (np.logaddexp(0, -SIGNS * each)[LATE].mean() for each in (llr, told))
    assert ours < 1.05 * best


def ago(symbols):
    return np.roll(SIGNS, symbols)


BENT = {
    "a product": (lambda: 0.9 * ago(1) * ago(3), 3),
    "of three": (lambda: 0.9 * ago(1) * ago(2) * ago(4), 4),
    "far back": (lambda: 0.7 * ago(2) * ago(6), 6),
    "one rare pattern": (lambda: -2.0 * (ago(1) + ago(2) + ago(3) == 3), 3),
    "under a tone": (lambda: 0.9 * ago(1) * ago(3) + tone(), 3),
    "in narrow noise": (lambda: 0.9 * ago(1) * ago(2) + lfilter([0, 0.95j], [1, -0.95j], WHITE), 3),
}


@pytest.mark.parametrize("name", BENT)
def test_memory_that_no_correlation_shows_is_found_from_the_pilots_alone(name):
    added, reach = BENT[name]
    llr, demodulator = decide(SIGNS + added() + WHITE, np.where(TIME % 700 < 50, BITS, -1))
    assert errors(llr) < 2 * ALONE  # a wrong bit also spoils a product
    assert implied(llr) == pytest.approx(errors(llr), rel=0.3)
    assert reach - 1 <= demodulator.stats()["memory"]["bits"] <= reach


def neighbour(cycles, phases=2, size=1.6):
    """The samples, and the llr values of a receiver that is told the neighbour's phase."""
    keys = np.exp(2j * np.pi * np.arange(phases) / phases)
    carrier = tone(size, cycles) * np.exp(-0.3j)
    samples = SIGNS + 0.7 * WHITE + np.random.default_rng(0).choice(keys, N) * carrier
    one, zero = (
        np.logaddexp.reduce(
            -(np.abs(samples - sign - np.outer(keys, carrier)) ** 2) / (2 * (0.7 * SIGMA) ** 2)
        )
        for sign in (1, -1)
    )
    return samples, one - zero


@pytest.mark.parametrize(
    ("cycles", "phases", "size"),
    [
        (1e-6, 2, 1.6),
        (2e-5, 2, 1.6),
        (1 / 700, 2, 1),
        (-0.2, 2, 0.6),
        (1e-5, 2, 0.3),
        (3e-6, 4, 1.6),
        (0.02, 4, 1.6),
    ],
)
def test_a_neighbour_that_turns_costs_no_more_than_if_its_phase_were_told(cycles, phases, size):
    samples, told = neighbour(cycles, phases, size)
    llr, demodulator = decide(samples)
    assert errors(llr) < 1.1 * errors(told)
    assert implied(llr) == pytest.approx(errors(llr), rel=0.3)
    stats = demodulator.stats()
    assert (stats["state"], stats["memory"]["neighbour"]) == ("locked", True)


def test_a_neighbour_that_stands_still_stays_with_the_field():
    samples, told = neighbour(0)
    llr, demodulator = decide(samples)
    assert errors(llr) < 1.1 * errors(told)
    assert demodulator.stats()["memory"] is None


def test_a_neighbour_that_stops_is_no_longer_reckoned_with():
    samples, _ = neighbour(1.3e-3)
    llr, _ = decide(np.where(TIME < 41_000, samples, SIGNS + 0.7 * WHITE))
    assert errors(llr, slice(41_000, 45_000)) < 0.003


def test_a_neighbour_is_found_again_after_a_gap_and_in_another_process():
    samples, told = neighbour(1.3e-3)
    first, second = Demodulator(), Demodulator()
    first.process(samples[:20_000], PILOTS[:20_000])
    second.restore(first.training())
    for demodulator in first, second:
        wrong = best = 0
        for start in range(21_000, N, 2111):
            demodulator.skip(1111)
            llr, rows = (
                demodulator.process(samples[start : start + 1000]).llr,
                slice(start + 100, start + 1000),
            )
            wrong, best = wrong + np.mean((llr[100:] > 0) != BITS[rows]), best + errors(told, rows)
        assert wrong < 1.3 * best


@pytest.mark.parametrize("cycles", [1.3e-4, 1 / 680])
def test_a_neighbour_that_is_not_followed_is_not_a_string_of_changes(cycles):
    samples, _ = neighbour(cycles)
    llr, demodulator = decide(samples, memory=False)
    assert errors(llr) < 1.1 * errors(decide(samples, method="knn", window=5000)[0])
    assert demodulator.stats()["changes"] < 10


def test_the_contexts_match_a_plain_analysis_of_variance():
    rows, bits = OTHER[:3000].view(float).reshape(2, -1), np.where(TIME % 90 < 70, BITS, -1)[:3000]
    squares, patterns = explained(rows, bits.astype(np.int8))
    counted = np.array([n for n in range(7, 2998) if bits[n - 7 : n + 3].min() >= 0])
    for ahead, behind in (0, 0), (0, 7), (1, 2), (2, 5):
        contexts = np.array([bits[n - behind : n + ahead + 1] for n in counted])
        groups = [counted[(contexts == each).all(1)] for each in np.unique(contexts, axis=0)]
        assert patterns[ahead, behind] == len(groups)
        plain = sum(len(group) * (rows[:, group].mean(1) ** 2).sum() for group in groups)
        assert squares[ahead, behind] == pytest.approx(plain)


def test_looking_ahead_reads_a_smeared_signal():
    samples = np.roll(echo(0.45, 0.77, 0.45), -1) + 0.65 * WHITE
    at_once, late = (errors(decide(samples, lookahead=lookahead)[0]) for lookahead in (0, 10))
    assert late < at_once / 3


@pytest.mark.parametrize("settings", [{}, {"method": "knn", "window": 100}, {"sync": SYNC, "frame": 1000}])
def test_without_memory_lookahead_only_delays(settings):
    samples, late = (SIGNS + WHITE)[:5000], Demodulator(lookahead=7, **settings)
    parts = [late.process(samples[a:b], PILOTS[a:b]) for a, b in itertools.pairwise([0, 3, 9, 5000])]
    parts.append(late.flush())
    assert [len(part.bits) for part in parts] == [0, 2, 4991, 7]
    at_once = Demodulator(**settings).process(samples, PILOTS[:5000])
    assert_array_equal(np.concatenate([part.llr for part in parts]), at_once.llr)
    assert len(late.flush().bits) == 0


@pytest.mark.parametrize("lookahead", [0, 1, 12])
def test_chunking_changes_nothing_and_a_gap_or_a_hole_costs_only_its_neighbourhood(lookahead):
    samples = echo(1, 0.5) + WHITE + tone(drift=2e-7)
    samples[45_000], samples[46_000] = np.nan, 1e30

    def run(cuts):
        demodulator, llr = Demodulator(lookahead=lookahead), []
        for start, stop in itertools.pairwise(sorted([0, *cuts, 50_000, 50_100, N])):
            if 50_000 <= start < 50_100:
                demodulator.skip(100 * (start == 50_000 < stop))
            else:
                llr.append(demodulator.process(samples[start:stop], PILOTS[start:stop]).llr)
        return np.insert(np.concatenate([*llr, demodulator.flush().llr]), 50_000, np.zeros(100))

    whole = run([])
    assert_array_equal(run([1, 1, 2, *np.random.default_rng(0).integers(0, 50_000, 200), 70_001]), whole)
    assert whole[45_000] == 0
    assert errors(whole, slice(45_001, 47_000)) < 2.5 * ALONE > errors(whole, slice(50_100, 52_000))


def test_training_carries_the_memory_to_another_process():
    samples = CHANNELS["tone"]()
    second = Demodulator()
    second.restore(decide(samples)[1].training())
    assert np.mean(second.process(samples[:10_000]).bits[200:] != BITS[200:10_000]) < 1.4 * ALONE


@pytest.mark.parametrize("lookahead", [-1, 257, 1.5])
def test_a_lookahead_that_cannot_be_is_refused(lookahead):
    with pytest.raises(SettingsError, match="lookahead"):
        Demodulator(lookahead=lookahead)


@pytest.mark.parametrize("lookahead", [0, 1, 4])
def test_the_recursion_matches_a_sum_over_every_sequence(lookahead):
    taps = np.zeros((2, MOST_AHEAD + 1 + MOST_BEHIND))
    taps[:, MOST_AHEAD : MOST_AHEAD + 2] = [[0.6, 0.5], [0.1, -0.3]]
    response, pole = Response(taps, 0, np.zeros((2, 4))), 0.7
    noise = fit_noise(np.random.default_rng(0).normal(size=(2, 200_000)), response.means, False)
    model = Model(Units(np.zeros(2), np.ones(2)), response, pole * np.eye(2)[None], 1, noise)
    samples = np.random.default_rng(1).normal(0, 0.7, (9, 2))
    trellis = Trellis(model, lookahead)
    trellis._state.chances[0] = 0
    llr = trellis.run(samples).llr

    signs = np.array(list(itertools.product([-1, 1], repeat=11)))  # two before the first sample
    means = signs[:, 1:, None] * taps[:, MOST_AHEAD] + signs[:, :-1, None] * taps[:, MOST_AHEAD + 1]
    residuals = np.r_[np.zeros((1, 2)), samples] - means
    weights = np.exp(-0.5 * ((residuals[:, 1:] - pole * residuals[:, :-1]) ** 2).sum(2).cumsum(1))
    for n in range(lookahead, 9):
        ones = signs[:, n + 2 - lookahead] > 0
        assert llr[n] == pytest.approx(np.log(weights[ones, n].sum() / weights[~ones, n].sum()), abs=0.2)


def test_the_predictor_matches_plain_least_squares():
    rows = lfilter([1], [1, -0.5j, 0.3], WHITE[:3000]).view(float).reshape(-1, 2).T.copy()
    outliers = np.arange(200, 3000, 9)
    predictor = fit_predictor(rows, outliers)
    fitted = np.setdiff1d(np.arange(125, 3000), outliers)
    past = np.hstack([rows.T[fitted - 1], rows.T[fitted - 2]])
    plain = np.linalg.lstsq(past, rows.T[fitted])[0]
    assert_allclose(np.hstack(predictor), plain.T, atol=1e-6)
    assert_allclose(foretold(predictor, rows).T[fitted], past @ plain, atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_no_stream_is_too_odd(seed):
    rng = np.random.default_rng(seed)
    channels, count = rng.choice([1, 2, 3, 8]), 3000
    samples = np.outer(echo(*rng.normal(size=3))[:count], rng.choice([0, 1], channels))
    samples += rng.choice([0, 0.3], channels) * rng.normal(size=samples.shape)
    samples += rng.choice([0, 1e4], channels) * np.cos(rng.choice([0, 0.5, np.pi]) * TIME[:count, None])
    samples = rng.choice([samples, np.sign(samples), samples.cumsum(0)]) * rng.choice([1, 1e-100, 1e100])
    samples[rng.random(count) < rng.choice([0, 0.01, 0.6])] = rng.choice([np.nan, 1e140, 0])
    llr, demodulator = decide(samples, BITS[:count], channels=channels, lookahead=rng.choice([0, 3]))
    assert np.isfinite(llr).sum() == demodulator.stats()["symbols"] == count
