import numpy as np
import pytest
from scenes import send
from scipy import fft

from pfdemod.core.detect import detector
from pfdemod.core.detect.change import LOOKS, SLICE, ChangeDetector
from pfdemod.core.detect.detector import Detector
from pfdemod.core.dsp.filter_bank import FilterBank
from pfdemod.core.dsp.waterfall import COLUMNS, HOP, LENGTH, Waterfall
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.waveforms import Waveform, modulate

RATE = 480_000


def emissions(samples, rate=RATE):
    """For each step."""
    bank = FilterBank(rate)
    detector = Detector(bank)
    return [detector.see(step) for step in bank.push(samples.astype(np.complex64))]


def sightings(samples):
    return [[each for each in step if not each.is_line] for step in emissions(samples)]


def centres(samples):
    """Of the signals in the second step, each once, though it may come in several bursts."""
    found = sorted(each.centre for each in sightings(samples)[1])
    return [centre for centre, last in zip(found, [-np.inf, *found], strict=False) if centre - last > 1000]


def through_a_radio(scene):
    """Its floor ripples by 2 dB and falls by 30 at the edges. It has spurs, and a spike at 0 Hz."""
    for hertz, size in (0, 0.5), (-91_234, 0.02), (33_333, 0.2), (150_010, 5):
        scene.add(np.full(len(scene.samples), size), hertz)
    place = 2 * fft.fftfreq(len(scene.samples))
    gain = 10 ** ((np.sin(3 * place) - 30 * np.clip(5 * np.abs(place) - 4, 0, 1) ** 2) / 20)
    return fft.ifft(fft.fft(scene.samples) * gain)


def test_a_radios_floor_and_spurs_are_no_signals():
    assert not any(sightings(through_a_radio(Scene(RATE, 4))))


