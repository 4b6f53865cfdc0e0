import subprocess
import sys

import numpy as np
import pytest
from scenes import decoded, idle_band, send, told_band
from transmissions import FRAMES, transmit

from pfdemod.core import threads
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.scene import Scene
from pfdemod.protocols import satyaml
from pfdemod.receiver import band_channels
from pfdemod.receiver.band import Band
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings

RATE = 240_000


@pytest.fixture(scope="module")
def busy():
    """A station on the spike, a strong one, and one that is 35 dB weaker 25 kHz from that."""
    scene = Scene(RATE, 2)
    scene.samples += 3
    stations = (2000, 17, 0.1), (-70_000, 50, 0), (-45_000, 15, 0.03)
    sent = {hz: send(scene, hz, 12, start, snr_db=db, deviation_hz=2400) for hz, db, start in stations}
    return scene.samples, sent


def data_of(frames):
    return sorted(frame.data for frame in frames)


def test_every_frame_comes_once_with_its_frequency(busy):
    samples, sent = busy
    frames = decoded(told_band(RATE), samples)
    for hertz, expected in sent.items():
        assert [frame.data for frame in frames if abs(frame.carrier - hertz) < 600] == expected
    assert len(frames) == 36


def test_neither_threads_nor_cuts_nor_peeks_change_a_result(busy, monkeypatch):
    samples, _ = busy
    monkeypatch.setattr(threads, "cores", lambda: 1)
    whole = decoded(told_band(RATE), samples)
    monkeypatch.setattr(threads, "cores", lambda: 3)
    parts = np.split(samples, np.sort(np.random.default_rng(0).integers(0, len(samples), 8)).repeat(2))
    band = told_band(RATE)
    assert [
        frame for part in parts for frame in band.process(part, None).frames
    ] + band.flush().frames == whole
    band = told_band(RATE)
    peeked = [frame for part in parts for frame in band.process(part, None).frames + band.peek()]
    assert data_of(peeked + band.flush().frames) == data_of(whole)


def test_a_peek_gives_the_first_frame_as_soon_as_it_is_over():
    scene = Scene(RATE, 0.7)
    sent, band = send(scene, 60_000, 1, start=0.55), told_band(RATE)
    assert band.process(scene.samples, None).frames == []
    assert data_of(band.peek()) == sent
    assert band.peek() == band.flush().frames == []


@pytest.mark.parametrize("rate", [48_000, 250_000, 1_024_000])
def test_frames_are_placed_where_a_single_link_places_them(rate):
    scene = Scene(rate, 0.3)
    sent = send(scene, 7000, 2)
    link = {"modulation": "fsk", "baud": 9600, "framing": "ax25", "scrambler": "g3ruh"}
    single = decoded(Receiver(sample_rate=rate, channels=2, index=10**6, **link), scene.samples)
    frames = decoded(told_band(rate, index=10**6), scene.samples)
    assert data_of(frames) == sent
    for ours, theirs in zip(frames, single, strict=True):
        assert ours.input_index == pytest.approx(theirs.input_index, abs=rate / 9600)
        assert ours.input_stop == pytest.approx(theirs.input_stop, abs=rate / 9600)
        assert ours.time == pytest.approx(theirs.time, abs=1 / 9600)


def test_gaps_and_restarts_keep_the_clock():
    scene = Scene(RATE, 0.4)
    send(scene, -30_000, 2)
    band, length = told_band(RATE), len(scene.samples)
    frames = band.process(scene.samples, None).frames
    band.skip(10**9)
    frames += band.process(scene.samples, None).frames
    band.skip(100)
    frames += band.process(scene.samples, None).frames
    band.restart(0)
    frames += decoded(band, scene.samples)
    starts = np.array([frame.input_index for frame in frames]).reshape(4, 2)
    origins = np.array([0, length + 10**9, 2 * length + 10**9 + 100, 0])
    assert np.ptp(starts - origins[:, None], axis=0).max() < RATE / 9600


def test_a_signal_is_followed_far_beyond_its_first_channel():
    scene, wave = Scene(RATE, 40), {"baud": 1200, "drift_hz_per_s": -400, "snr_db": 20}
    sent = send(scene, 8000, 60, pause=0, **wave)
    frames = decoded(told_band(RATE, baud=1200), scene.samples)
    assert [frame.data for frame in frames] == sent
    for frame in frames:
        middle = (frame.input_index + frame.input_stop) / 2 / RATE
        assert frame.carrier == pytest.approx(8000 - 400 * middle, abs=300)


