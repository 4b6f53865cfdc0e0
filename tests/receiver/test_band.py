"""A band of I/Q, told nothing."""

import numpy as np
import pytest
from scenes import add_junk, decoded, received, send
from transmissions import FRAMES, transmit

from pfdemod.core import threads
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation import sensors
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.waveforms import Waveform
from pfdemod.protocols import satyaml
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.receiver.band import band
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.search import scheduler, trial

RATE = 240_000


def searching(rate=RATE, **settings):
    return Receiver(sample_rate=rate, channels=2, **settings)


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
    frames = decoded(searching(), samples)
    for hertz, expected in sent.items():
        assert [frame.data for frame in frames if abs(frame.carrier - hertz) < 600] == expected
    assert len(frames) == 36


def test_neither_threads_nor_cuts_nor_peeks_change_a_result(busy, monkeypatch):
    samples, _ = busy
    monkeypatch.setattr(threads, "cores", lambda: 1)
    whole = decoded(searching(), samples)
    monkeypatch.setattr(threads, "cores", lambda: 3)
    monkeypatch.setattr(scheduler, "BUSY", -1)
    parts = np.split(samples, np.sort(np.random.default_rng(0).integers(0, len(samples), 8)).repeat(2))
    receiver = searching()
    assert [
        frame for part in parts for frame in receiver.process(part).frames
    ] + receiver.flush().frames == whole
    receiver = searching()
    peeked = [frame for part in parts for frame in receiver.process(part).frames + receiver.peek()]
    assert data_of(peeked + receiver.flush().frames) == data_of(whole)


def test_a_peek_gives_the_first_frame_as_soon_as_it_is_over():
    scene = Scene(RATE, 0.7)
    sent, receiver = send(scene, 60_000, 1, start=0.55), searching()
    assert receiver.process(scene.samples).frames == []
    assert data_of(receiver.peek()) == sent
    assert receiver.peek() == receiver.flush().frames == []


@pytest.mark.parametrize("rate", [48_000, 250_000, 1_024_000])
def test_frames_are_placed_where_a_single_link_places_them(rate):
    scene = Scene(rate, 0.3)
    sent = send(scene, 7000, 2)
    link = {"modulation": "fsk", "baud": 9600, "framing": "ax25", "scrambler": "g3ruh"}
    single = decoded(Receiver(sample_rate=rate, channels=2, index=10**6, **link), scene.samples)
    frames = decoded(searching(rate, index=10**6), scene.samples)
    assert data_of(frames) == sent
    for ours, theirs in zip(frames, single, strict=True):
        assert ours.input_index == pytest.approx(theirs.input_index, abs=rate / 9600)
        assert ours.input_stop == pytest.approx(theirs.input_stop, abs=rate / 9600)
        assert ours.time == pytest.approx(theirs.time, abs=1 / 9600)


def test_gaps_and_restarts_keep_the_clock():
    scene = Scene(RATE, 0.4)
    send(scene, -30_000, 2)
    receiver, length = searching(), len(scene.samples)
    frames = receiver.process(scene.samples).frames
    receiver.skip(10**9)
    frames += receiver.process(scene.samples).frames
    receiver.skip(100)
    frames += receiver.process(scene.samples).frames
    receiver.restart(0)
    frames += decoded(receiver, scene.samples)
    starts = np.array([frame.input_index for frame in frames]).reshape(4, 2)
    origins = np.array([0, length + 10**9, 2 * length + 10**9 + 100, 0])
    assert np.ptp(starts - origins[:, None], axis=0).max() < RATE / 9600


def test_a_signal_is_followed_far_beyond_its_first_channel():
    scene, wave = Scene(RATE, 40), {"baud": 1200, "drift_hz_per_s": -400, "snr_db": 20}
    sent = send(scene, 8000, 60, pause=0, **wave)
    frames = decoded(searching(), scene.samples)
    assert [frame.data for frame in frames] == sent
    for frame in frames:
        middle = (frame.input_index + frame.input_stop) / 2 / RATE
        assert frame.carrier == pytest.approx(8000 - 400 * middle, abs=300)


def test_a_station_that_has_drifted_in_a_pause_is_still_one_signal():
    scene = Scene(RATE, 12)
    sent = send(scene, 50_000, 1, start=0.5) + send(scene, 48_000, 1, start=11)
    frames, receiver = received(scene.samples, RATE)
    assert data_of(frames) == sorted(sent)
    assert [(each.frames, each.carrier) for each in receiver.signals()] == [
        (2, pytest.approx(48_000, abs=600))
    ]


