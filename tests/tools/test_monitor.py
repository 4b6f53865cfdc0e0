import json
import os
import pty
import select
import signal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from processes import free_endpoint, run, start, wait_until
from scripted_daemon import GDV, LOCKED, MARKUP, NONSENSE, PACKET, QUIET, REFUSING, WRONG_BAUD, ScriptedDaemon

from pfdemod.protocols.letters import is_text
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.watch.columns import as_line, describe, short
from pfdemod.tools.watch.monitor import _packet_line
from pfdemod.tools.watch.packets import Packet
from pfdemod.tools.watch.station import Station
from pfdemod.tools.watch.streams import FORGET_SECONDS, MAX_STREAMS, Streams

OTHER = {"frame": 300 * "ab", "framing_full": "geoscan"}


@pytest.fixture
def daemon():
    streams = {"north": LOCKED, "camera": GDV, MARKUP: LOCKED, "odd": NONSENSE}
    with ScriptedDaemon(streams | {"rx": WRONG_BAUD, "юг": QUIET}) as daemon:
        daemon.destinations = [REFUSING]
        daemon.send_packet("north", PACKET + "é".encode())
        daemon.send_packet("camera", b"\1", framing="ccsds", alternatives=[OTHER], repaired=False)
        daemon.send_packet("north", PACKET + "\u00a0é".encode(), alternatives=[OTHER])
        yield daemon


def stats(name, header=LOCKED, source="tcp://127.0.0.1:1"):
    return Message("stats", name, header, [], source)


def test_plain_lines_and_packets_then_stale(daemon):
    with start("monitor", "--input", daemon.endpoint, "--packets") as monitor:
        for line in (
            "north: state locked, P* 0.9971, +/- 0.0011, dB -3 -, symbols 1.23M, rate 96k/s, gaps 2,",
            "camera: state locked, label \\x1b[2Jbroken, steady <b>smooth</b>, frames 250, errors 1,",
            "rx: not decoding. There is a signal, but not at <i>9600</i> baud.",
            "юг: state no-signal, heard 5 min, frames 12345, SNR 14.2, P* -,",
            "юг: no bpsk signal near 1200 baud.",
            "odd: state unknown, P* -,",
            "mqtt://broker:1883: state failing, delivered 1200, waiting 17, dropped 3",
            "mqtt://broker:1883: not delivering. Connection refused. Frames waiting: 17.",
            "[north] (repaired) N0CALL>CQ:hello<0x1b>é",
            "[north] (repaired) (in doubt) N0CALL>CQ:hello<0x1b>\u00a0é",
            f"[camera] (in doubt) 01\n[camera] (in doubt) or, as geoscan: {OTHER['frame']}\n",
        ):
            wait_until(lambda line=line: line in monitor.output, line)
        del daemon.streams["north"]
        wait_until(lambda: "north: state stale" in monitor.output)
        monitor.send_signal(signal.SIGINT)
        assert monitor.wait(30) == 0
        assert "\x1b" not in monitor.output
        assert "\u202e" not in monitor.output


def test_json_is_strict_and_can_be_filtered(daemon):
    with start("monitor", "--input", daemon.endpoint, "--json", "--packets", "--stream", "nor") as monitor:
        wait_until(lambda: monitor.output.count("\n") > 4 and '"alternatives"' in monitor.output)
        records = [json.loads(line, parse_constant=pytest.fail) for line in monitor.output.split("\n")[:-1]]
    latest = {record["topic"]: record for record in records}
    assert {record["stream"] for record in records} == {"north"}
    assert (latest["stats"]["p_star"], latest["stats"]["level_db"]) == (0.9971, [-3.2, None])
    assert latest["packets"]["frame"] == PACKET.hex() + "c2a0c3a9"
    assert latest["packets"]["alternatives"] == [OTHER]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [("utf-8", ["───", "юг", "<0x1b>é"]), ("ascii", ["---", "\\u044e\\u0433", "<0x1b>\\xe9"])],
)
def test_a_terminal_gets_a_table_in_which_names_stay_text(daemon, encoding, texts):
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(*texts):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65_536))
        return all(text.encode() in screen for text in texts)

    environment = {"TERM": "xterm", "COLUMNS": "160", "LINES": "40", "PYTHONIOENCODING": encoding}
    with start("monitor", "--input", daemon.endpoint, "--packets", stdout=theirs, env=environment):
        wait_until(lambda: shows(*texts, "not decoding", "0.9971", '"hit=1">[red]', "<b>smooth</b>"))
    os.close(ours)
    os.close(theirs)
    assert b"\x1b[2J" not in screen


def test_it_ends_after_the_given_time():
    done = run("monitor", "--input", free_endpoint(), "--seconds", 0.1)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_flood_of_names_displaces_only_stale_streams():
    streams = Streams()
    for number in range(MAX_STREAMS + 50):
        streams.update(stats(f"s{number}"), now=0)
    assert (len(streams.current(0)), streams.turned_away) == (MAX_STREAMS, 50)
    assert streams.update(stats("s7"), now=9)
    assert streams.update(stats("late"), now=10)
    assert {"s7", "late"} <= {stream.name for stream in streams.current(10)}
    assert streams.current(11 + FORGET_SECONDS) == []


def test_one_name_on_two_daemons_is_two_streams():
    streams = Streams()
    for source in "tcp://127.0.0.1:1", "tcp://127.0.0.1:2":
        streams.update(stats("a", source=source), now=0)
    assert [describe(each, 0, True)["source"] for each in streams.current(0)] == [
        "127.0.0.1:1",
        "127.0.0.1:2",
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text() | st.integers(), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.dictionaries(
        st.sampled_from([*QUIET, *GDV, "signals", "p_star_age", "dropped", "ended"]), VALUES | st.just("gdv")
    )
)
def test_any_stats_give_one_printable_line_and_strict_json(header):
    station = Station(["tcp://127.0.0.1:1"], 0)
    station.take(stats("a"), now=0)
    stream = station.take(stats("a", header), now=1)
    assert all(finding.trouble.text for finding in station.findings(1))
    assert all(map(is_text, as_line(describe(stream, 1))))
    assert json.loads(json.dumps(stream.stats, allow_nan=False)) == stream.stats


def test_short_numbers():
    assert [short(n) for n in (0, 999, 999.9, 12_345, 999_999, 2.5e9)] == [
        "0",
        "999",
        "1k",
        "12.3k",
        "1M",
        "2.5G",
    ]


@pytest.mark.parametrize(
    ("fields", "text", "sender"),
    [
        ({"model": "Nexus-TH", "id": 7, "humidity": 45}, "Nexus-TH id=7 humidity=45", "Nexus-TH/7"),
        ("no map", "6580", None),
    ],
)
def test_a_sensors_reading_is_shown_by_its_fields(fields, text, sender):
    header = {"framing": "pulses", "fields": fields}
    message = Message("packets", "house", header, [b"\x65\x80"], "tcp://127.0.0.1:1")
    assert Packet.of(message).text == text
    assert Entry.of(message, arrival=None).record["sender"] == sender


def test_what_a_frame_says_gets_a_line_of_its_own():
    message = Message("packets", "rx", {"framing": "ax25", "fields": {"lat": 1.5}}, [PACKET], "")
    assert _packet_line(message).splitlines() == ["[rx] N0CALL>CQ:hello<0x1b>", "[rx] lat=1.5"]
