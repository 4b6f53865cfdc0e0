import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from transmissions import FRAMES

from pfdemod.core.coding import linecode
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.receiver.output import joined
from pfdemod.receiver.receiver import Receiver

RECORDINGS = Path(__file__).parents[2].parent / "shared" / "recordings"
FLAGS = 60
WAVES = {
    "afsk": {"modulation": "afsk", "sample_rate": 22_050},
    "fsk": {"modulation": "fsk", "baud": 9600, "audio": True},
    "bpsk": {"modulation": "bpsk", "baud": 9600, "offset_hz": 2000},
}
each_modulation = pytest.mark.parametrize(
    "wave", [Waveform(**w, snr_db=15) for w in WAVES.values()], ids=list(WAVES)
)
FSK = Waveform(**WAVES["fsk"], snr_db=15)


def symbols(frames=FRAMES, flags=FLAGS, scrambled=True):
    return linecode.encode(hdlc.encode(frames, flags), scrambled)


def receiver_for(wave, index=0, **changes):
    settings = {name: getattr(wave, name) for name in ("modulation", "baud", "sample_rate", "channels")}
    return Receiver(**settings | {"framing": "ax25", "scrambler": "g3ruh"} | changes, index=index)


def receive(receiver, *parts):
    """A part is samples, or the number of samples lost."""
    answers = [receiver.skip(part) if isinstance(part, int) else receiver.process(part) for part in parts]
    return joined([answer for answer in answers if answer] + [receiver.flush()])


def frames_of(reception):
    return [frame.data for frame in reception.frames]


def start_of(number, wave):
    """The sample where that frame starts."""
    return round(len(symbols(FRAMES[:number])) * wave.samples_per_symbol)


@each_modulation
def test_frames_come_once_each_with_their_place(wave):
    receiver = receiver_for(wave, index=1_000_000)
    reception = receive(receiver, modulate(wave, symbols()))
    assert frames_of(reception) == FRAMES
    for number, frame in enumerate(reception.frames):
        assert frame.input_index == pytest.approx(
            1e6 + start_of(number, wave), abs=wave.samples_per_symbol / 2
        )
    stats = receiver.stats()
    assert (stats["frames"], stats["repaired"], stats["hint"]) == (10, 0, None)
    unframed = receiver_for(wave, framing=None, scrambler=None)
    receive(unframed, modulate(wave, symbols()))
    assert stats["known"] > unframed.stats()["known"] + 1000


@each_modulation
def test_the_published_bits_hold_the_frames(wave):
    llr = receive(receiver_for(wave), modulate(wave, symbols())).llr
    plain = Receiver(channels=1, framing="ax25", scrambler="g3ruh")
    assert frames_of(plain.process(np.sign(llr)[:, None])) == FRAMES


@pytest.mark.parametrize(
    "wave",
    [
        Waveform(**WAVES["afsk"], snr_db=7),
        Waveform(**WAVES["fsk"], snr_db=8),
        Waveform(baud=9600, sample_rate=250_000, antennas=2, jammer_db=20, snr_db=5),
    ],
    ids=list(WAVES),
)
def test_chunking_changes_nothing(wave):
    samples = modulate(wave, symbols(FRAMES * 2))
    whole = receive(receiver_for(wave), samples)
    cuts = np.sort(np.r_[0, 0, 1, 2, np.random.default_rng(0).integers(0, len(samples), 300)])
    in_parts = receive(receiver_for(wave), *np.split(samples, cuts))
    assert_array_equal(in_parts.llr, whole.llr)
    assert in_parts.frames == whole.frames != []


@each_modulation
@pytest.mark.parametrize("between", [0, 0.02, 0.3], ids=["silence", "quiet", "loud"])
def test_short_bursts_are_found_between_long_pauses(wave, between):
    rng = np.random.default_rng(0)
    parts = []
    for frame in FRAMES[:4]:
        pause = int(rng.uniform(1000, 3000) * wave.samples_per_symbol)
        parts += [modulate(wave, symbols([frame], flags=6)), rng.normal(0, between, (pause, wave.channels))]
    assert frames_of(receive(receiver_for(wave), *parts[:-1])) == FRAMES[:4]