@pytest.mark.parametrize("size", [0.1, 1, 4])
def test_morse_and_a_drifting_carrier_are_no_signals(size):
    scene = Scene(RATE, 3)
    keyed = np.repeat(np.random.default_rng(0).random(50) < 0.6, RATE * 60 // 1000)  # 20 words a minute
    scene.add(size * keyed, 50_020)
    scene.add(np.full(3 * RATE, size), -70_000, drift=-100)
    assert sum(map(len, sightings(scene.samples))) <= 2 * (size > 1)  # a loud click may show


def test_sparks_and_a_step_in_gain_are_no_signals():
    samples = Scene(RATE, 2).samples
    samples[::9601] += 100
    samples[400_000:] *= 10
    assert not any(sightings(samples))


@pytest.mark.parametrize(
    ("modulation", "baud"), [("bpsk", 300), ("fsk", 1200), ("bpsk", 9600), ("fsk", 38_400)]
)
def test_a_signal_is_found_below_where_any_code_holds(modulation, baud):
    scene = Scene(RATE, 1)
    send(
        scene,
        -140_000,
        count=1 + baud // 600,
        pause=0,
        modulation=modulation,
        baud=baud,
        snr_db=2 * (baud == 300),
    )
    assert centres(through_a_radio(scene)) == [pytest.approx(-140_000, abs=baud / 2)]


@pytest.mark.parametrize(("baud", "deviation"), [(1200, 3000), (1200, 25_000), (9600, 25_000)])
def test_tones_far_apart_are_one_signal(baud, deviation):
    scene = Scene(RATE, 1)
    send(scene, 60_000, count=1 + baud // 600, pause=0, baud=baud, deviation_hz=deviation, snr_db=16)
    assert centres(scene.samples) == [pytest.approx(60_000, abs=1000)]


def test_like_stations_that_start_together_are_not_one():
    scene = Scene(RATE, 1)
    for hertz in 50_000, 62_500:
        send(scene, hertz, count=2, baud=2400, clock_offset=hertz / 1e7)
    assert centres(scene.samples) == pytest.approx([50_000, 62_500], abs=500)


@pytest.mark.parametrize("modulation", ["fsk", "bpsk"])
def test_nor_are_those_whose_clocks_are_in_step(modulation):
    scene, places = Scene(RATE, 1), range(-200_000, 200_001, 25_000)
    for k, hertz in enumerate(places):
        send(scene, hertz, count=12, start=k * 0.003, modulation=modulation, snr_db=25)
    assert centres(scene.samples) == pytest.approx(places, abs=500)


def test_sidelobes_are_no_signals_but_weak_neighbours_on_both_sides_are():
    scene = Scene(RATE, 1)
    scene.add(5 * np.random.default_rng(0).choice([-1, 1], 1200).repeat(400), 100_000)
    assert centres(scene.samples) == [pytest.approx(100_000, abs=200)]
    scene = Scene(RATE, 1)
    for hertz, snr_db in (-125_000, 13), (-100_000, 50), (-75_000, 13):
        send(scene, hertz, count=12, snr_db=snr_db)
    assert centres(scene.samples) == pytest.approx([-125_000, -100_000, -75_000], abs=1000)


def test_an_image_is_no_signal_but_a_station_in_its_place_is():
    scene = Scene(RATE, 1)
    send(scene, 80_000, count=12, snr_db=50)
    assert centres(scene.samples + 0.02j * scene.samples.conj()) == [pytest.approx(80_000, abs=500)]
    send(scene, -80_000, count=12, snr_db=15)
    assert centres(scene.samples) == pytest.approx([-80_000, 80_000], abs=500)


def test_a_carrier_is_reported_as_a_line():
    scene = Scene(RATE, 1)
    scene.add(np.full(RATE, 0.2), 33_333)
    (line,) = emissions(scene.samples)[1]
    assert (line.is_line, line.centre) == (True, pytest.approx(33_333, abs=75))


def burst(scene, start, symbols, hertz, **wave):
    wave = Waveform(
        **{"modulation": "fsk", "snr_db": 20} | wave, sample_rate=scene.sample_rate, offset_hz=hertz
    )
    scene.add_station(wave, np.random.default_rng(0).integers(0, 2, symbols), start)


def test_bursts_that_overlap_in_frequency_are_each_measured_in_their_own_time():
    scene = Scene(RATE, 0.5)
    burst(scene, 0.05, 960, 40_000, baud=9600, deviation_hz=2400)
    burst(scene, 0.3, 480, 45_000, baud=4800, deviation_hz=1200, snr_db=30)
    first, second = sorted(sightings(scene.samples)[0])
    for found, (start, hertz, baud, db) in (
        (first, (0.05, 40_000, 9600, 20)),
        (second, (0.3, 45_000, 4800, 30)),
    ):
        assert (found.start / RATE, found.stop / RATE) == pytest.approx((start, start + 0.1), abs=0.015)
        assert (found.centre, found.width) == (
            pytest.approx(hertz, abs=500),
            pytest.approx(1.1 * baud, rel=0.2),
        )
        assert 10 * np.log10(found.level * found.width / baud) == pytest.approx(db, abs=1.5)


@pytest.mark.parametrize("start", [0.2, 0.2025, 0.205, 0.2075])
def test_a_burst_of_two_milliseconds_is_found_wherever_it_falls_among_the_rows(start):
    scene = Scene(1_920_000, 0.5)
    burst(scene, start, 500, -300_000, baud=250_000, deviation_hz=62_500, snr_db=16)
    found = max(emissions(scene.samples, 1_920_000)[0], key=lambda each: each.energy)
    assert (found.centre, found.width) == (
        pytest.approx(-300_000, abs=30_000),
        pytest.approx(250_000, rel=0.4),
    )
    assert found.start / 1_920_000 - 0.002 <= start <= found.stop / 1_920_000


def test_a_wide_signal_is_found_beneath_a_strong_narrow_one():
    scene = Scene(RATE, 1)
    burst(scene, 0, 19_200, 50_000, modulation="bpsk", baud=19_200)
    burst(scene, 0, 600, 50_000, modulation="bpsk", baud=600, snr_db=45)
    assert max(each.width for each in sightings(scene.samples)[1]) == pytest.approx(24_000, rel=0.15)


def test_a_wide_signals_bursts_are_not_taken_for_the_clicks_of_a_narrow_one_within_it(monkeypatch):
    fitted = []
    monkeypatch.setattr(
        detector, "remove_clicks", lambda step, extent, hz: fitted.append(extent.width * hz) or 0
    )
    scene = Scene(RATE, 0.5)
    burst(scene, 0, 19_200, 50_000, baud=38_400, deviation_hz=19_200, snr_db=15)
    burst(scene, 0, 300, 58_000, baud=600, deviation_hz=300, snr_db=45)
    emissions(scene.samples)
    assert min(fitted) > 30_000


def test_in_audio_what_was_looked_at_in_vain_is_passed_over_and_a_weak_signal_is_not():
    detector, length = ChangeDetector(), 16 * SLICE
    noise = np.random.default_rng(0).standard_normal((8, length), np.float32)
    for k, stretch in enumerate(noise):
        assert bool(detector.see(stretch, k * length)) == (k < LOOKS)
        detector.dismiss(k * length, (k + 1) * length)
    bits = np.random.default_rng(1).integers(0, 2, 2000)
    weak = modulate(Waveform(modulation="fsk", baud=9600, audio=True), bits)[: 2 * SLICE, 0]
    noise[-1, 5 * SLICE : 7 * SLICE] += weak * (np.sqrt(0.6) / weak.std())  # an Es/N0 of 2 dB
    (found,) = detector.see(noise[-1], 0)
    assert (found.start, found.stop) == (4 * SLICE, 8 * SLICE)


def test_a_waterfall_keeps_its_size_and_its_clock():
    waterfall, tone = Waterfall(1), np.cos(np.pi / 4 * np.arange(50_000, dtype=np.float32))[:, None]
    waterfall.push(tone)
    waterfall.skip(9 * COLUMNS * HOP)
    for part in np.array_split(tone, 70):
        waterfall.push(part)
    levels = waterfall.decibels()
    assert COLUMNS / 2 < len(levels) <= COLUMNS
    assert levels[0].argmax() == levels[-2].argmax() == LENGTH // 8
    assert np.isnan(levels[10:-10]).all()
