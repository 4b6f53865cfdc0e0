"""From oversampled signal to frames, through the daemon's sockets."""

import socket

import numpy as np
import processes
import pytest
from rig import running

from pfdemod import Publisher
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols import kiss
from pfdemod.protocols.framings.ax25 import hdlc

FRAMES = [bytes([2 * ord("A")] * 13 + [0x61, 0x03, 0xF0]) + b"frame %d" % number for number in range(4)]
WAVEFORM = Waveform(modulation="fsk", baud=9600, sample_rate=48_000, audio=True, snr_db=25)


def signal():
    idle = hdlc.encode([], flags=200)
    return modulate(WAVEFORM, linecode.encode(np.r_[idle, hdlc.encode(FRAMES)], scrambled=True))


@pytest.fixture(scope="module")
def rig():
    samples, port = processes.free_endpoint(), processes.free_port()
    flags = "--modulation", "fsk", "--baud", 9600, "--framing", "ax25", "--scrambler", "g3ruh"
    with running(*flags, "--kiss-port", port, input=samples) as rig:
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
        publisher.send("wrong", signal(), sample_rate=8000)
        publisher.send("wrong", signal()[:10], np.ones(10, int), sample_rate=48_000)
        rig.stats("wrong", rejected=3)
        publisher.send("wrong", signal(), sample_rate=48_000)
    assert rig.next("decisions", "wrong").header["input_index"] > len(signal())
    for cause in "needs sample_rate", "cannot carry fsk", "labels":
        assert cause in rig.process.log