def test_a_channel_rests_in_a_pause_and_is_there_after_it():
    scene = Scene(RATE, 12)
    send(scene, 50_000, 1, start=0.5), send(scene, 48_000, 1, start=11)
    band, opened = idle_band(RATE)
    decoded(band, scene.samples)
    assert len(opened) == 1
    assert opened[0].seconds < 2.5


def test_a_copy_that_is_no_image_gives_no_second_frame():
    scene = Scene(RATE, 0.5)
    sent = send(scene, 20_000, snr_db=45)
    scene.add(0.1 * scene.samples, -90_000)
    frames = decoded(told_band(RATE), scene.samples)
    assert data_of(frames) == sent
    assert [frame.carrier for frame in frames] == pytest.approx([20_000] * 4, abs=600)


@pytest.mark.parametrize("trouble", ["hum", "sparks", "crackle"])
def test_a_narrow_input_is_cleaned_as_well_as_by_a_single_link(trouble):
    assert data_of(decoded(told_band(96_000), transmit(sample_rate=96_000, troubles=[trouble]))) == FRAMES


def test_a_strong_neighbours_key_clicks_cost_no_frames():
    scene = Scene(RATE, 2)
    sent = send(scene, 55_000, 12, modulation="bpsk", snr_db=12)
    rng = np.random.default_rng(0)
    wobble = np.exp(
        2j * np.pi * 3000 / RATE * np.convolve(rng.normal(size=2 * RATE), np.hanning(50) / 4).cumsum()
    )
    scene.add(60 * wobble * (np.arange(len(wobble)) // 9001 % 2), 30_000)
    frames = decoded(told_band(RATE, modulation="bpsk"), scene.samples)
    assert [(frame.data, frame.corrected) for frame in frames] == [(data, 0) for data in sent]


def test_a_narrow_input_may_hold_several_signals():
    scene = Scene(96_000, 1)
    sent = send(scene, -12_500, snr_db=30) + send(scene, 12_500) + send(scene, 37_000, start=0.3)
    assert data_of(decoded(told_band(96_000), scene.samples)) == sorted(sent)


def test_sparks_are_blanked_in_a_wide_one():
    scene = Scene(1e6, 0.6)
    sent = send(scene, 300_000, snr_db=17)
    scene.samples[::2345] += 3000
    assert data_of(decoded(told_band(1e6), scene.samples)) == sent


def test_a_given_carrier_narrows_the_search(busy):
    samples, sent = busy
    assert data_of(decoded(told_band(RATE, carrier=-80_000), samples)) == sorted(sent[-70_000])


def test_past_the_limit_the_weakest_wait_and_that_is_said(busy, monkeypatch):
    monkeypatch.setattr(band_channels, "MAX_SIGNALS", 2)
    samples, sent = busy
    band = told_band(RATE)
    frames = band.process(samples[:RATE], None).frames
    assert band.stats()["ignored_signals"] == 1
    assert "wait their turn" in band.stats()["hint"]
    assert {*sent[-70_000]} <= {*data_of(frames + decoded(band, samples[RATE:]))}


def test_signals_that_give_nothing_make_way(monkeypatch):
    monkeypatch.setattr(band_channels, "MAX_SIGNALS", 1)
    monkeypatch.setattr(band_channels, "TURN_SECONDS", 0.5)
    scene = Scene(RATE, 2)
    send(scene, -60_000, 20, pause=0, baud=4800, modulation="bpsk", snr_db=30)
    sent = send(scene, 60_000, 12, start=0.3)
    assert {*data_of(decoded(told_band(RATE), scene.samples))} >= {*sent[-6:]}


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_and_damaged_samples_do_not_matter(busy, scale):
    samples, sent = busy
    samples = samples * np.float32(scale)
    samples[5:8], band = [np.nan, np.inf, 1e38], told_band(RATE)
    assert data_of(decoded(band, samples)) == sorted(frame for each in sent.values() for frame in each)
    assert band.stats()["invalid"] == 3


def test_a_signal_without_any_noise_and_silence_around_it():
    scene = Scene(RATE, 1.5)
    scene.samples[:] = 0
    sent = send(scene, 33_000, start=0.5)
    assert data_of(decoded(told_band(RATE), scene.samples)) == sent


@pytest.mark.parametrize("length", [0, 1, 2400, 57_600, 58_000])
def test_a_scrap_of_noise_opens_nothing(length):
    band, opened = idle_band(RATE)
    assert decoded(band, Scene(RATE, 1).samples[:length]) == opened == []


def test_the_spectrum_shows_the_floor_and_a_carrier():
    scene = Scene(RATE, 0.5)
    scene.add(np.ones(RATE), 60_200)
    band, _ = idle_band(RATE)
    band.process(scene.samples, None)
    assert band.spectrum().argmax() == 384
    assert np.median(band.spectrum()) == pytest.approx(0, abs=0.2)


def test_told_nothing_it_names_each_station():
    scene = Scene(RATE, 1)
    send(scene, -50_000, 6), send(scene, 75_000, 3, modulation="bpsk", baud=4800)
    band = Band(ReceiverSettings(sample_rate=RATE, channels=2), 0)
    assert len(decoded(band, scene.samples)) == 9
    framed = [each for each in band.signals() if each.frames]
    assert [(each.modulation, each.frames) for each in framed] == [("fsk", 6), ("bpsk", 3)]
    assert [each.carrier for each in framed] == pytest.approx([-50_000, 75_000], abs=600)


def test_a_satellite_is_sought_in_all_of_a_wide_band_and_other_stations_are_not():
    scene = Scene(RATE, 1.5)
    sent = send(scene, -70_000, 6) + send(scene, 30_000, 3, modulation="bpsk", baud=4800)
    send(scene, 80_000, 3, baud=4800)
    satellite = satyaml.parse(b"""
        transmitters:
          one: {modulation: FSK, baudrate: 9600, framing: AX.25 G3RUH}
          two: {modulation: BPSK, baudrate: 4800, framing: AX.25 G3RUH}
    """)
    receiver = Receiver(sample_rate=RATE, channels=2, satellite=satellite)
    frames = receiver.process(scene.samples).frames + receiver.flush().frames
    assert sorted(frame.data for frame in frames) == sorted(sent)
    framed = [each.carrier for each in receiver.signals() if each.frames]
    assert framed == pytest.approx([-70_000, 30_000], abs=600)


@pytest.mark.parametrize("given", [{"channels": 1}, {"sample_rate": None}, {"sample_rate": 1e8}])
def test_what_is_no_band_is_refused(given):
    with pytest.raises(SettingsError, match=next(iter(given))):
        Band(ReceiverSettings(**{"sample_rate": RATE, "channels": 2} | given), 0)


WARM = """
import sys
from numba.core.registry import CPUDispatcher
from pfdemod.core.simulation.scene import Scene
from pfdemod.receiver.band import warm_up
from scenes import decoded, idle_band, send

def kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith("pfdemod")]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, CPUDispatcher)]
    return {(each.__name__, str(types)) for each in found for types in each.signatures}

scene = Scene(240_000, 2)
send(scene, 0, snr_db=50), send(scene, 60_000, baud=1200, deviation_hz=9000)
send(scene, -60_000, baud=1200, drift_hz_per_s=2000)
warm_up()
warm = kernels()
decoded(idle_band(240_000)[0], scene.samples)
print(sorted(kernels() - warm))
"""


def test_warming_up_reaches_every_kernel(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", WARM], capture_output=True, text=True, cwd=pytestconfig.rootpath / "tests"
    )
    assert done.stdout == "[]\n", done.stderr


def test_p_star_and_interference_are_those_of_the_signal_that_is_on_the_air():
    scene = Scene(480_000, 7)
    send(scene, 130_000, count=30, pause=100)
    scene.samples += scene.samples.std() * np.exp(
        2j * np.pi * 131_500 / 480_000 * np.arange(len(scene.samples))
    )
    receiver = Receiver(sample_rate=480_000, channels=2)
    assert receiver.process(scene.samples[:1_200_000]).frames
    stats = receiver.stats()
    assert stats["p_star"] == receiver.p_star > 0.99
    assert stats["carrier"] == pytest.approx(130_000, abs=200)
    assert stats["interference_hz"][0] == pytest.approx(131_500, abs=20)
    receiver.process(scene.samples[1_200_000:])
    assert receiver.p_star is None
