import numpy as np
import pytest
from processes import PATIENCE, free_endpoint, start
from rig import first
from scipy.signal import welch

from pfdemod import Publisher, Subscriber
from pfdemod.daemon import spectra
from pfdemod.protocols.messages import decode
from pfdemod.receiver.settings import ReceiverSettings

RATE = 48_000


class Outlet:
    def __init__(self, wanted=True):
        self.wanted, self.sent = wanted, []

    def wants(self, topic):
        return self.wanted and topic == b"spectrum/a/"

    def send(self, frames):
        self.sent.append(decode([bytes(frame) for frame in frames]).spectrum)


def spectra_of(parts, rate=RATE, wanted=True):
    outlet = Outlet(wanted)
    meter = spectra.Spectra("a", outlet)
    for part in parts:
        meter.see(
            part, ReceiverSettings(channels=part.shape[1], modulation="bpsk", baud=1200, sample_rate=rate)
        )
    return outlet.sent


def tone(hertz, count, rate=RATE):
    turns = 2 * np.pi * hertz / rate * np.arange(count)
    noise = np.random.default_rng(0).normal(0, 0.1, (count, 2))
    return (np.stack([np.cos(turns), np.sin(turns)], 1) + noise).astype(np.float32)


def loudest(spectrum):
    return np.linspace(spectrum.low, spectrum.high, len(spectrum.decibels))[spectrum.decibels.argmax()]


def test_it_is_welchs_estimate():
    samples = tone(-6000, 40 * 512)
    _, power = welch(samples @ [1, 1j], nperseg=512, noverlap=0, detrend=False, return_onesided=False)
    (spectrum,) = spectra_of([samples])
    np.testing.assert_allclose(spectrum.decibels, 10 * np.log10(np.fft.fftshift(power)), atol=0.01)


@pytest.mark.parametrize(
    ("samples", "hertz"),
    [
        (tone(-6000, 9000), -6000),
        (tone(3000, 9000)[:, :1], 3000),
        (np.tile(tone(9000, 9000), 2), 9000),
        ((127.5 + 20 * tone(750, 9000)).round().astype(np.uint8), 750),
    ],
)
def test_a_tone_is_found_in_any_kind_of_input(samples, hertz):
    assert loudest(spectra_of([samples])[0]) == pytest.approx(hertz)


def test_slices_are_spread_evenly_however_the_input_is_cut(monkeypatch):
    monkeypatch.setattr(spectra, "ROW_SECONDS", 0)
    samples = tone(6000, 20_000, 256_000)
    rows = spectra_of(np.split(samples, range(77, 20_000, 77)), 256_000)
    assert len(rows) == 10
    mean = np.mean([10 ** (row.decibels / 10) for row in rows], 0)
    np.testing.assert_allclose(10 * np.log10(mean), spectra_of([samples], 256_000)[0].decibels, atol=0.01)


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e30, 1e300])
def test_any_samples_give_numbers(value):
    assert np.isfinite(spectra_of([np.full((2000, 2), value, float)])[0].decibels).all()


def test_nothing_is_built_for_nobody():
    assert spectra_of([tone(0, 9000)], wanted=False) == []


def test_a_daemon_sends_it():
    samples, results = free_endpoint(), free_endpoint()
    flags = "--modulation", "bpsk", "--baud", 1200, "--framing", "ax25"
    with (
        Subscriber(results, ["health/", "spectrum/a/", "stats/a/"]) as subscriber,
        Publisher(samples) as publisher,
        start("run", "--input", samples, "--output", results, *flags),
    ):
        assert subscriber.receive(4 * PATIENCE)
        for _ in range(PATIENCE):
            publisher.send("a", tone(3000, 4800), sample_rate=RATE, frequency=435.8e6)
            if (message := subscriber.receive(PATIENCE)).kind == "spectrum":
                break
        assert first(subscriber, lambda each: each.header.get("centre")).header["centre"] == 435.8e6
    assert loudest(message.spectrum) == pytest.approx(3000)
