"""A frame's text, and which frames reach packet programs."""

import asyncio
import json
import select
import socket
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace

import pytest
from processes import PATIENCE, free_port

from pfdemod.daemon.frame_outputs import FrameOutputs
from pfdemod.daemon.records import Record
from pfdemod.daemon.settings import DaemonSettings, SampleInput
from pfdemod.protocols import kiss
from pfdemod.receiver.output import Alternative, Frame
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.results import Results, Wanted
from pfdemod.tools.generator.frames import numbered_frame


def record(data, framing, frequency=None):
    return Record(Frame(data, 0, 1, 0.0, framing, framing, 0, False), None, frequency)


SHIP, METER, PACKET = (
    record(bytes([4] * 21), "ais"),
    record(b"meter", "hdlc"),
    record(numbered_frame(1), "ax25"),
)


@pytest.mark.parametrize(
    ("frequency", "channel"), [(161.975e6, "A"), (162.028e6, "B"), (162e6, ""), (156.775e6, ""), (None, "")]
)
def test_a_sentence_names_a_channel_only_if_the_frequency_shows_it(frequency, channel):
    assert replace(SHIP, frequency=frequency).facts()["text"].split(",")[4] == channel


def test_bytes_that_are_no_call_signs_are_not_printed_as_addresses():
    data = bytes(range(101, 131))
    assert record(data, "ax25").text == data.hex()


def test_a_doubt_shows_in_the_text():
    frame = replace(record(b"\1\2", "light-1").frame, alternatives=(Alternative(b"\2\1\2", "geoscan"),))
    line = json.loads(Record(frame, None, None).json_line(file="a.wav"))
    assert line["text"] == "0102 [in doubt: may be geoscan]"
    assert line["alternatives"] == [{"frame": "020102", "framing_full": "geoscan"}]


async def test_ships_reach_the_shared_kiss_port_only_on_a_channel_that_was_given():
    settings = DaemonSettings(
        inputs=(SampleInput(endpoint="tcp://127.0.0.1:5555"),),
        output="tcp://127.0.0.1:5556",
        receiver=ReceiverSettings(modulation="auto"),
        kiss_port=free_port(),
        kiss_channels={"harbour": 3},
    )
    outputs = FrameOutputs(lambda: settings)
    async with asyncio.timeout(PATIENCE), AsyncExitStack() as closing:
        await outputs.open(closing)
        reader, writer = await asyncio.open_connection("127.0.0.1", settings.kiss_port)
        closing.callback(writer.close)
        await outputs._servers[None].has_client.wait()
        for stream, each in ("vhf", SHIP), ("vhf", METER), ("harbour", SHIP), ("vhf", PACKET):
            outputs.send(stream, each)
        expected = kiss.encode(SHIP.frame.data, 3) + kiss.encode(PACKET.frame.data)
        assert await reader.readexactly(len(expected)) == expected


@pytest.mark.parametrize(("framing", "served"), [(None, [PACKET]), ("ais+ax25", [SHIP, PACKET])])
def test_decode_serves_ships_over_kiss_only_if_they_were_asked_for(framing, served, tmp_path):
    port = free_port()
    with ExitStack() as closing:
        results = Results(Wanted(out=tmp_path / "frames.txt", kiss_port=port), None, closing)
        results.expect(ReceiverSettings(modulation="auto", framing=framing))
        results.serve_kiss(port, wait=False)
        client = socket.create_connection(("127.0.0.1", port), PATIENCE)
        while not select.select([client], [], [], 0.01)[0]:  # until it has been admitted
            results.add_frames("a.wav", [PACKET])
        results.add_frames("a.wav", [SHIP, METER])
    with client, client.makefile("rb") as received:
        assert set(kiss.Stream().push(received.read())) == {b"\0" + each.frame.data for each in served}