def test_a_copy_that_is_no_image_gives_no_second_frame():
    scene = Scene(RATE, 0.5)
    sent = send(scene, 20_000, snr_db=45)
    scene.add(0.1 * scene.samples, -90_000)
    frames = decoded(searching(), scene.samples)
    assert data_of(frames) == sent
    assert [frame.carrier for frame in frames] == pytest.approx([20_000] * 4, abs=600)


@pytest.mark.parametrize("trouble", ["hum", "sparks", "crackle"])
def test_a_narrow_input_is_cleaned_as_well_as_by_a_single_link(trouble):
    assert data_of(decoded(searching(96_000), transmit(sample_rate=96_000, troubles=[trouble]))) == FRAMES


def test_a_strong_neighbours_key_clicks_cost_no_frames():
    scene = Scene(RATE, 2)
    sent = send(scene, 55_000, 12, modulation="bpsk", snr_db=12)
    rng = np.random.default_rng(0)
    wobble = np.exp(
        2j * np.pi * 3000 / RATE * np.convolve(rng.normal(size=2 * RATE), np.hanning(50) / 4).cumsum()
    )
    scene.add(60 * wobble * (np.arange(len(wobble)) // 9001 % 2), 30_000)
    frames = decoded(searching(), scene.samples)
    assert [(frame.data, frame.corrected) for frame in frames] == [(data, 0) for data in sent]


def test_a_narrow_input_may_hold_several_signals():
    scene = Scene(96_000, 1)
    sent = send(scene, -12_500, snr_db=30) + send(scene, 12_500) + send(scene, 37_000, start=0.3)
    assert data_of(decoded(searching(96_000), scene.samples)) == sorted(sent)


def test_sparks_are_blanked_in_a_wide_one():
    scene = Scene(1e6, 0.6)
    sent = send(scene, 300_000, snr_db=17)
    scene.samples[::2345] += 3000
    assert data_of(decoded(searching(1e6), scene.samples)) == sent


def test_a_given_carrier_narrows_the_search(busy):
    samples, sent = busy
    assert data_of(decoded(searching(RATE, carrier=-80_000), samples)) == sorted(sent[-70_000])


def test_past_the_limit_the_weakest_are_left_and_that_is_said(busy, monkeypatch):
    monkeypatch.setattr(band, "MAX_CHANNELS", 2)
    samples, sent = busy
    receiver = searching()
    frames = receiver.process(samples[:RATE]).frames
    stats = receiver.stats()
    assert (stats["ignored_signals"] > 0, stats["ignored_seconds"] > 0, stats["hint_kind"]) == (
        True,
        True,
        "overloaded",
    )
    assert {*sent[-70_000]} <= {*data_of(frames + decoded(receiver, samples[RATE:]))}


def test_under_load_every_burst_still_gets_its_quick_reading_and_the_rest_is_counted(monkeypatch):
    monkeypatch.setattr(scheduler, "BUDGET", 1000)
    scene = Scene(RATE, 3)
    sent = send(scene, -60_000, 2, start=0.1) + send(scene, 20_000, 2, start=2.2, baud=4800)
    send(scene, 70_000, 2, start=1.2, snr_db=5)
    frames, receiver = received(scene.samples, RATE)
    stats = receiver.stats()
    assert data_of(frames) == sorted(sent)
    assert (stats["undone_seconds"] > 0, stats["hint_kind"]) == (True, "overloaded")


@pytest.mark.parametrize("kind", ["4fsk", "qpsk", "voice"])
def test_what_cannot_be_read_soon_costs_little(kind, monkeypatch):
    costs, hear = [], trial.Trial.hear
    monkeypatch.setattr(
        trial.Trial, "hear", lambda *given, **more: costs.append(found := hear(*given, **more)) or found
    )
    scene, receiver = Scene(48_000, 45), searching(48_000)
    add_junk(scene, kind, 5000, 0, 45, 12, np.random.default_rng(1))
    receiver.process(scene.samples[: 25 * 48_000])
    costs.clear()
    assert decoded(receiver, scene.samples[25 * 48_000 :]) == []
    assert (
        sum(each.cost for each in costs) < 20 * 150_000
    )  # which is what one quick reading at 9600 baud takes


@pytest.mark.parametrize(
    ("kind", "named"),
    [("2fsk", "fsk"), ("4fsk", "unknown"), ("qpsk", "unknown"), ("ook", "ook"), ("voice", "unknown")],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_signal_that_gives_no_frame_is_listed_once_and_truly(kind, named, seed):
    scene = Scene(RATE, 1.5, seed)
    add_junk(scene, kind, -40_000, 0.2, 1, 29, np.random.default_rng(seed))
    frames, receiver = received(scene.samples, RATE)
    (signal,) = receiver.signals()
    assert (frames, signal.modulation, signal.carrier) == ([], named, pytest.approx(-40_000, abs=600))
    assert 10 * np.log10(signal.width / 10_000) + signal.level_db == pytest.approx(28, abs=4)
    assert "weak" not in receiver.stats()["hint"]


def test_a_bare_carrier_is_listed_and_asks_for_no_hint():
    scene = Scene(RATE, 1)
    scene.add(np.ones(RATE), 60_200)
    _, receiver = received(scene.samples, RATE)
    assert [(each.modulation, each.carrier) for each in receiver.signals()] == [
        ("carrier", pytest.approx(60_200, abs=75))
    ]
    assert receiver.stats()["hint"] is None


def ship(scene, start, hertz, rng):
    message = bytes([4]) + rng.bytes(20)
    wave = Waveform(
        modulation="fsk",
        baud=9600,
        deviation_hz=2400,
        sample_rate=scene.sample_rate,
        offset_hz=hertz,
        snr_db=rng.uniform(18, 40),
    )
    scene.add_station(wave, framing_of("ais").encode([message])[24:], start)
    return message


def test_ships_in_neighbouring_slots_of_both_channels():
    scene, rng = Scene(288_000, 2), np.random.default_rng(0)
    places = [(slot / 33, hertz) for hertz in (-25_000, 25_000) for slot in rng.choice(64, 24, replace=False)]
    sent = [ship(scene, start, hertz + rng.uniform(-400, 400), rng) for start, hertz in places]
    assert data_of(received(scene.samples, 288_000)[0]) == sorted(sent)


@pytest.mark.parametrize("seed", range(3))
def test_a_clip_that_holds_only_one_burst(seed):
    scene = Scene(RATE, 0.03, seed)
    sent = ship(scene, 0.001, 25_000, np.random.default_rng(seed))
    assert data_of(received(scene.samples, RATE)[0]) == [sent]


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_and_damaged_samples_do_not_matter(busy, scale):
    samples, sent = busy
    samples = samples * np.float32(scale)
    samples[5:8], receiver = [np.nan, np.inf, 1e38], searching()
    assert data_of(decoded(receiver, samples)) == sorted(frame for each in sent.values() for frame in each)
    assert receiver.stats()["invalid"] == 3


def test_a_signal_without_any_noise_and_silence_around_it():
    scene = Scene(RATE, 1.5)
    scene.samples[:] = 0
    sent = send(scene, 33_000, start=0.5)
    assert data_of(decoded(searching(), scene.samples)) == sent


@pytest.mark.parametrize("length", [0, 1, 2400, 115_200, 116_000])
def test_a_scrap_of_noise_holds_nothing(length):
    frames, receiver = received(Scene(RATE, 1).samples[:length], RATE)
    assert frames == receiver.signals() == []


def test_told_nothing_it_names_each_station():
    scene = Scene(RATE, 1)
    send(scene, -50_000, 6), send(scene, 75_000, 3, modulation="bpsk", baud=4800)
    receiver = searching()
    assert len(decoded(receiver, scene.samples)) == 9
    framed = [each for each in receiver.signals() if each.frames]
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


@pytest.mark.parametrize("rate", [None, 1e8])
def test_a_band_with_no_rate_or_too_high_a_one_is_refused(rate):
    with pytest.raises(SettingsError, match="sample_rate"):
        searching(rate, modulation="auto")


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


def test_a_station_is_read_though_the_modem_of_an_earlier_one_opens_an_eye_on_it(monkeypatch):
    monkeypatch.setattr(trial.Trial, "_eyes", lambda self, stretch: [eye_on_all_of(self, stretch)])
    scene = Scene(RATE, 6, 0)
    sent = send(scene, 20_000, modulation="bpsk", snr_db=15)
    sent += send(scene, 20_000, 1, start=3, modulation="afsk", baud=1200, deviation_hz=3000, snr_db=24)
    assert [frame.data for frame in decoded(searching(), scene.samples)] == sent


def eye_on_all_of(hearer, stretch):
    measures = hearer.chain.gauges.measure(stretch.piece.symbols)
    return trial.Eye(range(stretch.start, stretch.stop), measures, stretch.decisions.bits)


@pytest.mark.parametrize(("start", "size"), [(2, 0.7), (13, 3)], ids=["weaker, at once", "alike, later"])
def test_a_sensor_is_heard_on_the_frequency_of_a_station(start, size):
    scene, device = Scene(RATE, start + 2, 0), sensors.DEVICES["thermometer"]
    send(scene, 20_000, baud=4800)
    scene.add(size * sensors.keyed(device.widths(0, 0), RATE, device.deviation), 20_000, start=start)
    frames = decoded(receiver := searching(), scene.samples)
    assert [frame.framing for frame in frames] == ["ax25"] * 4 + ["pulses"]
    assert {each.framing for each in receiver.signals()} >= {"ax25", "pulses"}
