"""Each step of cleaning by itself, against what was really added."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal

from pfdemod.core.cleaning import keying, versions
from pfdemod.core.cleaning.clutter import IN_DOUBT, LIFETIME, RESTS, ClutterMap
from pfdemod.core.cleaning.excision import excised
from pfdemod.core.cleaning.impulses import _Fit, remove_impulses
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.cleaning.ringing import Ringing
from pfdemod.core.cleaning.screen import Signs, _extremes
from pfdemod.core.cleaning.versions import Version
from pfdemod.core.dsp.prediction import precision_of

pytestmark = pytest.mark.filterwarnings("error")
real_and_complex = pytest.mark.parametrize("kind", [np.float32, np.complex64])

PERIOD, COUNT = 10, 46_000
N = np.arange(COUNT)
LEVEL = np.ones(COUNT, np.float32)


def noise(seed=0, count=COUNT):
    """Of unit deviation in I and in Q."""
    return np.random.default_rng(seed).normal(size=2 * count).view(complex)


def tone(frequency):
    return np.exp(2j * np.pi * np.cumsum(np.broadcast_to(frequency, COUNT)))


def as_kind(x, kind):
    return (x.real if kind is np.float32 else x).astype(kind)


SHAPED = signal.resample_poly(np.sign(noise(1, COUNT // PERIOD).real), PERIOD, 1)
CALM = SHAPED * tone(0.2) + 0.2 * noise()


def harm(samples, kind):
    """What is left of a trouble, in each symbol that is clear of the ends. The signal's size is 1."""
    left = (samples[0] - as_kind(CALM, kind)) * tone(-0.2) * (2 if kind is np.float32 else 1)
    return np.abs(left.reshape(-1, PERIOD).mean(1))[250:-250]


def gains(x):
    return Potential(x, LEVEL).gains(x, LEVEL)


@real_and_complex
def test_gaussian_noise_passes_the_potential_unchanged(kind):
    x = as_kind(noise(), kind)
    assert np.std(x * gains(x) - x) < 0.2 * np.std(x)


def test_the_potential_finds_the_score_of_a_heavy_tailed_density():
    x = np.random.default_rng(0).standard_t(3, COUNT).astype(np.float32)
    score = 4 * x / (3 + x * x)
    assert np.std(x * gains(x) - score) < 0.15 * np.std(score)


def test_the_potential_cancels_a_constant_envelope():
    envelope, weak = 10 * np.exp(20j * noise(2).real), np.sign(noise(3).real) * 0.5
    x = (envelope + weak + 0.3 * noise()).astype(np.complex64)
    assert np.corrcoef(x.real, weak)[0, 1] < 0.1
    assert np.corrcoef((x * gains(x)).real, weak)[0, 1] > 0.6


def sparks(oversampling):
    train, rng = np.zeros(COUNT * oversampling, complex), np.random.default_rng(4)
    train[rng.integers(0, len(train), 50)] = 60 * noise(5, 50)
    taps = signal.firwin(16 * oversampling + 1, 0.8 / oversampling) * oversampling
    return signal.convolve(train, taps, "same")[::oversampling]


@real_and_complex
@pytest.mark.parametrize("under", [0, 10], ids=["alone", "under a tone"])
@pytest.mark.parametrize(
    "impulses",
    [40.0 * (N % 997 == 0), sparks(1), sparks(4), 30 * noise(6) * (N % 960 < 2)],
    ids=["clicks", "sparks", "sparks between samples", "crackle"],
)
def test_impulses_are_taken_out_and_marked(kind, under, impulses):
    steady = as_kind(under * tone(0.23), kind)
    mended = remove_impulses(as_kind(CALM + impulses, kind)[None] + steady, PERIOD)
    assert np.sort(harm(mended.samples - steady, kind))[-4] < 0.8
    assert 0.9 < mended.doubt.max() <= 1
    assert np.count_nonzero(mended.doubt) < 0.01 * COUNT


@real_and_complex
def test_a_calm_segment_has_no_impulses_and_no_tones(kind):
    calm = Version(as_kind(CALM, kind)[None])
    assert [*versions.without_impulses(calm, PERIOD), *versions.without_tones(calm, PERIOD)] == []


