import numpy as np
import pytest
from two_radios import BAUD, COUNT, FSK, RATE, combined, fading_in_turn, frames_sent, on_air

from pfdemod import Combiner, SettingsError
from pfdemod.core.simulation.radios import Radio
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.combining.joins import Joins

SENT = frames_sent()


def data_of(frames):
    return [frame.data for frame in frames]


@pytest.mark.parametrize("settings", [{}, FSK], ids=["untold", "told"])
def test_antennas_that_fade_in_turn_give_every_frame_together_and_none_apart(settings):
    frames, stats = combined(fading_in_turn(), **settings)
    assert data_of(frames) == SENT
    assert all(frame.is_joint and sorted(frame.inputs) == ["a", "b"] for frame in frames)
    assert frames[0].baud == pytest.approx(BAUD, rel=1e-3)
    assert (stats["frames"], stats["joint_frames"]) == (COUNT, COUNT)
    assert [each["frames"] for each in stats["inputs"].values()] == [0, 0]
    assert stats["inputs"]["b"]["offset"] == pytest.approx(0.4, abs=0.001)
    assert all(0.85 < each["p_star"] < 0.98 < stats["p_star"] for each in stats["inputs"].values())


def test_audio_joins_iq_at_another_rate_under_doppler_and_a_minute_later():
    audio = Radio(noise=0.95).heard(on_air(SENT, modulation="bpsk", audio=True, offset_hz=11_000), RATE, 1)
    iq = on_air(SENT, modulation="bpsk", offset_hz=-900, drift_hz_per_s=150, sample_rate=60_000)
    iq = np.r_[np.zeros(60 * 60_000, np.complex64), Radio(clock=0.9998, noise=1.05).heard(iq, 60_000, 2)]
    frames, stats = combined([audio, iq], [RATE, 60_000], **FSK | {"modulation": "bpsk"})
    assert len(set(data_of(frames)) & set(SENT)) == len(frames) >= COUNT - 2
    assert stats["joint_frames"] >= COUNT / 2


def test_eight_radios_read_what_two_cannot():
    air = on_air(SENT, audio=True)
    heard = [Radio(lead=0.13 * k, clock=1 + 3e-5 * k, noise=1.6).heard(air, RATE, k) for k in range(8)]
    assert len(combined(heard[:2], **FSK)[0]) <= 1
    frames, _ = combined(heard, **FSK)
    assert sorted(data_of(frames)) == sorted(SENT)
    assert max(len(frame.inputs) for frame in frames) == 8


@pytest.mark.parametrize("clock", [1, 2])
def test_noise_that_both_hear_is_cancelled(clock):
    air = on_air(SENT)
    noise = 5 * np.random.default_rng(0).standard_normal(2 * len(air)).view(complex)
    second = Radio(lead=0.7, clock=clock * 1.0001, tuning_hz=-3200, wander=1, noise=0.3)
    heard = Radio(noise=0.3).heard(air + noise, RATE, 1), second.heard(0.7 * air - 0.8j * noise, RATE, 2)
    frames, stats = combined(heard, [RATE, clock * RATE])
    assert data_of(frames) == SENT
    assert stats["joint_frames"] == COUNT
    assert max(each["cancelled_db"] or 0 for each in stats["inputs"].values()) > 8


def test_a_frame_comes_once_and_names_those_who_gave_it_though_a_beacon_repeats():
    sent = [*SENT[:3], *[SENT[3]] * 4, *SENT[4:7]]
    air = on_air(sent, audio=True)
    deaf_later = Radio(lead=1.3, noise=0.2).heard(air * (np.arange(len(air)) < len(air) / 2), RATE, 2)
    frames, stats = combined([Radio(noise=0.2).heard(air, RATE, 1), deaf_later])
    assert data_of(frames) == sent
    assert [frames[0].inputs, frames[-1].inputs] == [("a", "b"), ("a",)]
    assert stats["joint_frames"] == 0


