"""The search against plain references, and whole bursts from senders that the modem is told nothing of."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, lfilter, sosfilt

from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.dsp.spectrum import Spectrum
from pfdemod.core.modems.afsk import Afsk
from pfdemod.core.modems.fsk import Fsk
from pfdemod.core.modems.phase import rereading, trellis
from pfdemod.core.modems.phase.bursts import find_bursts
from pfdemod.core.modems.phase.detection import detect
from pfdemod.core.modems.phase.models import FilteredFsk, TonesOnFm
from pfdemod.core.modems.phase.signatures import _explained

RATE, OFFSET_HZ, PAUSE = 48_000, -900, 300


def noise(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64) / np.float32(2**0.5)


def plain_search(net, correlations, turns, memory):
    """Survivors as tuples, and each margin from the best whole path through each branch."""
    (ways, states), count = net.sources.shape, len(correlations)
    survivors, steps = [(0.0, 0j, ())] * states, []
    for row in correlations.astype(complex):
        arrivals, branches = [[] for _ in range(states)], []
        for way, state in product(range(ways), range(states)):
            source, waveform = net.sources[way, state], net.waveforms[way, state]
            metric, z, path = survivors[source]
            gain = abs(z + row[waveform]) - abs(z) - net.costs[way, state]
            carrier = (1 - 1 / memory) * (z + row[waveform]) * turns[waveform]
            arrivals[state].append((metric + gain, carrier, (*path, waveform)))
            branches.append((source, state, net.bits[waveform], metric, gain))
        survivors = [max(each, key=lambda survivor: survivor[0]) for each in arrivals]
        steps.append(branches)
    margins, ahead = np.empty(count), np.zeros(states)
    for k in reversed(range(count)):
        zero, one = (max(m + g + ahead[to] for _, to, b, m, g in steps[k] if b == bit) for bit in (0, 1))
        margins[k] = one - zero
        ahead = [max(g + ahead[to] for s, to, _, _, g in steps[k] if s == state) for state in range(states)]
    metric, _, path = max(survivors, key=lambda survivor: survivor[0])
    return margins, path, metric


@pytest.mark.parametrize(
    "net",
    [
        FilteredFsk(0.3, 0.2).trellis(rough=True),
        FilteredFsk(0.3, 0.2).final_trellis(),
        TonesOnFm(1.83, 1.01, 2, 2).trellis(),
    ],
)
def test_the_kernels_match_a_plain_search(net):
    rng = np.random.default_rng(0)
    correlations = noise(rng, 40, len(net.bits))
    turns = np.exp(2j * np.pi * rng.random(len(net.bits))).astype(np.complex64)
    margins, path, metric = plain_search(net, correlations, turns, 5)
    found = trellis.search(net, correlations, turns, 5)
    assert_allclose(found.margins, margins, atol=1e-3)
    assert_array_equal(found.waveforms, path)
    assert_array_equal(trellis.best_path(net, correlations, turns, 5), path)
    assert trellis.gains(net, correlations, turns, 5).sum() == pytest.approx(metric, abs=1e-3)


def gaussian(bt):
    return lambda held, baud: gaussian_filter1d(held, 0.1325 / bt * RATE / baud)


def butterworth(held, baud):
    return sosfilt(butter(3, 0.6 * baud, fs=RATE, output="sos"), held)


def sagging(held, baud):
    return sosfilt(butter(1, baud / 150, "highpass", fs=RATE, output="sos"), gaussian(0.5)(held, baud))


def tones(mark=1200, space=2200, emphasis=0):
    def audio(held, baud):
        sound = np.sin(2 * np.pi * np.cumsum(np.where(held > 0, mark, space)) / RATE)
        sound = lfilter([1, -emphasis], 1, sound)
        return sound / np.quantile(abs(sound), 0.99)

    return audio


def burst(baud, deviation, shape, db, *, count=1200, fast=1e-4, preamble=(), seed=0):
    """Its samples, between two pauses, and its symbols."""
    rng = np.random.default_rng(seed)
    symbols = np.r_[preamble, rng.choice([-1.0, 1.0], count)]
    held = symbols[np.arange(0.3, len(symbols), baud * (1 + fast) / RATE).astype(int)]
    hertz = OFFSET_HZ + 20 * np.arange(len(held)) / RATE + deviation * shape(held, baud)
    signal = np.pad(np.exp(2j * np.pi * np.cumsum(hertz) / RATE), PAUSE * RATE // baud)
    samples = signal + noise(rng, len(signal)) * np.sqrt(RATE / baud / 10 ** (db / 10))
    return samples.astype(np.complex64), symbols


def aligned(soft, symbols):
    """The soft values of these symbols, each signed so that a right one is positive."""
    start = np.correlate(np.sign(soft), symbols).argmax()
    return soft[start : start + len(symbols)] * symbols


def error_rate(modem, samples, symbols):
    return np.mean(aligned(modem.recover(samples).soft, symbols) < 0)


@pytest.mark.parametrize(
    ("kind", "baud", "deviation", "shape", "db", "extras"),
    [
        (Fsk, 9600, 2400, gaussian(0.3), 7, {}),
        (Fsk, 9600, 2400, gaussian(0.5), 7, {"fast": 0.03}),
        (Fsk, 9600, 2400, gaussian(0.5), 7, {"count": 300}),
        (Fsk, 9600, 2400, gaussian(0.5), 7, {"preamble": [1, 1, 1, 1, 1, 1, 1, -1] * 100}),
        (Fsk, 4800, 1750, butterworth, 5.5, {}),
        (Fsk, 2400, 3100, gaussian(2), 7, {}),
        (Fsk, 1200, 4400, gaussian(0.4), 7, {}),
        (Afsk, 1200, 2600, tones(), 8, {}),
        (Afsk, 1200, 4500, tones(emphasis=0.95), 8, {}),
        (Afsk, 1200, 3000, tones(1220, 2170), 8, {}),
    ],
)
def test_a_weak_burst_is_read(kind, baud, deviation, shape, db, extras):
    assert error_rate(kind(baud, RATE), *burst(baud, deviation, shape, db, **extras)) < 0.01


def test_it_holds_on_where_only_a_code_could_use_the_symbols():
    """Ideal MSK, with its errors in pairs, gets 7% wrong at 2 dB. The llr should foretell them."""
    samples, symbols = burst(9600, 2400, gaussian(0.5), 2, count=3000)
    llr = aligned(slicer_llr(Fsk(9600, RATE).recover(samples).soft), symbols)
    assert np.mean(llr < 0) < 0.1
    assert np.mean(1 / (1 + np.exp(abs(llr)))) == pytest.approx(np.mean(llr < 0), rel=0.4)


def test_the_deviation_the_filter_and_the_carrier_are_learned():
    samples, _ = burst(4800, 2000, gaussian(0.4), 9, count=3000)
    spectrum = Spectrum(samples[PAUSE * 10 : -PAUSE * 10], 10, keep_offset=True)
    found = detect(spectrum, 10, FilteredFsk(0.44, 0.2), OFFSET_HZ / 4800 + 0.02)
    assert found.model.deviation == pytest.approx(2000 / 4800, rel=0.02)
    assert found.model.blur == pytest.approx(0.1325 / 0.4, rel=0.15)
    assert 4800 * found.carrier.mean() == pytest.approx(OFFSET_HZ + 6, abs=5)


def test_each_burst_has_its_own_sender_and_a_weak_one_is_read_beside_a_strong_one():
    strong, _ = burst(9600, 3300, gaussian(1), 20)
    weak, symbols = burst(9600, 2400, gaussian(0.3), 7, seed=1)
    samples = np.r_[strong * 10 ** (13 / 20), weak].astype(np.complex64)
    assert error_rate(Fsk(9600, RATE), samples, symbols) < 0.01


def test_bursts_are_found_to_within_a_few_symbols():
    samples, symbols = burst(1200, 3000, gaussian(0.5), 5)
    (found,) = find_bursts(samples, 40, 12)
    assert_allclose([found.start / 40, found.stop / 40], [PAUSE, PAUSE + len(symbols)], atol=rereading.END)


def test_the_discriminator_stays_where_no_model_fits(monkeypatch):
    sent, modem = burst(9600, 3000, sagging, 11), Fsk(9600, RATE)
    soft = modem.recover(sent[0]).soft
    monkeypatch.setattr(rereading, "find_bursts", lambda *_: [])
    assert_array_equal(soft, modem.recover(sent[0]).soft)


@pytest.mark.parametrize(("modem", "shape"), [(Fsk(9600, RATE), gaussian(0.5)), (Afsk(1200, RATE), tones())])
def test_no_search_is_run_on_noise_or_on_a_clear_signal(modem, shape, monkeypatch):
    monkeypatch.setattr(rereading, "detect", lambda *_: pytest.fail("a search was run"))
    modem.recover(noise(np.random.default_rng(0), round(4000 * modem.period)))
    assert error_rate(modem, *burst(modem.baud, 3000, shape, 25)) == 0


@pytest.mark.parametrize("kind", [Fsk, Afsk])
@pytest.mark.parametrize("count", [30, 200, 2500])
def test_silence_tones_and_bursts_of_noise_give_orderly_symbols(kind, count):
    n, rng = np.arange(8 * count), np.random.default_rng(0)
    loud = n % 4000 < 1500
    for samples in 0 * n, 1 + 0 * n, loud * np.exp(0.7j * n), (1 + 5 * loud) * noise(rng, len(n)):
        symbols = kind(6000, RATE).recover(samples.astype(np.complex64))
        assert np.isfinite(symbols.values).all()
        assert (np.diff(symbols.times) > 0).all()


def test_a_shape_explains_what_a_weighted_least_squares_fit_of_it_does():
    shapes, weights, heard = np.random.default_rng(0).random((3, 4, 50))
    weights /= weights.sum(1, keepdims=True)
    heard -= (weights * heard).sum(1, keepdims=True)
    explained = _explained(*(each.astype(np.float32) for each in (shapes, weights, weights * heard)))
    for row, shift in np.ndindex(4, 4):
        (gain, _), (left,), *_ = np.polyfit(shapes[row], heard[shift], 1, w=weights[shift] ** 0.5, full=True)
        expected = (gain > 0) * (weights[shift] @ heard[shift] ** 2 - left)
        assert explained[row, shift] == pytest.approx(expected, abs=1e-6)
