"""Bursts that are read as pulses, against plain references and known widths."""

from itertools import groupby, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import i0e

from pfdemod.core.dsp.blanker import blank
from pfdemod.core.modems.pulses import runs
from pfdemod.core.modems.pulses.on_off import read_on_off
from pfdemod.core.modems.pulses.repeats import add_repeats
from pfdemod.core.modems.pulses.rows import commonest_row
from pfdemod.core.modems.pulses.shift import read_shifts
from pfdemod.core.modems.pulses.slicing import rice
from pfdemod.core.simulation.sensors import keyed, plain, pulse_positions, pulse_widths
from pfdemod.receiver.sensors.burst import RISK

RATE, UNIT = 48_000, 400e-6
BITS = "101100111000101011110010010011010001"
ROWS = {
    "pwm": pulse_widths(BITS, UNIT, 2 * UNIT, 12 * UNIT),
    "ppm": pulse_positions(BITS, UNIT, (2 * UNIT, 4 * UNIT), 12 * UNIT),
    "manchester": [*plain("".join("10" if bit == "1" else "01" for bit in BITS), UNIT)[:-1], 12 * UNIT],
    "plain": [*plain(BITS * 2, UNIT), 12 * UNIT],
}


def in_noise(wave, snr_db, seed=0, hertz=700, rate=RATE, unit=UNIT):
    wave = np.pad(wave * np.exp(2j * np.pi * hertz / rate * np.arange(len(wave))), 2000)
    noise = np.random.default_rng(seed).normal(0, 0.5**0.5, 2 * len(wave)).view(complex)
    return (wave * (10 ** (snr_db / 10) / (unit * rate)) ** 0.5 + noise).astype(np.complex64)


def is_right(train, widths):
    return bool(train) and len(train.widths) == len(widths) and abs(train.widths - widths).max() < UNIT / 2


def test_the_posterior_is_that_of_all_paths():
    rng = np.random.default_rng(0)
    odds, hazards = np.exp(rng.normal(0, 1, 9)), rng.uniform(0.1, 0.9, (2, 3))
    paths, chances = np.array(list(product((0, 1), repeat=len(odds)))), []
    for path in paths:
        state, age, chance = 0, 2, 1.0
        for now, each in zip(path, odds, strict=True):
            chance *= (1 - hazards[state, age] if now == state else hazards[state, age]) * each**now
            state, age = now, min(age + 1, 2) if now == state else 0
        chances.append(chance)
    assert_allclose(runs._posterior(odds, hazards), np.average(paths, 0, chances), atol=1e-12)


def test_rice_is_near_the_bessel_function():
    sizes = np.linspace(0, 20, 200)
    assert_allclose(rice(sizes, 3, 2), np.log(i0e(3 * sizes)) + 3 * sizes - 4.5, atol=0.3)


def test_widths_snap_to_their_clusters():
    widths = np.array([7, 20, 9, 22, 16, 21, 8, 60, 18])
    assert_allclose(runs.snapped(widths, 1.2), [8, 21, 8, 21, 17, 21, 8, 60, 17])


@pytest.mark.parametrize("snr_db", [18, 45])
@pytest.mark.parametrize("coding", ROWS)
def test_each_coding_gives_its_widths_and_bits(coding, snr_db):
    widths = (ROWS[coding] * 3)[:-1]
    train = read_on_off(in_noise(keyed(widths, RATE), snr_db), RATE, 1, 2000)
    assert is_right(train, widths)
    assert train.carrier == pytest.approx(700, abs=250)
    assert train.start == pytest.approx(2000 / RATE, abs=UNIT / 2)
    bits, found, count = commonest_row(train)
    assert ("".join(map(str, bits)), found, count) == (BITS * (1 + (coding == "plain")), coding, 3)


def test_a_transmitter_may_chirp_and_fade():
    widths = (ROWS["pwm"] * 4)[:-1]
    wave = keyed(widths, RATE)
    age = np.concatenate([np.arange(len(list(run))) for _, run in groupby(wave.real)]) / RATE
    wave = wave * np.exp(-4j * np.exp(-age / 80e-6)) * np.linspace(1, 0.45, len(wave))
    assert is_right(read_on_off(in_noise(wave, 28), RATE, 1, 2000), widths)


def test_repeats_read_what_one_copy_cannot():
    def successes(copies):
        widths = (ROWS["pwm"] * copies)[:-1]
        trains = (read_on_off(in_noise(keyed(widths, RATE), 11, seed), RATE, 1, 2000) for seed in range(10))
        return sum(is_right(train, widths) for train in trains)

    assert successes(8) >= 8 > 4 >= successes(1)


def test_a_row_that_plainly_differs_is_not_outvoted():
    other = pulse_widths("0" + BITS[1:], UNIT, 2 * UNIT, 12 * UNIT)
    is_on = keyed(ROWS["pwm"] * 2 + other + ROWS["pwm"] * 2, runs.TICKS / UNIT).real > 0
    total, copies = add_repeats(np.where(is_on, 3.0, -3.0), 0, len(is_on))
    assert copies == 4
    assert np.array_equal(total > 0, is_on)


def test_doubt_tells_right_from_wrong():
    widths = ROWS["ppm"][:-1]
    wave = keyed(widths, RATE)
    trains = [read_on_off(in_noise(wave, 10 + seed % 6, seed), RATE, 1, 2000) for seed in range(120)]
    sure = [is_right(train, widths) for train in trains if train and train.doubt < RISK]
    assert sum(not is_right(train, widths) for train in trains) > 20
    assert len(sure) > 20
    assert sure.count(False) <= 2


@pytest.mark.parametrize(("baud", "deviation"), [(100_000, 50_000), (10_000, 5000), (10_000, 60_000)])
def test_fsk_gives_its_widths(baud, deviation):
    rate, widths = 8 * max(baud, deviation), plain("10" * 16 + BITS * 4, 1 / baud)
    samples = in_noise(keyed(widths, rate, deviation), 20, rate=rate, unit=1 / baud)
    (train,) = read_shifts(samples, rate, 1)
    ours, sent = (
        "".join(map(str, np.rint(np.multiply(each, baud)).astype(int))) for each in (train.widths, widths)
    )
    assert sent[1:-1] in ours
    assert train.carrier == pytest.approx(700, abs=deviation / 5)


def test_noise_and_other_signals_are_no_pulses():
    for wave in np.zeros(9000), np.ones(9000), keyed(plain(BITS * 8, UNIT), RATE, 3000):
        assert read_on_off(in_noise(wave, 25), RATE, 1, 5000) is None
    assert read_shifts(in_noise(keyed(ROWS["ppm"], RATE), 25), RATE, 1) == []


def test_the_blanker_takes_sparks_and_spares_pulses():
    samples = in_noise(np.zeros(4000), 0)
    samples[2000:2100] += 30
    samples[4000:4100] += 20 + 20 * np.exp(0.9j * np.arange(100))
    expected = samples.copy()
    samples[6000:6003], expected[6000:6003] = 50, 0
    blank(samples.view(np.float32), 125)
    assert np.array_equal(samples, expected)
