"""The front end where only a code could read on. One slip of the clock or the carrier would spoil a frame."""

import numpy as np
import pytest
from scipy.special import ndtr

from pfdemod.core.cleaning.search import Search
from pfdemod.core.modems.modem import concatenated
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.reading import SegmentReader
from pfdemod.receiver.link.segments import SegmentJoiner

pytestmark = pytest.mark.filterwarnings("error")

FSK = {"modulation": "fsk", "baud": 9600, "audio": True}
FAST_FSK = {"modulation": "afsk", "baud": 4800, "tones": (2400, 4800), "sample_rate": 24_000}
BPSK = {"modulation": "bpsk", "sample_rate": 9600}


def pieces_of(wave, samples):
    modem, channels = FAMILIES[wave.modulation].modem(wave.baud, wave.sample_rate), samples.shape[1]
    joiner = SegmentJoiner(modem, channels, SegmentReader(modem, channels, None).read)
    return joiner.push(samples.astype(np.float32)) + joiner.flush()


def errors(wave, bits, samples, start=0):
    """Counted from the middle symbol, so that a slip anywhere shows."""
    symbols, middle = concatenated([piece.symbols for piece in pieces_of(wave, samples)]), len(bits) // 2
    first = np.abs(symbols.times - start - (middle + 0.5) * wave.samples_per_symbol).argmin() - middle
    wrong = (symbols.soft[first : first + len(bits)] > 0) != bits
    return ~wrong if wave.modulation == "bpsk" and wrong.mean() > 0.5 else wrong


def data(count, seed=0):
    return np.random.default_rng(seed).integers(0, 2, count)


def antipodal(snr_db):
    return ndtr(-np.sqrt(2 * 10 ** (snr_db / 10)))


@pytest.mark.parametrize(
    ("channel", "best"),
    [
        (BPSK | {"snr_db": -1, "offset_hz": -600, "drift_hz_per_s": 50}, antipodal(-1)),
        (BPSK | {"snr_db": -1, "audio": True, "offset_hz": 1500, "clock_offset": 0.002}, antipodal(-1)),
        (BPSK | {"snr_db": 2, "rolloff": 0.2}, antipodal(2)),
        (FSK | {"snr_db": 0, "clock_offset": 0.008}, antipodal(0 - 1.6)),  # a Gaussian pulse has less energy
        (FAST_FSK | {"snr_db": 0, "clock_offset": 1e-4}, 2 * antipodal(0) * (1 - antipodal(0))),
    ],
)
def test_nothing_slips_over_many_segments(channel, best):
    wave, bits = Waveform(**channel), data(24_000)
    wrong = errors(wave, bits, modulate(wave, bits))
    assert wrong.mean() < 1.12 * best
    assert wrong.reshape(-1, 400).mean(1).max() < best + 0.08


@pytest.mark.parametrize("channel", [FSK | {"offset_hz": 2500}, FAST_FSK, BPSK, {"modulation": "afsk"}])
@pytest.mark.parametrize("silence", [0, 2000])
def test_a_burst_is_read_from_its_first_bit_to_its_last(channel, silence):
    wave = Waveform(**channel, snr_db=16)
    for count in range(400, 408):
        bits = data(count, seed=count)
        burst = modulate(wave, bits)[: round(count * wave.samples_per_symbol)]
        assert not errors(wave, bits, np.pad(burst, ((silence, silence), (0, 0))), silence).any()


def test_cleaning_leaves_a_weak_signals_preamble():
    wave = Waveform(**FSK, snr_db=5)
    for seed in range(6):
        samples = modulate(wave, np.concatenate((np.arange(600) % 2, data(1800, seed))), seed)
        noise = np.random.default_rng(seed).normal(0, 1.5 * samples.std(), (12_000, 1))
        assert not any(
            piece.removed for piece in pieces_of(wave, np.concatenate((noise, samples, noise[::-1])))
        )


def test_cleaning_backs_off_from_a_harmless_tone_and_returns_for_a_harmful_one(monkeypatch):
    searches, run = [], Search.run
    monkeypatch.setattr(Search, "run", lambda search: searches.append(1) or run(search))
    wave, bits = Waveform(**FSK, snr_db=18), data(200_000)
    samples = modulate(wave, bits)
    n = np.arange(len(samples))
    samples[:, 0] += np.sin(0.3 * n) * samples.std() * np.where(n > 0.9 * len(n), 3, 0.02)
    assert errors(wave, bits, samples).mean() < 0.002
    assert len(searches) < 13  # of 25 segments
