"""A receiver that is told nothing."""

import numpy as np
import pytest
from scenes import junk, received
from transmissions import FRAMES

from pfdemod import Receiver
from pfdemod.core.coding.bits import hex_bits
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.cyclic import Line, Whitened, clock_lines
from pfdemod.core.identify.view import fundamental
from pfdemod.core.identify.words import recurring_word
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.families.survey import survey
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.search import ladder, trials
from pfdemod.receiver.search.repertoire import Repertoire
from pfdemod.receiver.search.scheduler import Scheduler
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.search.turn import Turn
from pfdemod.receiver.settings import ReceiverSettings

RATE = 48_000
G3RUH = "ax25:scrambler=g3ruh"


def noise(seconds, channels=1, seed=0):
    return np.random.default_rng(seed).normal(0, 0.03, (int(seconds * RATE), channels))


def burst(modulation, baud, framing, frames=FRAMES[:4], **more):
    wave = Waveform(modulation=modulation, baud=baud, **{"audio": True, "snr_db": 30} | more)
    framing = framing_of(framing)
    frames = list(map(framing.carrying, frames))
    return modulate(wave, np.r_[data(200, seed=3), framing.encode(frames)]), frames


def data(count, seed=0):
    return np.random.default_rng(seed).integers(0, 2, count).astype(np.uint8)


def search(*parts, **settings):
    receiver = Receiver(sample_rate=RATE, channels=parts[0].shape[1], **settings)
    frames = [frame for part in parts for frame in receiver.process(part).frames]
    return frames + receiver.flush().frames, receiver


LINKS = [
    ("afsk", 1200, "ax25", {}),
    ("afsk", 300, "ax25", {"tones": (1600, 1800)}),
    ("afsk", 4800, "u482c", {"tones": (2400, 4800)}),
    ("fsk", 9600, G3RUH, {}),
    ("fsk", 7416, "ax100-golay", {}),
    ("fsk", 19_200, "ccsds-rs:frame-size=100,basis=conventional", {}),
    ("bpsk", 1200, G3RUH, {"offset_hz": 1500}),
    ("bpsk", 9600, "ccsds-concatenated:frame-size=114,precoding=differential", {"offset_hz": 11_000}),
    ("fsk", 4800, G3RUH, {"audio": False, "offset_hz": -7000}),
    ("bpsk", 2400, G3RUH, {"audio": False, "offset_hz": 3000}),
    ("afsk", 1200, "ax25", {"audio": False, "deviation_hz": 3000}),
]


@pytest.mark.parametrize(("modulation", "baud", "framing", "more"), LINKS)
def test_it_finds_the_mode_from_the_first_frame_on_and_names_the_flags(modulation, baud, framing, more):
    samples, sent = burst(modulation, baud, framing, **more)
    padded = np.pad(samples, ((40_000, 40_000), (0, 0)))
    frames, receiver = search(padded + noise(len(padded) / RATE + 1, samples.shape[1])[: len(padded)])
    assert [frame.data for frame in frames] == sent
    (signal,) = receiver.signals()
    assert (signal.modulation, signal.baud, signal.frames) == (modulation, pytest.approx(baud, rel=0.003), 4)
    assert receiver.stats()["signals"][0]["flags"] == signal.flags

    words = signal.flags.split()
    told = {key[2:]: value for key, value in zip(words[::2], words[1::2], strict=True)}
    told |= {key: float(told[key]) for key in ("baud", "carrier") if key in told}
    assert [frame.data for frame in search(samples, **told)[0]] == sent


def changing_station():
    modes = [("fsk", 9600, G3RUH), ("afsk", 1200, "ax25"), ("fsk", 9600, "ax100-rs"), ("fsk", 9600, G3RUH)]
    parts, sent = [], []
    for number, mode in enumerate(modes):
        samples, frames = burst(*mode, FRAMES[2 * number :][:2])
        parts, sent = [*parts, samples, noise(13 if number == 0 else 2, seed=number)], sent + frames
    return np.concatenate(parts), sent


@pytest.mark.parametrize("scale", [1e-12, 1e-4, 1e9])
def test_the_samples_may_be_in_any_unit(scale):
    signal, sent = burst("fsk", 9600, G3RUH)
    frames, _ = search(scale * np.r_[noise(1), signal, noise(1)])
    assert [frame.data for frame in frames] == sent


def test_a_trial_that_gives_frames_stands_for_the_bauds_that_it_follows():
    emission, signal = Emission(0, RATE), burst("fsk", 1200, "ax25")[0].astype(np.float32)
    listening = trials.Trials(
        Repertoire(ReceiverSettings(modulation="auto", sample_rate=RATE, channels=1)), RATE
    )
    turn = Turn(Source(emission, RATE), [], Scheduler(), is_last=False, attended=[])
    listening.hear(signal, emission, turn)
    listening.open(turn.job(Guess(1, "fsk", 1200), Effort.QUICK, emission), emission, turn)
    assert [listening.is_needless(Guess(1, "fsk", baud)) for baud in (1200, 1250, 1400)] == [
        False,
        True,
        False,
    ]