@each_modulation
@pytest.mark.parametrize("fault", ["nan", "huge", "dropped", "short gap", "long gap"])
def test_a_fault_costs_only_the_frame_that_it_touches(wave, fault):
    samples = modulate(wave, symbols())
    at = start_of(4, wave) + 300
    length = int(wave.samples_per_symbol * (150.5 if fault == "long gap" else 10.5))
    middle = {
        "nan": [np.full((length, wave.channels), np.nan)],
        "huge": [np.full((1, wave.channels), 1e20), samples[at + 1 : at + length]],
        "dropped": [],
    }.get(fault, [length])
    receiver = receiver_for(wave)
    reception = receive(receiver, samples[:at], *middle, samples[at + length :])
    assert [frame for frame in frames_of(reception) if frame != FRAMES[4]] == FRAMES[:4] + FRAMES[5:]
    assert receiver.stats()["invalid"] == (length if fault == "nan" else 0)
    if fault != "dropped":
        assert reception.frames[-1].input_index == pytest.approx(
            start_of(9, wave), abs=wave.samples_per_symbol
        )


def test_the_symbol_index_jumps_over_a_gap():
    samples, receiver = modulate(FSK, symbols(FRAMES * 2)), receiver_for(FSK)
    receiver.process(samples[:10_000])
    receiver.skip(5000)
    before, after = receiver.process(samples[15_000:]), receiver.flush()
    assert (before.index, len(before.bits)) == (0, 2000)
    assert (after.index, after.input_index) == (3000, pytest.approx(15_000, abs=2))


def test_frames_after_a_gap_do_not_wait_for_its_symbols():
    samples, receiver = modulate(FSK, symbols(FRAMES * 2)), receiver_for(FSK, sample_rate=np.uint16(48_000))
    receiver.process(samples[:2000])
    receiver.skip(50_000)
    assert len(receiver.process(samples).frames) == receiver.stats()["frames"] > 5


@pytest.mark.parametrize("call", ["skip", "restart"])
@pytest.mark.parametrize("value", [-1, 1.5, None])
def test_a_count_that_is_no_count_is_refused(call, value):
    with pytest.raises(DataError, match="whole number"):
        getattr(receiver_for(FSK), call)(value)


def test_a_restart_keeps_the_frames_before_it():
    samples, receiver = modulate(FSK, symbols(FRAMES[:2])), receiver_for(FSK, index=777)
    receiver.process(samples)
    receiver.restart(0)
    assert frames_of(receive(receiver, samples)) == FRAMES[:2] * 2


def test_p_star_is_measured_on_idle_flags_or_not_at_all():
    wave = Waveform(baud=9600, snr_db=4.3)
    receiver = receiver_for(wave)
    receive(receiver, modulate(wave, symbols([], flags=3000)))
    stats = receiver.stats()
    assert stats["p_star"] == receiver.p_star == pytest.approx(1 - wave.best_error_rate, abs=0.004)
    assert stats["p_star_low"] < stats["p_star"] < stats["p_star_high"]

    receiver = receiver_for(FSK)
    assert frames_of(receive(receiver, modulate(FSK, symbols(flags=5)))) == FRAMES
    assert receiver.stats()["p_star"] is receiver.p_star is None


def test_a_sync_word_gives_the_polarity_under_a_jammer():
    wave = Waveform(baud=9600, antennas=2, jammer_db=30, snr_db=5.3, offset_hz=-1300, clock_offset=0.002)
    receiver = receiver_for(wave, framing=None, scrambler=None, sync="1ACFFC1D", frame=256)
    sent = np.random.default_rng(0).integers(0, 2, (600, 256))
    sent[:, :32] = receiver.settings.sync_bits
    reception = receive(receiver, modulate(wave, sent.ravel()))
    first = reception.frame_starts[reception.frame_starts > 25_000][0]
    expected = sent.ravel()[round(first / 256) * 256 : -8]
    assert np.mean(reception.bits[first:][: len(expected)] != expected) < 1.5 * wave.best_error_rate


