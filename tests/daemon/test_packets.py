"""From oversampled signal to frames, through the daemon's sockets."""

import socket
from itertools import pairwise

import numpy as np
import processes
import pytest
from rig import running

from pfdemod import DataError, Publisher
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols import kiss
from pfdemod.protocols.framings.ax25 import hdlc

FRAMES = [bytes([2 * ord("A")] * 13 + [0x61, 0x03, 0xF0]) + b"frame %d" % number for number in range(4)]
WAVEFORM = Waveform(modulation="fsk", baud=9600, sample_rate=48_000, audio=True, snr_db=25)


FLAGS = "--modulation", "fsk", "--baud", 9600, "--framing", "ax25", "--scrambler", "g3ruh"


def signal(frames=FRAMES):
    idle = hdlc.encode([], flags=200)
    return modulate(WAVEFORM, linecode.encode(np.r_[idle, hdlc.encode(frames)], scrambled=True))


@pytest.fixture(scope="module")
def rig():
    samples, port = processes.free_endpoint(), processes.free_port()
    with running(*FLAGS, "--kiss-port", port, input=samples) as rig:
        rig.samples_endpoint, rig.kiss_port = samples, port
        yield rig


def test_frames_come_as_packets_and_over_kiss_down_to_the_last(rig):
    with socket.create_connection(("127.0.0.1", rig.kiss_port), processes.PATIENCE) as client:
        with Publisher(rig.samples_endpoint, lossless=True) as publisher:
            sent = 0
            for part in np.array_split(signal(), 7):
                publisher.send("radio", part, sample_rate=48_000, time_ns=10**18 + round(sent * 1e9 / 48_000))
                sent += len(part)
        packets = [rig.next("packets", "radio") for _ in FRAMES]
        expected = b"".join(map(kiss.encode, FRAMES))
        with client.makefile("rb") as stream:
            assert stream.read(len(expected)) == expected
    assert [packet.payload[0] for packet in packets] == FRAMES
    for header in (packet.header for packet in packets):
        assert (header["modulation"], header["baud"]) == ("fsk", pytest.approx(9600, rel=0.002))
        assert 5 * 8 * 200 < header["input_index"] < sent
        assert header["time_ns"] - 10**18 == pytest.approx(header["input_index"] * 1e9 / 48_000, abs=2)


def test_what_a_front_end_cannot_use_is_rejected_with_the_cause(rig):
    with Publisher(rig.samples_endpoint, lossless=True) as publisher:
        publisher.send("wrong", signal())
        publisher.send("wrong", signal()[:10], np.ones(10, int), sample_rate=48_000)
        publisher.send("wrong", signal(), sample_rate=8000)
        assert "cannot carry fsk" in rig.stats("wrong", rejected=3, state="rejected")["hint"]
        publisher.send("wrong", signal(), sample_rate=48_000)
        with pytest.raises(DataError, match=r"were not answered.*needs sample_rate"):
            publisher.close()
    assert rig.next("decisions", "wrong").header["input_index"] > len(signal())
    assert rig.stats("wrong", frames=len(FRAMES))["state"] != "rejected"
    for cause in "needs sample_rate", "cannot carry fsk", "labels":
        assert cause in rig.process.log


def test_feed_fails_when_its_samples_are_rejected(rig, tmp_path):
    np.save(tmp_path / "slow.npy", signal()[:1000])
    flags = "--sample-rate", 8000, "--flat-out", "--output", rig.samples_endpoint
    result = processes.run("feed", tmp_path / "slow.npy", *flags)
    assert result.returncode == 1
    assert "1,000 of 1,000 samples were not answered" in result.stderr
    assert "cannot carry fsk" in result.stderr


def test_frames_come_when_the_input_pauses_and_only_once(rig):
    with Publisher(rig.samples_endpoint, lossless=True) as publisher:
        for frame in FRAMES:
            publisher.send(
                "squelch", np.concatenate([signal([frame]), 0 * signal()[:100]]), sample_rate=48_000
            )
            assert rig.next("packets", "squelch").payload[0] == frame
    rig.next("decisions", "squelch", lambda header: header["count"] > 0)
    assert rig.next("stats", "squelch", lambda stats: stats["frames"] >= len(FRAMES)).header["frames"] == len(
        FRAMES
    )


def answers_until_exit(rig):
    """Those of stream "a". A stop leaves unanswered what waits for long, so it comes once nothing waits."""
    rig.publisher.send("last", signal()[:1], sample_rate=48_000)
    answers, is_stopped = {"decisions": [], "packets": []}, False
    while (message := rig.subscriber.receive(0.3)) or rig.process.poll() is None:
        if message and message.stream == "a" and message.kind in answers:
            answers[message.kind].append(message)
        elif (
            message and not is_stopped and message.header.items() >= {"streams": 2, "queued_bytes": 0}.items()
        ):
            rig.process.terminate()
            is_stopped = True
    return [each.header for each in answers["decisions"]], answers["packets"]


def test_a_stop_answers_what_is_held_at_its_place_after_gaps():
    samples, starts = signal(), (0, 100_000, 200_000)
    with running(*FLAGS) as rig:
        for index in starts:
            rig.publisher.send("a", samples, index=index, sample_rate=48_000)
        decisions, packets = answers_until_exit(rig)
    assert [packet.payload[0] for packet in packets] == 3 * FRAMES
    places = np.reshape([packet.header["input_index"] for packet in packets], (3, -1))
    assert np.ptp(places - np.c_[list(starts)], axis=0).max() <= 2
    answered = np.concatenate([each["index"] + np.arange(each["count"]) for each in decisions])
    for start in starts:
        inside = (answered >= start / 5 - 4) & (answered < (start + len(samples)) / 5 + 4)
        assert inside.sum() == pytest.approx(len(samples) / 5, abs=8)


def test_a_reload_of_the_receivers_settings_cuts_no_frame(tmp_path):
    config, frames = tmp_path / "pfdemod.toml", [FRAMES[0] + bytes([number]) * 100 for number in range(60)]
    config.write_text("")
    parts = np.array_split(signal(frames), 100)
    with running(*FLAGS, "--config", config) as rig:
        for number, part in enumerate(parts):
            if number in (20, 23, 71):
                config.write_text(f"window = {5000 + number}")
                rig.reload()
            rig.publisher.send("a", part, sample_rate=48_000)
        decisions, packets = answers_until_exit(rig)
    assert sorted(packet.payload[0] for packet in packets) == frames
    for earlier, later in pairwise(each for each in decisions if each["count"] > 1):
        assert later["index"] == pytest.approx(earlier["index"] + earlier["count"], abs=2)


def test_a_reload_of_a_search_cuts_no_frame_and_a_recording_keeps_its_own_time(tmp_path):
    config, frames = tmp_path / "pfdemod.toml", [FRAMES[0] + bytes([number]) * 100 for number in range(20)]
    config.write_text("")
    with running("--modulation", "auto", "--config", config) as rig:
        sent, packets = 0, []
        for number, part in enumerate(np.array_split(signal(frames), 10)):
            if number == 5:
                packets.append(rig.next("packets", "a"))
                config.write_text("window = 5000")
                rig.reload()
            rig.publisher.send("a", part, sample_rate=48_000, time_ns=10**18 + round(sent * 1e9 / 48_000))
            sent += len(part)
        packets += [rig.next("packets", "a") for _ in frames[1:]]
        packets += answers_until_exit(rig)[1]
    assert sorted(packet.payload[0] for packet in packets) == frames
    assert {packet.header["utc"][:18] for packet in packets} == {"2001-09-09T01:46:4"}
