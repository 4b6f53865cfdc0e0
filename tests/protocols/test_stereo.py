"""I/Q stays I/Q however poor its radio, and two radios are told apart."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from transmissions import transmit, two_radios

from pfdemod.protocols.recordings.sides import Sides
from pfdemod.protocols.recordings.stereo_judge import Judge, Reading

RATE = 48_000
NOISE = np.random.default_rng(1).normal(0, 0.005, (RATE, 2))
TONES = transmit(modulation="afsk", baud=1200, snr_db=30)[: 2 * RATE, 0]


def parts_of(samples, step=4000):
    sides = Sides(Judge(RATE), RATE)
    return [part for at in range(0, len(samples), step) for part in sides.split(at, samples[at : at + step])]


def verdict(samples):
    (judge := Judge(RATE)).see(samples)
    return judge.verdict


@pytest.mark.parametrize(
    "fault",
    [
        lambda iq: iq,
        lambda iq: iq * [1, 0.3],
        lambda iq: iq + np.array([0.9, -0.4]),
        lambda iq: iq @ [[1, 0.5], [0, 0.7]],
    ],
    ids=["sound", "unequal gains", "dc", "a strong image"],
)
@pytest.mark.parametrize(
    "waveform",
    [
        {},
        {"deviation_hz": 4800},
        {"offset_hz": 9000},
        {"modulation": "bpsk", "baud": 2400, "offset_hz": 30},
        {"modulation": "afsk", "baud": 1200, "deviation_hz": 3000},
    ],
    ids=str,
)
def test_iq_is_never_split(waveform, fault):
    iq = fault(np.concatenate((NOISE, transmit(**waveform)[:RATE], NOISE)))
    assert_array_equal(np.concatenate([part.samples for part in parts_of(iq)]), iq)


@pytest.mark.parametrize(
    "sides",
    [
        two_radios(),
        two_radios() * [1, 0.02],
        two_radios() @ [[1, 0.02], [0.02, 1]],
        two_radios(1) + 0.1 * np.sin(2 * np.pi * 50 / RATE * np.arange(len(two_radios(1))))[:, None],
        NOISE + np.c_[TONES[:RATE], np.zeros(RATE)],
        NOISE + np.c_[TONES[:RATE], TONES[RATE:]],
    ],
    ids=["in turn", "one turned down", "crosstalk", "hum", "one only hisses", "both send without a pause"],
)
def test_two_radios(sides):
    assert verdict(sides) is Reading.BOTH


def test_a_side_that_was_dead_is_read_once_it_speaks_and_the_other_is_not_disturbed():
    sides = np.c_[TONES, TONES[::-1] * (np.arange(len(TONES)) > RATE)]
    parts = parts_of(sides)
    for side in 0, 1:
        assert_array_equal(
            np.concatenate([part.samples[:, 0] for part in parts if part.is_second == side]), sides[:, side]
        )