GATE = np.repeat(np.random.default_rng(7).random(COUNT // 4600) < 0.5, 4600) * 1.0


@real_and_complex
@pytest.mark.parametrize(
    ("trouble", "found"),
    [
        (100 * tone(0.2234), ["tone"]),
        (sum(2 * tone(0.11 + 0.0213 * k) for k in range(9)), ["tone"] * 9),
        (5 * tone(0.22 + 0.003 * np.sin(N / 5000)), ["moving tone"]),
        (5 * tone(0.17 + 0.06 * N / COUNT), ["moving tone"]),
        (8 * tone(0.2234) * GATE, ["keyed tone"]),
        (4 * tone(0.2234) * signal.convolve(GATE, np.hanning(401) / 200, "same"), ["keyed tone"]),
    ],
    ids=["steady", "comb", "wandering", "sweeping", "keyed", "softly keyed"],
)
def test_tones_are_taken_out_and_named(kind, trouble, found):
    *_, cleaned = versions.without_tones(Version(as_kind(CALM + trouble, kind)[None]), PERIOD)
    assert [each.kind for each in cleaned.removed] == found
    assert harm(cleaned.samples, kind).max() < 0.7
    assert harm(cleaned.samples, kind).mean() < 0.15


def test_a_neighbour_is_pressed_down_to_the_noise():
    voice = signal.convolve(noise(8).real, np.hanning(60), "same")
    neighbour = 30 * tone(-0.1 + 0.015 * voice / voice.std())
    cleaned = next(
        versions.without_neighbours(Version((CALM + neighbour).astype(np.complex64)[None]), PERIOD)
    )
    assert cleaned.removed[0].frequency == pytest.approx(-0.1, abs=0.02)
    assert np.std(cleaned.samples[0] - CALM) < 0.3


def test_switching_matches_a_search_of_every_gate():
    rng = np.random.default_rng(0)
    gates = (np.arange(1 << 10)[:, None] >> np.arange(10) & 1).astype(np.float32)
    for _ in range(50):
        evidence, prices = rng.normal(size=10).astype(np.float32), rng.random(10).astype(np.float32)
        worth = gates @ evidence - np.abs(np.diff(gates)) @ prices[1:]
        assert_array_equal(keying._switch(evidence, prices), gates[worth.argmax()])


@real_and_complex
def test_crest_and_kurtosis_match_numpy(kind):
    frames = as_kind(noise(count=3 * 8 * 50), kind).reshape(3, 8, 50)
    steps, powers = np.abs(np.diff(frames)), np.abs(frames[..., :-1]) ** 2
    means = steps.mean(2)
    peaks = steps.max(2)[:, 1:-1]
    crests = peaks / np.maximum.reduce([means[:, :-2], means[:, 1:-1], means[:, 2:]])
    kurtoses = (powers**2).mean((1, 2)) / powers.mean((1, 2)) ** 2
    least = np.sort(crests, None)[8:10].mean()
    assert_allclose(
        _extremes(frames, least), ((peaks[crests > least] ** 2).sum() / 3, kurtoses.min()), rtol=1e-4
    )


def line(bin, power, in_a_burst=False):
    return Signs({(50, in_a_burst): np.float32(power) * (np.arange(50) == bin)})


def having_borne(*harmless, is_coded=False, was_harmed=False):
    clutter = ClutterMap(is_coded)
    if was_harmed:
        clutter.alarm()
    for signs in harmless * len(RESTS):
        clutter.learn(signs, scale=3, signal_power=1)
        clutter.back_off(signs, scale=3)
    return clutter


def searches_spared(clutter, signs, is_heard=True):
    return next(k for k in range(1000) if not clutter.spares(signs, 3, is_heard))


def test_a_strong_line_is_harmless_only_if_it_was_borne_within_a_burst():
    within, between = line(40, 100, in_a_burst=True), line(40, 100)
    assert searches_spared(having_borne(within), within) == RESTS[-1]
    assert searches_spared(having_borne(between), between) == 0


def test_the_clutter_map_hides_only_what_was_harmless():
    clutter = having_borne(line(20, 1), line(40, 100), Signs({}, impulses=1, doubt=0.1))
    for known in line(21, 4), Signs({}, impulses=15, doubt=0.2):
        assert clutter.spares(known, scale=1.5, is_heard=True)
    lines = line(30, 1), line(20, 5), line(20, 1, True), line(40, 100)
    others = {"impulses": 5}, {"neighbours": 0.1}, {"envelope": 0.1}, {"impulses": 1, "doubt": 0.3}
    for news in *lines, *(Signs({}, **each) for each in others):
        assert not clutter.spares(news, scale=3, is_heard=True)


def test_the_clutter_map_looks_again_and_sooner_where_a_frame_could_be_lost():
    signs, doubtful = Signs({}, impulses=1), Signs({}, impulses=1, doubt=0.1)
    assert searches_spared(having_borne(doubtful), signs) == RESTS[-1]
    assert searches_spared(having_borne(doubtful), signs, is_heard=False) == LIFETIME
    assert searches_spared(having_borne(doubtful), doubtful) == RESTS[-1] // IN_DOUBT
    assert searches_spared(having_borne(doubtful, is_coded=True), doubtful) == RESTS[-1]


def test_what_could_hide_a_signal_is_searched_where_none_is_heard():
    for power, spared in (0.05, LIFETIME), (0.5, 0):
        for signs in line(20, power), Signs({}, neighbours=power):
            assert searches_spared(having_borne(signs, was_harmed=True), signs, is_heard=False) == spared
    assert searches_spared(having_borne(line(20, 0.5)), line(20, 0.5), is_heard=False) == LIFETIME


def test_trouble_that_no_signal_has_borne_is_always_searched():
    clutter = having_borne(line(20, 1))
    for _ in RESTS:
        clutter.back_off(line(30, 1), scale=3)
    assert searches_spared(clutter, line(30, 1)) == 0


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_the_banded_fit_of_impulses_is_that_of_dense_least_squares(dtype):
    rng = np.random.default_rng(0)
    x, *shapes = (rng.normal(size=(n, 2)) @ [1, 1j] for n in (600, 25, 25))
    x, shapes = (x, np.array(shapes)) if dtype is np.complex64 else (x.real, np.real(shapes))
    places, kept, shares = np.array([150, 151, 170, 260, 430]), rng.uniform(0.1, 0.5, 5), np.array([1, 0.3])
    precision = precision_of(x)
    found = _Fit(x.astype(dtype), precision, Ringing(shapes, shares)).likeliest(places, kept)

    inverse = linalg.toeplitz(np.pad(precision[32:], (0, 567)))
    columns = np.array([np.pad(shape, (place - 12, 587 - place)) for place in places for shape in shapes]).T
    normal = columns.conj().T @ inverse @ columns
    normal += normal[0, 0].real * np.diag(np.outer(kept / (1 - kept), 1 / shares).ravel())
    expected = np.linalg.solve(normal, columns.conj().T @ inverse @ x).reshape(5, 2).T
    assert np.allclose(found, expected, atol=1e-4)


def test_excision_takes_a_steady_tone_and_clicks_but_leaves_noise_and_a_preamble():
    n, calm = np.arange(50_000), np.random.default_rng(0).standard_normal(50_000, np.float32)
    whistle, clicks = 30 * np.sin(0.2 * n).astype(np.float32), np.float32(300) * (n % 777 == 0)
    assert excised(calm) is None
    assert excised(calm + whistle * (n < 15_000)) is None
    for trouble in whistle, clicks:
        assert np.std((excised(calm + trouble) - calm)[2000:-2000]) < 0.2


def test_excision_takes_a_tone_that_wanders_or_is_keyed():
    n, calm = np.arange(50_000), np.random.default_rng(0).standard_normal(50_000, np.float32)
    keys = np.convolve(n % 9000 < 6000, np.hanning(400) / 200, "same")
    for tone in np.sin(0.5 * n + 300 * np.sin(n / 9000)), keys * np.sin(0.5 * n):
        rest = excised((calm + 10 * tone).astype(np.float32))
        assert np.std((rest - calm)[2000:-2000]) < 0.5
