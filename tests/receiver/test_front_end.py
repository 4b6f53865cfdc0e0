"""Whole front ends on simulated signals. One lost or repeated symbol would make half of the bits wrong."""

import numpy as np
import pytest
from scipy import signal

from pfdemod.core.modems.modem import concatenated
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.reading import SegmentReader
from pfdemod.receiver.link.segments import SegmentJoiner
from pfdemod.receiver.link.tuner import Tuner

pytestmark = pytest.mark.filterwarnings("error")


def recover(wave, samples, carrier=0):
    tuner = Tuner(wave.baud, wave.sample_rate, samples.shape[1], carrier)
    modem = FAMILIES[wave.modulation].modem(wave.baud, wave.sample_rate / tuner.factor)
    joiner = SegmentJoiner(modem, samples.shape[1], SegmentReader(modem, samples.shape[1], None).read)
    pieces = [piece for band in [*tuner.push(samples), tuner.flush()] for piece in joiner.push(band)]
    symbols = concatenated([piece.symbols for piece in pieces + joiner.flush()])
    return symbols.times * tuner.factor, symbols.values


def error_rate(wave, count=6000, through=np.asarray, carrier=0):
    bits = np.random.default_rng(0).integers(0, 2, count)
    times, values = recover(wave, through(modulate(wave, bits)), carrier)
    first = round(times[100] / wave.samples_per_symbol - 0.5)
    sent = bits[first:-4]
    wrong = np.mean((values[100:, 0][: len(sent)] > 0) != sent)
    return min(wrong, 1 - wrong) if wave.modulation == "bpsk" else wrong


@pytest.mark.parametrize(
    "channel",
    [
        {"baud": 9600, "clock_offset": 0.04, "offset_hz": -9000},
        {"baud": 9600, "clock_offset": -0.04, "audio": True, "offset_hz": 12_000, "sample_rate": 44_100},
        {"sample_rate": 4000, "offset_hz": -1000, "drift_hz_per_s": 30, "rolloff": 1},
        {"sample_rate": 2400},
        {"baud": 9600, "antennas": 2, "jammer_db": 30, "offset_hz": 700, "clock_offset": 0.003},
        {"baud": 9600, "antennas": 2, "jammer_db": 0},
        {"baud": 9600, "antennas": 2, "snr_db": 2},
    ],
)
def test_bpsk_comes_near_the_best_possible(channel):
    wave = Waveform(**{"snr_db": 4.5} | channel)
    assert error_rate(wave, count=40_000) < 1.25 * wave.best_error_rate


@pytest.mark.parametrize(
    "channel",
    [
        {"modulation": "bpsk", "offset_hz": -500, "drift_hz_per_s": 200, "snr_db": 10},
        {"modulation": "fsk", "baud": 9600, "audio": True, "offset_hz": 9000, "clock_offset": 0.04},
        {"modulation": "fsk", "baud": 9600, "audio": True, "sample_rate": 22_050},
        {"modulation": "fsk", "baud": 9600, "offset_hz": 8000, "clock_offset": -0.04},
        {"modulation": "fsk", "deviation_hz": 3000, "offset_hz": -5000, "snr_db": 18},
        {"modulation": "fsk", "baud": 9600, "antennas": 2, "jammer_db": 30},
        {"modulation": "afsk", "clock_offset": 0.04, "snr_db": 11},
        {"modulation": "afsk", "sample_rate": 8000, "clock_offset": -0.04, "snr_db": 11},
    ],
)
def test_a_fair_signal_gives_hardly_an_error(channel):
    assert error_rate(Waveform(**{"snr_db": 14} | channel)) < 4e-4


def test_afsk_arrives_as_iq():
    def frequency_modulated(audio):
        turns = np.cumsum(4000 + 3000 * audio[:, 0].astype(float) / audio.max()) / 48_000
        return np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]

    assert error_rate(Waveform(modulation="afsk"), through=frequency_modulated) == 0


@pytest.mark.parametrize("emphasis", [([1, -0.97], [1]), ([1], [1, -0.97])], ids=["rising", "falling"])
def test_tilted_afsk_costs_little(emphasis):
    wave = Waveform(modulation="afsk", snr_db=11)
    assert error_rate(wave, through=lambda audio: signal.lfilter(*emphasis, audio, axis=0)) < 1e-3


@pytest.mark.parametrize("modulation", ["afsk", "fsk", "bpsk"])
def test_a_jittering_clock_is_followed(modulation):
    wave = Waveform(modulation=modulation, audio=modulation != "bpsk", snr_db=18)

    def jittered(samples):
        n, period = np.arange(len(samples)), wave.samples_per_symbol
        wandering = n + 0.45 * period * np.sin(2 * np.pi * n / (200 * period))
        return np.stack([np.interp(wandering, n, channel) for channel in samples.T], axis=1)

    assert error_rate(wave, through=jittered) == 0


@pytest.mark.parametrize("db_per_baud", [-18, 12])
def test_tilted_bpsk_is_found_at_its_true_centre(db_per_baud):
    wave = Waveform(baud=9600, audio=True, offset_hz=12_000, rolloff=1, snr_db=15)

    def tilted(audio):
        bauds = (np.fft.rfftfreq(len(audio), 1 / wave.sample_rate)[:, None] - wave.offset_hz) / wave.baud
        return np.fft.irfft(np.fft.rfft(audio, axis=0) * 10 ** (db_per_baud * bauds / 20), axis=0)

    assert error_rate(wave, through=tilted) == 0


def test_a_tone_does_not_pass_for_the_signal():
    def with_tone(direction):
        return lambda iq: iq + (np.exp(1j * np.arange(len(iq)))[:, None] * direction).view(float)

    assert error_rate(Waveform(snr_db=12), through=with_tone([1])) == 0
    assert error_rate(Waveform(snr_db=20, antennas=2, offset_hz=7600), through=with_tone([5, 5j])) == 0


def test_a_narrow_signal_is_taken_from_a_wide_band_of_bytes():
    wave = Waveform(baud=9600, sample_rate=2.4e6, offset_hz=-312_000, snr_db=12)
    as_bytes = lambda iq: np.round(127.5 + 127.5 * iq).astype(np.uint8)  # noqa: E731
    assert error_rate(wave, count=5000, through=as_bytes, carrier=-300_000) == 0


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_the_scale_does_not_matter(scale):
    assert error_rate(Waveform(baud=9600, snr_db=12), through=lambda iq: iq * scale) == 0


@pytest.mark.parametrize("modulation", ["afsk", "fsk", "bpsk"])
@pytest.mark.parametrize("channels", [1, 2, 4])
@pytest.mark.parametrize("value", [0, 1, np.nan, np.inf])
def test_input_without_a_signal_gives_finite_values(modulation, channels, value):
    for count in 25 * 8, 1400 * 8:
        times, values = recover(
            Waveform(modulation=modulation, sample_rate=9600), np.full((count, channels), value)
        )
        assert np.isfinite(values).all()
        assert len(times) == pytest.approx(count / 8, rel=0.15)
