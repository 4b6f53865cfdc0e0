"""What a satellite's description and the other settings make of its frames."""

import json
from dataclasses import replace

import numpy as np
import pytest

from pfdemod.protocols import kiss, satyaml
from pfdemod.receiver.output import Frame
from pfdemod.receiver.packets import Packets
from pfdemod.receiver.settings import ReceiverSettings

PACKETS = [bytes([n, 0xC0, 0xDB, 0xDC]) + np.random.default_rng(n).bytes(30) for n in range(12)]
SIZE, SAMPLES = 25, 1000  # of a frame
DOWNLINK = {"modulation": "BPSK", "baudrate": 9600, "framing": "CCSDS Reed-Solomon"}


def settings_for(*transmitters, transport=None, **settings):
    document = {"transmitters": dict(enumerate(transmitters)), "transports": {"stream": transport}}
    return ReceiverSettings(satellite=satyaml.parse(json.dumps(document).encode()), **settings)


def unpacking(protocol, **keys):
    transport = {"protocol": protocol, "virtual_channels": [2]}
    return Packets(settings_for(DOWNLINK | {"transports": ["stream"], **keys}, transport=transport))


def frames_of(stream, header=lambda n: b""):
    parts = [stream[at : at + SIZE].ljust(SIZE, kiss.FEND) for at in range(0, len(stream), SIZE)]
    return [
        Frame(header(n) + part, n * SAMPLES, (n + 1) * SAMPLES, None, "ccsds-rs", "", 0, False, "bpsk", 9600)
        for n, part in enumerate(parts)
    ]


def data_of(frames):
    return [frame.data for frame in frames]


WITH_COMMANDS = b"".join(map(kiss.encode, PACKETS))
BARE = WITH_COMMANDS.replace(kiss.FEND + b"\0", kiss.FEND)


@pytest.mark.parametrize(
    ("protocol", "frames"),
    [
        ("KISS", frames_of(b"\xc0\x01\x32" + WITH_COMMANDS)),
        ("KISS no control byte", frames_of(b"the end of a packet" + BARE)),
        ("KISS KS-1Q", frames_of(BARE, lambda n: b"\x01\x00\x50")),
        ("TM KISS", frames_of(BARE, lambda n: bytes([0, 2 << 1, 0, (250 + n) % 256, 0, 0]))),
        ("TM short KISS", frames_of(BARE, lambda n: bytes([0, 2 << 1, 0, n, 0]))),
    ],
)
def test_packets_are_joined_across_frames_and_never_across_a_lost_one(protocol, frames):
    assert data_of(unpacking(protocol).of(frames)) == PACKETS
    for lost in range(1, len(frames) - 1):
        found = data_of(unpacking(protocol).of(frames[:lost] + frames[lost + 1 :]))
        assert set(found) < set(PACKETS)
        assert len(found) >= len(PACKETS) - 2


def test_frames_that_are_more_than_a_known_stream_come_whole():
    frames = frames_of(BARE, lambda n: bytes([0, 1 << 1, 0, n, 0]))
    others = [replace(frame, framing="ax25") for frame in frames]
    assert unpacking("TM short KISS").of(frames) == frames
    assert unpacking("Nanolink").of(frames) == frames
    assert unpacking("KISS").of(others) == others
    frames = frames_of(BARE)
    both = unpacking("KISS no control byte", data=["telemetry"]).of(frames)
    assert sorted(data_of(both)) == sorted(PACKETS + data_of(frames))


def test_a_packet_with_a_broken_escape_or_no_end_is_dropped():
    stream = kiss.Stream()
    assert stream.push(b"\xc0a\xdbb\xc0c\xc0" + bytes(kiss.MAX_PACKET + 1)) == [b"c"]
    assert stream.push(b"d\xc0e\xc0") == [b"e"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"framing": "mobitex:partial=true"}, ["mobitex:variant=nx,callsign=DP0BEM,partial=true"]),
        ({"framing": "mobitex:variant=classic"}, ["mobitex:callsign=DP0BEM"]),
        ({"framing": "ax25"}, ["ax25", "ax25:scrambler=g3ruh"]),
        ({"framing": "ax25:scrambler=none"}, ["ax25"]),
        ({"framing": "ax25", "scrambler": "g3ruh"}, ["ax25:scrambler=g3ruh"]),
        ({"framing": "ax25", "scrambler": "g3ruh", "baud": 1200}, ["ax25:scrambler=g3ruh"]),
    ],
)
def test_a_framings_options_select_or_change_a_satellites_transmitters(given, expected):
    settings = settings_for(
        {"modulation": "FSK", "baudrate": 4800, "framing": "Mobitex-NX", "callsign": "DP0BEM"},
        {"modulation": "AFSK", "baudrate": 1200, "framing": "AX.25"},
        {"modulation": "FSK", "baudrate": 9600, "framing": "AX.25 G3RUH"},
        **given,
    )
    assert [str(mode.framing) for mode in replace(settings, sample_rate=48_000).modes] == expected
