"""The public `Receiver`, with default settings, while something else is on the air."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal
from transmissions import ADDRESSES

from pfdemod import Receiver
from pfdemod.core.cleaning import versions
from pfdemod.core.cleaning.potential import Potential
from pfdemod.core.cleaning.search import Search
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.link.collisions import Collisions
from pfdemod.receiver.output import joined
from pfdemod.tools.generator.bursts import burst_bits

pytestmark = pytest.mark.filterwarnings("error")

FRAMES, RIVALS = ([ADDRESSES + np.random.default_rng([s, n]).bytes(50) for n in range(4)] for s in (0, 1))
IQ = {"sample_rate": 96_000, "offset_hz": -1700, "clock_offset": 1e-4}
LINKS = {
    "bpsk": Waveform(baud=4800, snr_db=15, **IQ),
    "fsk": Waveform(modulation="fsk", baud=9600, snr_db=18, **IQ),
    "afsk": Waveform(modulation="afsk", deviation_hz=3000, snr_db=24, **IQ),
    "bpsk audio": Waveform(audio=True, offset_hz=1500, snr_db=16),
    "fsk audio": Waveform(modulation="fsk", baud=9600, audio=True, snr_db=17),
    "afsk audio": Waveform(modulation="afsk", snr_db=17),
    "two antennas": Waveform(baud=9600, antennas=2, snr_db=14, **IQ),
}
each_link = pytest.mark.parametrize("wave", LINKS.values(), ids=list(LINKS))


def send(wave, *stations, seed=0):
    together = zip(*stations or [FRAMES], strict=True)
    bits, *rival = np.concatenate(
        list(burst_bits(together, scrambled=wave.modulation != "afsk", seed=seed))
    ).T
    return modulate(wave, bits, seed, *rival)


def receive(wave, *parts, **changes):
    """The reception, and the stats."""
    settings = {name: getattr(wave, name) for name in ("modulation", "baud", "sample_rate", "channels")}
    scrambler = None if wave.modulation == "afsk" else "g3ruh"
    receiver = Receiver(**settings | changes, framing="ax25", scrambler=scrambler)
    return joined([*map(receiver.process, parts or [send(wave)]), receiver.flush()]), receiver.stats()


def frames_of(wave, *parts, **changes):
    return [frame.data for frame in receive(wave, *parts, **changes)[0].frames]


def at_most_one_is_lost(frames):
    return set(frames) <= set(FRAMES) and len(frames) >= len(FRAMES) - 1


@each_link
@pytest.mark.parametrize(
    "troubles",
    ["dc", "hum", "tone", "keyed-tone", "wandering-tone", "comb:6", "sparks:30", "crackle", "tone sparks:30"],
)
def test_no_frame_is_lost_to_a_trouble(wave, troubles):
    assert frames_of(replace(wave, troubles=troubles.split())) == FRAMES


@pytest.mark.parametrize("name", ["bpsk", "fsk", "afsk"])
@pytest.mark.parametrize("troubles", ["sweeping-tone", "neighbour", "dc tone neighbour crackle:25"])
def test_hardly_one_is_lost_to_a_sweep_a_neighbour_or_several_at_once(name, troubles):
    assert at_most_one_is_lost(frames_of(replace(LINKS[name], troubles=troubles.split())))


@pytest.mark.parametrize("name", ["fsk", "fsk audio"])
@pytest.mark.parametrize("troubles", ["keyed-tone:30", "hum keyed-tone"])
def test_the_edges_of_a_keyed_tone_cost_no_frame(name, troubles):
    """Not if it is very strong, nor if other tones blurred them when they were first placed."""
    frames = [ADDRESSES + np.random.default_rng(n).bytes(200) for n in range(5)]
    wave = replace(LINKS[name], troubles=troubles.split())
    assert frames_of(wave, send(wave, frames)) == frames


def test_a_neighbour_in_audio_does_not_hide_a_weaker_tone():
    assert at_most_one_is_lost(
        frames_of(replace(LINKS["fsk audio"], troubles=["sweeping-tone", "neighbour"]))
    )


def test_an_eye_that_a_tone_opens_half_a_baud_off_is_not_believed():
    wave, frames = (
        Waveform(snr_db=18, **IQ),
        [ADDRESSES + np.random.default_rng(n).bytes(200) for n in range(4)],
    )
    samples = send(wave, frames).view(np.complex64)[:, 0]
    tone = 0.408 * np.exp(2j * np.pi * (wave.offset_hz + 890) / wave.sample_rate * np.arange(len(samples)))
    assert frames_of(wave, samples + tone) == frames


def test_it_is_the_potential_that_cancels_a_voice():
    wave = Waveform(snr_db=18, troubles=["voice"], **IQ)
    assert frames_of(wave) == FRAMES
    with mock.patch.object(Potential, "gains", lambda _, samples, levels: np.ones_like(levels)):
        assert frames_of(wave) == []


@each_link
def test_a_calm_channel_is_neither_cleaned_nor_searched_for_collisions(wave):
    with mock.patch.object(Search, "run") as cleaned, mock.patch.object(Collisions, "_read") as searched:
        reception, stats = receive(wave)
    assert [frame.data for frame in reception.frames] == FRAMES
    assert (cleaned.called, searched.called, stats["cleaned_seconds"]) == (False, False, {})


def test_a_tone_is_not_first_taken_for_a_neighbour():
    with mock.patch.object(versions, "press_down", wraps=versions.press_down) as pressed:
        assert frames_of(replace(LINKS["afsk"], troubles=["tone"])) == FRAMES
    assert not pressed.called


@pytest.mark.parametrize("trouble", ["dc", "tone", "comb", "sweeping-tone"])
@pytest.mark.parametrize(
    "own", [{"modulation": "afsk", "deviation_hz": 1200}, {"modulation": "fsk", "deviation_hz": 600}]
)
def test_the_signals_own_lines_are_spared(own, trouble):
    """Narrow FM has most of its power in its carrier, and FSK shifted by the baud has half in two lines."""
    assert at_most_one_is_lost(frames_of(Waveform(**own, **IQ, snr_db=28, troubles=[trouble])))


def test_a_stronger_station_beyond_the_search_is_passed_over_unless_it_is_alone():
    near, far = LINKS["fsk"], replace(LINKS["fsk"], offset_hz=30_000, snr_db=60)
    ours, theirs = send(near), 10 * send(far, RIVALS)
    assert frames_of(near, ours[: len(theirs)] + theirs[: len(ours)]) == FRAMES
    assert frames_of(near, theirs) == RIVALS


@pytest.mark.parametrize("name", ["bpsk", "fsk", "afsk", "bpsk audio", "two antennas"])
@pytest.mark.parametrize("apart_db", [7, 11])
def test_both_stations_of_a_collision_get_through_once_each(name, apart_db):
    wave = replace(LINKS[name], collision_db=apart_db, snr_db=LINKS[name].snr_db + apart_db)
    reception, stats = receive(wave, send(wave, FRAMES, RIVALS))
    assert sorted(frame.data for frame in reception.frames) == sorted(FRAMES + RIVALS)
    assert (stats["frames"], stats["uncovered"]) == (8, 4)
    carriers = [np.mean([f.carrier for f in reception.frames if f.data in sent]) for sent in (FRAMES, RIVALS)]
    assert carriers[1] - carriers[0] == pytest.approx(150, abs=100)


def test_a_collision_after_a_closed_squelch_is_resolved():
    wave = replace(LINKS["afsk"], collision_db=8, snr_db=34)
    found = frames_of(wave, np.zeros((9000, 2)), send(wave, FRAMES[:2], RIVALS[:2]))
    assert sorted(found) == sorted(FRAMES[:2] + RIVALS[:2])


def test_chunking_changes_nothing_under_trouble():
    wave = replace(LINKS["bpsk"], collision_db=8, snr_db=24, troubles=["wandering-tone", "sparks"])
    samples = send(wave, FRAMES * 2, RIVALS * 2)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(samples), 100))
    (whole, stats), (in_parts, same) = receive(wave, samples), receive(wave, *np.split(samples, cuts))
    assert_array_equal(in_parts.llr, whole.llr)
    assert (in_parts.frames, same) == (whole.frames, stats)
    assert stats["uncovered"]


@pytest.mark.parametrize("modulation", ["afsk", "fsk"])
@pytest.mark.parametrize(
    ("baud", "tones"),
    [(300, (1600, 1800)), (300, (2295, 2125)), (1200, (11_500, 12_500)), (4800, (2400, 4800))],
)
def test_two_tones_are_found_anywhere(modulation, baud, tones):
    wave = Waveform(modulation="afsk", baud=baud, tones=tones, snr_db=16)
    reception, _ = receive(wave, modulation=modulation)
    assert [frame.data for frame in reception.frames] == FRAMES
    assert reception.frames[1].carrier == pytest.approx(np.mean(tones), abs=0.15 * baud)


@pytest.mark.parametrize("snr_db", [22, 50])
@pytest.mark.parametrize(
    ("modulation", "baud", "deviation_hz"),
    [("fsk", 1200, 10_000), ("fsk", 9600, 20_000), ("afsk", 1200, 12_000)],
)
def test_a_wide_deviation_is_found(modulation, baud, deviation_hz, snr_db):
    assert (
        frames_of(Waveform(modulation=modulation, baud=baud, deviation_hz=deviation_hz, snr_db=snr_db, **IQ))
        == FRAMES
    )


@pytest.mark.parametrize(("order", "corner_hz"), [(1, 500), (2, 300), (2, 500), (4, 300)])
def test_a_receivers_high_pass_filter_is_undone(order, corner_hz):
    wave = LINKS["fsk audio"]
    sections = signal.butter(order, corner_hz, "highpass", fs=wave.sample_rate, output="sos")
    assert frames_of(wave, signal.sosfilt(sections, send(wave), axis=0)) == FRAMES


def test_a_symbol_under_a_spark_is_unsure():
    wave = LINKS["bpsk"]
    samples, period = send(wave), wave.samples_per_symbol
    calm, _ = receive(wave, samples)
    for frame in calm.frames:
        start = round(frame.input_index + 100.2 * period)
        samples[start : start + 12] += np.random.default_rng(start).normal(0, 5, (12, 2))
    reception, _ = receive(wave, samples)
    hit = np.array(
        [round((frame.input_index - reception.input_index) / period) + 100 for frame in calm.frames]
    )
    unsure = np.abs(reception.llr[hit[:, None] + np.arange(-2, 3)]).min(1)
    assert (unsure < 10).all()
    assert (np.abs(reception.llr[hit + 20]) > 20).all()


@pytest.mark.parametrize(("apart", "gain"), [(-22_000, 1), (14_000, 3)])
def test_a_told_carrier_keeps_to_its_own_signal(apart, gain):
    wave = Waveform(modulation="fsk", baud=2400, sample_rate=100_000, offset_hz=11_000, snr_db=25)
    own = send(wave)
    other = gain * send(replace(wave, offset_hz=11_000 + apart), [each[::-1] for each in FRAMES], seed=1)
    both = own + np.resize(other, own.shape)
    assert frames_of(wave, both, carrier=10_000) == FRAMES


def test_a_told_carrier_takes_no_signal_from_afar_but_both_tones_of_a_wide_one():
    wave = Waveform(modulation="fsk", baud=2400, sample_rate=100_000, offset_hz=11_000, snr_db=25)
    assert frames_of(wave, carrier=-12_000) == []
    assert frames_of(replace(wave, deviation_hz=18_000), carrier=3000) == FRAMES


def test_frames_and_stats_say_what_was_heard_and_what_was_removed():
    wave = Waveform(baud=9600, sample_rate=250_000, offset_hz=41_300, clock_offset=0.002, snr_db=13)
    samples = send(wave, FRAMES * 3).view(np.complex64)[:, 0]
    seconds = np.arange(len(samples)) / wave.sample_rate
    samples = samples + np.exp(2j * np.pi * 43_000 * seconds) + 30 * (np.arange(len(samples)) % 2500 == 0)
    reception, stats = receive(wave, samples, carrier=40_000)
    assert sorted(stats["interference"]) == ["impulses", "tone at 43000 Hz"]
    assert stats["cleaned_seconds"] == pytest.approx({"impulses": seconds[-1], "tone": seconds[-1]}, abs=0.02)
    frame = reception.frames[-1]
    assert (frame.framing, frame.modulation, frame.time) == ("ax25", "bpsk", frame.input_index / 250_000)
    for measured in frame.facts(), stats:
        assert measured["carrier"] == pytest.approx(41_300, abs=10)
        assert measured["baud"] == pytest.approx(9619.2, abs=3)
        assert measured["snr_db"] == pytest.approx(13, abs=1)


def test_a_band_with_no_signal_still_names_its_troubles():
    wave = LINKS["fsk"]
    samples = np.random.default_rng(0).normal(size=(100_000, 2)) + [10, 0]  # noqa: RUF005
    reception, stats = receive(wave, samples)
    assert (reception.frames, stats["interference"], stats["snr_db"]) == ([], ["DC"], None)


@pytest.mark.parametrize("seed", range(40))
def test_odd_input_gives_finite_values_and_no_frames(seed):
    rng = np.random.default_rng(seed)
    period, channels = rng.choice([2, 2.3, 5, 40]), int(rng.choice([1, 2, 4]))
    n = np.arange(int(period * rng.choice([25, 130, 400, 2000])))[:, None]
    wave = np.cos(2 * np.pi * (rng.choice([0, 0.25, 0.5, rng.random()]) * n + np.arange(channels) / 4))
    oddities = [wave, wave * (n % 900 < 400), np.sign(wave), n % rng.integers(2, 50) == 0, n > len(n) / 2]
    samples = sum(10 ** rng.uniform(-3, 3) * oddities[k] + 0 * wave for k in rng.choice(len(oddities), 2))
    link = Waveform(modulation=str(rng.choice(["afsk", "fsk", "bpsk"])), baud=4800, sample_rate=4800 * period)
    reception, _ = receive(link, samples, channels=channels)
    assert np.isfinite(reception.llr).all()
    assert reception.frames == []