def test_a_station_that_changes_mode_is_followed_however_the_stream_is_cut():
    samples, sent = changing_station()
    whole, receiver = search(samples)
    assert [frame.data for frame in sorted(whole, key=lambda frame: frame.time)] == sent
    assert sorted((each.framing, each.frames) for each in receiver.signals()) == [
        ("ax100-rs", 2),
        ("ax25", 2),
        ("ax25", 4),
    ]
    cuts = np.sort(np.random.default_rng(0).integers(0, len(samples), 40))
    assert sorted(search(*np.split(samples, cuts))[0], key=repr) == sorted(whole, key=repr)


def test_a_peek_gives_the_very_first_frames_and_they_do_not_come_again():
    samples, sent = burst("afsk", 1200, "ax25", FRAMES[:2])
    receiver = Receiver(sample_rate=RATE, channels=1)
    assert receiver.process(samples).frames == []
    assert [frame.data for frame in receiver.peek()] == sent
    assert receiver.state == "locked"
    assert receiver.process(noise(5)).frames + receiver.flush().frames == []
    assert receiver.signals()[0].frames == receiver.stats()["frames"] == 2


@pytest.mark.parametrize("lost", [10, 100_000])
def test_frames_keep_their_places_across_a_gap(lost):
    samples, sent = burst("fsk", 9600, G3RUH)
    receiver = Receiver(sample_rate=RATE, channels=1, index=500)
    frames = receiver.process(samples).frames
    receiver.skip(lost)
    frames += receiver.process(samples).frames + receiver.flush().frames
    assert [frame.data for frame in frames] == sent * 2
    assert frames[4].input_index - frames[0].input_index == pytest.approx(len(samples) + lost, abs=3)


@pytest.mark.parametrize(
    ("given", "found"),
    [
        ({"modulation": "fsk"}, ["ax100-rs", "ax25"]),
        ({"baud": 1200}, ["ax25"]),
        ({"framing": "ax100-rs"}, ["ax100-rs"]),
        ({"modulation": "bpsk"}, []),
    ],
)
def test_what_is_given_narrows_the_search(given, found):
    assert sorted({frame.framing for frame in search(changing_station()[0], **given)[0]}) == found


def test_an_unknown_framing_is_reported_with_its_word():
    packets = [np.r_[hex_bits("AA" * 12 + "C59D3B71"), data(900, seed)] for seed in range(8)]
    samples = modulate(Waveform(modulation="fsk", baud=2400, audio=True, snr_db=18), np.concatenate(packets))
    frames, receiver = search(samples)
    (signal,) = receiver.signals()
    assert (frames, signal.framing, signal.word) == ([], None, "C59D3B71")
    assert signal.flags == "--modulation fsk --baud 2400"
    assert signal.flags in receiver.stats()["hint"]


@pytest.mark.parametrize("channels", [1, 2])
def test_a_dead_input_is_named(channels):
    _, receiver = search(noise(1, channels), np.zeros((6 * RATE, channels)))
    assert (receiver.state, "silent" in receiver.stats()["hint"]) == ("no-signal", True)


@pytest.fixture
def opened(monkeypatch):
    """The jobs of the trials that are opened."""
    trial, jobs = trials.Trial, []
    monkeypatch.setattr(trials, "Trial", lambda *given: jobs.append(given[2]) or trial(*given))
    return jobs


@pytest.fixture
def surveys(monkeypatch):
    looks = []
    monkeypatch.setattr(ladder, "survey", lambda *given: looks.append(given[2]) or survey(*given))
    return looks


def test_noise_is_soon_passed_over(opened, surveys):
    frames, receiver = search(noise(60))
    assert (frames, receiver.signals(), receiver.state) == ([], [], "no-signal")
    assert 0 < len(opened) < 15
    assert 0 < len(surveys) < 15  # of 60 seconds


def test_morse_gives_no_frame_and_is_given_no_modulation():
    keyed = np.repeat(data(400), 2400) * np.cos(0.09 * np.arange(20 * RATE))
    frames, receiver = search(noise(20) + 0.1 * keyed[:, None])
    assert (frames, receiver.state) == ([], "no-signal")
    assert {signal.modulation for signal in receiver.signals()} <= {"unknown"}


@pytest.mark.parametrize("given", [{"baud": 1200}, {"modulation": "bpsk"}])
def test_a_wrong_flag_gets_the_right_ones_as_a_hint(given):
    frames, receiver = search(burst("fsk", 9600, G3RUH)[0], **given)
    stats = receiver.stats()
    assert (frames, stats["hint_kind"]) == ([], "undecoded")
    assert "--modulation fsk --baud 9600" in stats["hint"]


@pytest.mark.parametrize("call", ["4X4ZZ ", "5B4ZZ "])
def test_a_call_sign_that_begins_like_a_ships_message_is_no_ship(call):
    frame = (bytes(2 * ord(letter) for letter in call) + FRAMES[0][6:])[:21]
    frames, _ = search(burst("fsk", 9600, "ax25", [frame])[0])
    assert [(each.data, each.framing) for each in frames] == [(frame, "ax25")]