def test_plain_symbols_are_framed():
    sent = symbols()
    iq = np.outer(2.0 * sent - 1, [0.6, -0.8]) + np.random.default_rng(0).normal(0, 0.2, (len(sent), 2))
    reception = receive(Receiver(framing="ax25", scrambler="g3ruh", index=50), *np.array_split(iq, 40))
    assert frames_of(reception) == FRAMES
    assert reception.frames[0].input_index == 50 + 8 * FLAGS


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modulation": "qpsk"}, "not one of"),
        ({"modulation": "fsk"}, "needs a sample_rate"),
        ({"baud": 1200, "sample_rate": 8000, "sync": "ABCD", "frame": 99}, "both a modulation and a baud"),
        ({"samplerate": 8000}, "no setting samplerate"),
        ({"index": 1.5}, "whole number"),
        ({"scrambler": "g3ruh"}, "needs framing"),
        ({"modulation": "fsk", "baud": float("nan")}, "must be a number"),
        ({"modulation": "fsk", "baud": 1200}, "needs sample_rate"),
        ({"modulation": "fsk", "baud": 9600, "sample_rate": 8000}, "cannot carry"),
        ({"modulation": "fsk", "baud": 9600, "channels": 3}, "fits no radio"),
        ({"modulation": "fsk", "baud": 9600, "sample_rate": 48e3, "carrier": 437e6}, "offset from the tuned"),
    ],
)
def test_a_setting_that_cannot_work_names_its_cause(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Receiver(**settings)


def test_labels_are_refused_behind_a_front_end():
    with pytest.raises(DataError, match="labels belong to symbols"):
        receiver_for(FSK).process(np.zeros((2, 1)), np.int8([0, 1]))


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason=f"needs the satellite recordings in {RECORDINGS}")
def test_every_frame_that_other_decoders_get_from_the_recordings():
    for entry in json.loads((RECORDINGS / "manifest.json").read_text()):
        wave = Waveform(modulation=entry["modulation"], baud=entry["baud"], sample_rate=entry["sample_rate"])
        receiver = receiver_for(
            wave, channels=1, scrambler="g3ruh" if entry["scrambler"] == "g3ruh" else None
        )
        samples, _ = soundfile.read(RECORDINGS / entry["file"], always_2d=True)
        # What came before decides how the segments fall.
        for before in 0, len(samples) // 7, len(samples) // 4:
            receiver.restart()
            frames = frames_of(receive(receiver, samples[len(samples) - before :], samples))
            assert {frame.hex() for frame in frames} >= set(entry["frames"]), (entry["file"], before)


@each_modulation
def test_peeking_gives_each_frame_early_and_once_and_changes_no_bit(wave):
    samples = modulate(wave, symbols(FRAMES[:3] * 2))
    whole = receive(receiver_for(wave), samples)
    receiver, step, parts, frames = receiver_for(wave), round(wave.sample_rate / 10), [], []
    for end in range(step, len(samples) + step, step):
        parts.append(receiver.process(samples[end - step : end]))
        new = parts[-1].frames + receiver.peek()
        assert all(end - frame.input_stop < 0.15 * wave.sample_rate for frame in new)
        assert receiver.peek() == []
        frames += new
    assert [frame.data for frame in frames] == FRAMES[:3] * 2
    assert all(early.repeats(late) for early, late in zip(frames, whole.frames, strict=True))
    assert (receiver.state, receiver.stats()["frames"]) == ("locked", 6)
    rest = receiver.flush()
    assert rest.frames == []
    assert_array_equal(joined([*parts, rest]).llr, whole.llr)


def test_every_symbol_is_answered_at_its_own_index_however_gaps_fall():
    samples, rng = modulate(FSK, symbols()), np.random.default_rng(0)
    for _ in range(20):
        receiver, at, receptions, given = receiver_for(FSK), 0, [], 0
        for lost, count in zip(rng.choice([0, 50, 5000], 6), rng.choice([0, 0, 50, 3000], 6), strict=True):
            receiver.skip(lost)
            receptions += [receiver.process(samples[:count])] if count else []
            at, given = at + lost + count, given + count
        receptions.append(receiver.flush())
        assert receiver.flush().index == pytest.approx(at / 5, abs=8)
        assert sum(len(each.bits) for each in receptions) >= given / 5 - 8
        for each, following in pairwise([*receptions, receiver.flush()]):
            assert not len(each.bits) or each.index + len(each.bits) <= following.index
            assert not len(each.bits) or each.index == pytest.approx(each.input_index / 5, abs=8)


def test_a_short_gap_at_a_high_rate_is_the_same_as_zeros():
    wave = Waveform(baud=9600, sample_rate=960_000, offset_hz=100_000, snr_db=15)
    samples, at, lost = modulate(wave, symbols(FRAMES[:2])), 20_001, 2_345
    filled = receive(receiver_for(wave, carrier=1e5), samples[:at], np.zeros((lost, 2)), samples[at + lost :])
    skipped = receive(receiver_for(wave, carrier=1e5), samples[:at], lost, samples[at + lost :])
    assert_array_equal(skipped.llr, filled.llr)
