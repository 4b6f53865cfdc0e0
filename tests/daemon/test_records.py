"""A frame's text, and which frames reach packet programs."""

import json
import select
import socket
from contextlib import ExitStack
from dataclasses import replace

import pytest
from destinations import record
from processes import PATIENCE, free_port

from pfdemod.daemon.records import Record
from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.protocols import kiss
from pfdemod.receiver.output import Alternative
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.results import Results, Wanted
from pfdemod.tools.generator.frames import numbered_frame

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


def test_text_output_shows_what_any_frame_says_in_one_line(tmp_path):
    fields = {"serial": "S1", "message": "two\nlines\x1b"}
    frames = [record(numbered_frame(1), "ax25", fields=fields), record(b"\1", "new", fields=fields), METER]
    with ExitStack() as closing:
        results = Results(Wanted(out=tmp_path / "frames.txt"), None, closing)
        results.expect(ReceiverSettings(modulation="auto"))
        results.add_frames("a.wav", frames)
    said = "serial=S1 message=two lines"
    assert (tmp_path / "frames.txt").read_text().splitlines() == [
        PACKET.text,
        f"  {said}",
        said,
        "6d65746572",
    ]


@pytest.mark.parametrize(("framing", "served"), [(None, [PACKET]), ("ais+ax25", [SHIP, PACKET])])
def test_decode_serves_ships_over_kiss_only_if_they_were_asked_for(framing, served, tmp_path):
    port = free_port()
    with ExitStack() as closing:
        results = Results(
            Wanted(out=tmp_path / "frames.txt", destinations=Destinations(kiss_port=port)), None, closing
        )
        results.expect(settings := ReceiverSettings(modulation="auto", framing=framing))
        results.open_sinks(settings, is_live=True)
        client = socket.create_connection(("127.0.0.1", port), PATIENCE)
        while not select.select([client], [], [], 0.01)[0]:  # until it has been admitted
            results.add_frames("a.wav", [PACKET])
        results.add_frames("a.wav", [SHIP, METER])
    with client, client.makefile("rb") as received:
        assert set(kiss.Stream().push(received.read())) == {b"\0" + each.frame.data for each in served}