@pytest.mark.parametrize("settings", [{}, FSK], ids=["untold", "told"])
def test_a_beacon_that_repeats_like_clockwork_keeps_one_offset_and_comes_once_each_time(settings):
    air = np.tile(on_air(SENT, audio=True), 8)
    heard = Radio(noise=0.2).heard(air, RATE, 1), Radio(lead=0.4, noise=0.2).heard(air, RATE, 2)
    frames, stats = combined(heard, **settings)
    assert data_of(frames) == 8 * SENT
    assert stats["inputs"]["b"]["offset"] == pytest.approx(0.4, abs=0.001)


def test_strangers_with_the_same_header_each_keep_their_frames():
    others = frames_sent(seed=1)
    frames, stats = combined(
        [Radio(noise=0.2).heard(on_air(each, audio=True), RATE) for each in (SENT, others)]
    )
    assert sorted(data_of(frames)) == sorted(SENT + others)
    assert all(len(frame.inputs) == 1 for frame in frames)
    assert stats["inputs"]["b"]["offset"] is None


def test_samples_that_one_radio_loses_unnoticed_cost_only_the_frame_there():
    first, second = fading_in_turn()
    cut = len(second) // 2
    frames, _ = combined([first, np.delete(second, slice(cut, cut + 1500))], **FSK)
    assert len(set(data_of(frames)) & set(SENT)) == len(frames) >= COUNT - 1


def test_a_live_frame_waits_only_a_moment_for_a_dead_input_and_a_late_copy_is_dropped():
    combiner = Combiner((frames := []).extend, is_live=True)
    prompt, late = (combiner.add(name, sample_rate=RATE, channels=1, **FSK) for name in "ab")
    audio = Radio(noise=0.1).heard(np.r_[on_air(SENT, audio=True), np.zeros(2 * RATE)], RATE)
    for block in np.array_split(audio, 40):
        prompt.process(block)
    assert data_of(frames) == SENT
    late.process(audio), late.flush()
    assert len(frames) == COUNT


def test_a_copy_is_dropped_though_the_first_to_give_it_has_gone():
    combiner = Combiner((frames := []).extend, is_live=True)
    first, second = (combiner.add(name, sample_rate=RATE, channels=1, **FSK) for name in "ab")
    for block in np.array_split(Radio(noise=0.1).heard(on_air(SENT, audio=True), RATE), 20):
        first.process(block), second.process(block)
    first.flush()
    combiner.remove("a")
    second.flush()
    assert data_of(frames) == SENT


def test_a_sender_that_begins_again_is_heard_again():
    combiner = Combiner((frames := []).extend, is_live=True)
    receivers = [combiner.add(name, sample_rate=RATE, channels=1, **FSK) for name in "ab"]
    for _ in range(2):
        for receiver in receivers:
            receiver.restart(0)
        for receiver, samples in zip(receivers, fading_in_turn(), strict=True):
            receiver.process(samples), receiver.flush()
    assert data_of(frames) == 2 * SENT


def test_what_cannot_be_combined_is_refused():
    combiner = Combiner()
    with pytest.raises(SettingsError, match="a modulation and a framing"):
        combiner.add("bits", sample_rate=RATE, modulation="fsk", baud=BAUD)
    for name in "abcdefgh":
        combiner.add(name, sample_rate=RATE)
    with pytest.raises(SettingsError, match="at most 8"):
        combiner.add("i", sample_rate=RATE)


def test_two_radios_do_not_keep_each_other_listening_in_a_mode_that_gives_nothing(monkeypatch):
    heard, add = [], Joins.add
    monkeypatch.setattr(Joins, "add", lambda self, run, *rest: heard.append(run) or add(self, run, *rest))
    rng = np.random.default_rng(0)
    junk = modulate(Waveform(modulation="fsk", baud=BAUD, audio=True), rng.integers(0, 2, BAUD, np.uint8))
    air = np.pad(junk[:, 0] / junk.std(), (0, 20 * RATE))
    combined([Radio(noise=0.2).heard(air, RATE, seed) for seed in range(2)])
    assert any(run.is_likely for run in heard)
    assert max(run.soft.times[-1] for run in heard if run.is_likely) < 10
