"""State, P* and hints speak of now."""

import numpy as np
import pytest
from transmissions import FRAMES

from pfdemod import Demodulator, Receiver
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.ax25 import hdlc

RATE = 48_000
FSK = Waveform(modulation="fsk", baud=9600, audio=True, snr_db=15)
AX25 = {"modulation": "fsk", "baud": 9600, "framing": "ax25", "scrambler": "g3ruh"}
SECONDS = np.arange(3 * RATE) / RATE


def noise(*shape, size=0.05):
    return np.random.default_rng(0).normal(0, size, shape)


def data(count=6000):
    return np.random.default_rng(1).integers(0, 2, count)


def packets(frames=FRAMES, flags=60, scrambled=True):
    return modulate(FSK, linecode.encode(hdlc.encode(frames, flags), scrambled))


def stats_after(*parts, **settings):
    receiver = Receiver(sample_rate=RATE, channels=parts[0].shape[1], **settings)
    for part in parts:
        receiver.process(part)
    receiver.flush()
    stats = receiver.stats()
    assert (stats["state"], stats["p_star"]) == (receiver.state, receiver.p_star)
    return stats


DEAD = {
    "constant": np.full((3 * RATE, 2), 128, np.uint8),
    "hum": np.cos(2 * np.pi * 50 * SECONDS)[:, None] + noise(3 * RATE, 1),
    "whistle": np.cos(2 * np.pi * 1500 * SECONDS)[:, None] + noise(3 * RATE, 1),
    "carrier": np.c_[np.cos(5000 * SECONDS), np.sin(5000 * SECONDS)] + noise(3 * RATE, 2),
    "noise": noise(3 * RATE, 2),
}


@pytest.mark.parametrize("dead", DEAD)
@pytest.mark.parametrize(("modulation", "baud"), [("afsk", 1200), ("fsk", 9600), ("bpsk", 1200)])
def test_input_without_data_is_never_locked(dead, modulation, baud):
    stats = stats_after(DEAD[dead], modulation=modulation, baud=baud)
    assert (stats["state"], stats["p_implied"], stats["baud"]) == ("no-signal", None, None)


@pytest.mark.parametrize("dead", DEAD)
def test_nor_is_it_when_taken_as_symbols(dead):
    assert stats_after(DEAD[dead], blind=True)["state"] != "locked"


@pytest.mark.parametrize("ratio", [0.5, 0.8, 1, 1.1, 1.5, 2, 3])
@pytest.mark.parametrize(("modulation", "baud"), [("afsk", 1200), ("fsk", 4800), ("bpsk", 4800)])
def test_only_the_right_baud_is_locked(ratio, modulation, baud):
    samples = modulate(Waveform(modulation=modulation, baud=baud, snr_db=25), data())
    stats = stats_after(samples, modulation=modulation, baud=ratio * baud)
    assert (stats["state"] == "locked") == (stats["hint"] is None) == (ratio == 1)


@pytest.mark.parametrize("modulation", ["afsk", "fsk", "bpsk"])
def test_a_weak_signal_is_locked(modulation):
    samples = modulate(Waveform(modulation=modulation, baud=1200, snr_db=6), data())
    assert stats_after(samples, modulation=modulation, baud=1200)["state"] == "locked"


@pytest.mark.parametrize(
    ("after", "hint"), [(noise(8 * RATE, 1, size=0.3), "no fsk signal"), (np.zeros((8 * RATE, 1)), "silent")]
)
def test_a_pass_that_has_ended_leaves_no_healthy_figure(after, hint):
    during = stats_after(packets(), **AX25)
    assert (during["state"], during["p_star"], during["hint"], during["heard_age"]) == ("locked", 1, None, 0)
    stats = stats_after(packets(), after, **AX25)
    assert (stats["state"], stats["p_star"], stats["p_star_n"]) == ("no-signal", None, 0)
    assert (stats["p_star_last"], stats["frames"]) == (pytest.approx(1, abs=0.01), 10)
    assert hint in stats["hint"]
    assert stats["heard_age"] > 6
    again = stats_after(packets(), after, packets(), **AX25)
    assert (again["state"], again["hint"]) == ("locked", None)


