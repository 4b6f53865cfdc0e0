"""The two tests for a change, and the verdicts that follow, apart from any rule."""

import numpy as np
import pytest

from pfdemod.core.decision.learning.change import ChangeWatch
from pfdemod.core.decision.learning.fingerprint import Fingerprint
from pfdemod.core.decision.rules.shape import literal_shape
from pfdemod.core.decision.score import Score
from pfdemod.core.decision.window import Known


@pytest.fixture
def draw():
    rng = np.random.default_rng(0)

    def draw(count, shift=0.0):
        bits = rng.integers(0, 2, count, np.uint8)
        return Known(rng.normal(size=(count, 2)) + np.outer(2.0 * bits - 1, [3, 0]) + [0, shift], bits)

    return draw


@pytest.fixture
def fingerprint(draw):
    known = draw(8000)
    return Fingerprint(literal_shape(known.samples), known)


def first_verdict(fingerprint, parts):
    watch = ChangeWatch(fingerprint, Score())
    return next(filter(None, map(watch.review, parts)), None)


@pytest.mark.parametrize("shift", [0, 0.3, 0.5])
def test_a_shift_of_d_deviations_is_a_distance_of_half_its_square(fingerprint, draw, shift):
    difference = fingerprint.compare(fingerprint.cells(draw(8000, shift)), 8000)
    assert difference.distance == pytest.approx(shift**2 / 2, rel=0.25, abs=0.005)


def test_a_calm_channel_gets_no_verdict(fingerprint, draw):
    assert first_verdict(fingerprint, (draw(64) for _ in range(1000))) is None


def test_a_jump_is_abrupt_and_is_dated(fingerprint, draw):
    verdict = first_verdict(fingerprint, [draw(1000), *(draw(64, 4) for _ in range(3))])
    assert verdict.abrupt
    assert 128 <= verdict.surely_new <= 3 * 64 <= verdict.possibly_new


def test_a_small_shift_is_drift(fingerprint, draw):
    assert not first_verdict(fingerprint, [draw(1000, 0.5)]).abrupt


def test_a_burst_is_forgiven(fingerprint, draw):
    assert first_verdict(fingerprint, [draw(64, 4), *(draw(64) for _ in range(20))]) is None


def test_the_alarm_sounds_within_a_few_errors_and_not_at_the_usual_rate():
    score, labels = Score(), np.ones(5000, np.int8)
    usual = np.where(np.arange(5000) % 100, 1, -1).astype(np.float32)
    score.add(labels, usual, True)
    score.arm()
    assert score.add(labels, usual, True)[0] == 5000
    assert not score.alarmed
    assert score.add(labels, -usual, True)[0] < 20
    assert score.alarmed