def test_peeks_change_neither_the_frames_nor_the_signals():
    samples, sent = changing_station()
    plain, peeked = (Receiver(sample_rate=RATE, channels=1) for _ in range(2))
    early = []
    for part in np.array_split(samples, 70):
        plain.process(part)
        early += peeked.process(part).frames + peeked.peek()
    plain.flush()
    assert sorted(frame.data for frame in early + peeked.flush().frames) == sorted(sent)
    assert peeked.signals() == plain.signals()


@pytest.mark.parametrize(
    "trouble",
    [
        lambda n: 20 + 0 * n,
        lambda n: 4 * np.sin(2 * np.pi * 50 / RATE * n),
        lambda n: 20 * np.sin(0.2 * n),
        lambda n: 40 * (n % 480 == 0),
    ],
    ids=["offset", "hum", "whistle", "sparks from the mains"],
)
def test_a_short_burst_is_found_under_trouble(trouble):
    samples, sent = burst("fsk", 4800, "ax100-rs", FRAMES[:1], snr_db=13)
    samples = np.concatenate((noise(0.6), samples, noise(0.6, seed=1)))
    frames, _ = search(samples + samples.std() * trouble(np.arange(len(samples)))[:, None])
    assert [frame.data for frame in frames] == sent


def test_a_long_frame_that_is_still_arriving_is_not_searched(surveys):
    samples, sent = burst("bpsk", 1200, "ao40:nrzi=true", FRAMES[:8], offset_hz=1500)
    frames, _ = search(samples)
    assert [frame.data for frame in frames] == sent
    assert len(surveys) < 10  # of 35 seconds


@pytest.mark.parametrize("baud", [311, 1234, 7777, 17_001])
def test_the_cyclic_line_lies_at_the_baud(baud):
    samples = modulate(Waveform(modulation="fsk", baud=baud, audio=True, snr_db=12), data(baud))[:, 0]
    best = max(clock_lines(Whitened(samples, RATE), 0, 300, 20_000), key=lambda line: line.prominence)
    assert best.baud == pytest.approx(baud, rel=0.002)
    guess = max(survey(samples, RATE, Emission(0, len(samples)), []).guesses)
    assert guess.baud == pytest.approx(baud, rel=0.007)


def test_a_comb_of_lines_gives_its_fundamental():
    comb = [Line(2400, 90), Line(3601, 300), Line(6000, 50), Line(7777, 11)]
    assert fundamental(comb) == [Line(1200, 300)]
    assert fundamental([Line(2400, 90), Line(3333, 300)]) == fundamental([Line(2400, 11)]) == []


@pytest.mark.parametrize("pause", [0, 0.12])
def test_an_unknown_framing_is_reported_though_it_is_half_preamble(pause):
    wave, framing = Waveform(modulation="fsk", baud=4800, audio=True, snr_db=14), framing_of("ax100-golay")
    bursts = [modulate(wave, framing.encode([bytes([n]) * 30]), n) for n in range(12)]
    frames, receiver = search(*(part for each in bursts for part in (each, noise(pause))), framing="ax25")
    assert (frames, [signal.flags for signal in receiver.signals()]) == ([], ["--modulation fsk --baud 4800"])


def test_random_and_idle_bits_hold_no_word():
    assert recurring_word(np.r_[data(20_000), hex_bits("7E" * 99 + "55" * 99 + "00" * 99)]) is None


@pytest.mark.parametrize(
    ("modulation", "baud", "framing", "wave"),
    [
        ("afsk", 1200, "ax25", {"deviation_hz": 3000, "snr_db": 10}),
        ("fsk", 4800, "ax100-golay", {"deviation_hz": 1200, "snr_db": 4}),
    ],
)
def test_iq_that_is_too_weak_to_show_its_clock_is_tried_by_its_width(modulation, baud, framing, wave):
    samples, sent = burst(modulation, baud, framing, FRAMES[:2], audio=False, offset_hz=2000, **wave)
    assert [frame.data for frame in search(samples)[0]] == sent


def test_under_trouble_each_modulation_at_the_likeliest_baud_is_cleaned():
    """FSK that is shifted by twice its baud passes for BPSK."""
    wave = {"audio": False, "deviation_hz": 1200, "snr_db": 16, "troubles": ["keyed-tone:20"]}
    samples, sent = burst("fsk", 1200, "ax100-golay", **wave)
    assert [frame.data for frame in search(samples)[0]] == sent


def test_a_strong_voice_on_fm_is_worth_few_trials(opened):
    voice = junk("voice", 10, np.random.default_rng(0))
    frames, receiver = received(voice + noise(10, 2).view(complex)[:, 0], RATE)
    assert (frames, [signal.modulation for signal in receiver.signals()]) == ([], ["unknown"])
    assert len(opened) < 6