@pytest.mark.parametrize(
    ("modulation", "sent", "told"),
    [
        ("afsk", 1200, 300),
        ("fsk", 9600, 4800),
        ("bpsk", 2400, 1200),
        ("bpsk", 9600, 1200),
        ("fsk", 1080, 1200),
    ],
)
def test_a_sender_that_changes_its_baud_is_named_with_it(modulation, sent, told):
    def bursts(baud):
        wave = Waveform(modulation=modulation, baud=baud, snr_db=25)
        return modulate(wave, linecode.encode(hdlc.encode(FRAMES * (baud // 600 + 1), 30), True))

    stats = stats_after(
        bursts(told),
        bursts(sent),
        bursts(sent)[: 3 * RATE],
        **AX25 | {"modulation": modulation, "baud": told},
    )
    assert stats["frames"] > 0
    assert (stats["hint_kind"], f"seems to be at {sent}" in stats["hint"]) == ("undecoded", True)


@pytest.mark.parametrize("baud", [1130, 1270])
@pytest.mark.parametrize("modulation", ["afsk", "fsk", "bpsk"])
def test_a_sender_that_is_well_off_its_nominal_baud_gives_every_frame(modulation, baud):
    samples = modulate(
        Waveform(modulation=modulation, baud=baud, snr_db=20), linecode.encode(hdlc.encode(FRAMES), True)
    )
    assert stats_after(samples, **AX25 | {"modulation": modulation, "baud": 1200})["frames"] == len(FRAMES)


def test_a_sender_that_changes_gets_a_hint_even_after_good_frames():
    assert "Leave out" in stats_after(packets(), packets(FRAMES * 10, scrambled=False), **AX25)["hint"]


@pytest.mark.parametrize(
    ("make", "changes", "hint"),
    [
        (packets, {"scrambler": None}, "Add --scrambler"),
        (
            lambda: np.r_[packets(), noise(8 * RATE, 1)],
            {"scrambler": None},
            "Earlier there was a signal with",
        ),
        (lambda: packets(scrambled=False), {}, "Leave out --scrambler"),
        (packets, {"baud": 1200}, "seems to be at 9600"),
        (packets, {"baud": 8000}, "not at 8000 baud"),
        (lambda: packets().repeat(2, 0), {}, "stereo"),
        (lambda: packets([], flags=500), {}, "idle"),
        (lambda: modulate(FSK, data()), {}, "at this baud, but no flags"),
        (lambda: np.zeros((20_000, 1)), {}, "silent"),
    ],
)
def test_a_wrong_setting_gets_a_hint(make, changes, hint):
    assert Receiver(sample_rate=RATE, **AX25).stats()["hint"] is None
    assert hint in stats_after(make(), **AX25 | changes)["hint"]


@pytest.mark.parametrize("method", ["field", "exact", "knn"])
@pytest.mark.parametrize("ones", [0.002, 0.03, 0.97])
def test_lopsided_labels_do_not_make_a_dead_input_look_locked(method, ones):
    labels = (np.random.default_rng(0).random(12_000) < ones).astype(int)
    dead, alive = Demodulator(method=method, window=2000), Demodulator(method=method, window=2000, k=1)
    dead.process(np.zeros((len(labels), 2)), labels)
    alive.process(labels[:, None] + noise(len(labels), 2), labels)
    assert dead.stats()["state"] != alive.stats()["state"] == "locked"


def test_an_old_p_star_stands_only_while_the_signal_does():
    bits, demodulator = data(), Demodulator()
    demodulator.process(bits[:, None] + noise(len(bits), 2), bits)
    demodulator.process(bits[:, None] + noise(len(bits), 2))
    assert demodulator.stats()["p_star"] > 0.99
    demodulator.process(noise(5000, 2, size=1))
    stats = demodulator.stats()
    assert (stats["state"], stats["p_star"], stats["p_star_low"], demodulator.p_star) == (
        "no-signal",
        *[None] * 3,
    )
    assert stats["p_star_last"] > 0.99
