import json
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


def cu8():
    return np.round(127.5 + 127.5 * modulate(Waveform(baud=9600, snr_db=3), symbols([]))).astype(np.uint8)


def hiss(dtype, read_as):
    return np.random.default_rng(0).normal(0, 900, (40_000, 2)).astype(dtype).view(read_as).reshape(-1, 2)


@pytest.mark.parametrize(
    ("make", "changes", "hint"),
    [
        (lambda: modulate(FSK, symbols()), {"scrambler": None}, "Add --scrambler"),
        (lambda: modulate(FSK, symbols(scrambled=False)), {}, "Leave out --scrambler"),
        (lambda: modulate(FSK, symbols()), {"baud": 1200}, "no fsk signal near 1200 baud"),
        (lambda: modulate(FSK, symbols([], flags=500)), {}, "idle"),
        (lambda: modulate(FSK, np.random.default_rng(0).integers(0, 2, 5000)), {}, "not AX.25"),
        (lambda: np.zeros((20_000, 1)), {}, "silent"),
        (lambda: cu8().view(np.int8), {"channels": 2}, "look like cu8 (or u8), not cs8"),
        (lambda: hiss("<i2", "u1"), {"channels": 2}, "look like cs16 (or s16), not cu8"),
        (lambda: hiss("<i2", "<f4"), {"channels": 2}, "look like cs16 (or s16), not cf32"),
    ],
)
def test_a_wrong_setting_or_format_gets_a_hint(make, changes, hint):
    receiver = receiver_for(FSK, **changes)
    assert receiver.stats()["hint"] is None
    receive(receiver, make())
    assert hint in receiver.stats()["hint"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"modulation": "qpsk"}, "not one of"),
        ({"modulation": "fsk"}, "needs baud"),
        ({"baud": 1200}, "needs a modulation"),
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
        assert {frame.hex() for frame in frames_of(receive(receiver, samples))} >= set(entry["frames"]), (
            entry["file"]
        )
