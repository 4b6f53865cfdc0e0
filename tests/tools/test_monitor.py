import json
import os
import pty
import select
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import free_endpoint, run, start, wait_until
from scripted_daemon import GDV, LOCKED, MARKUP, NONSENSE, PACKET, ScriptedDaemon

from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.columns import as_line, describe, short
from pfdemod.tools.watch.streams import FORGET_SECONDS, MAX_STREAMS, Streams


@pytest.fixture
def daemon():
    with ScriptedDaemon({"north": LOCKED, "camera": GDV, MARKUP: LOCKED, "odd": NONSENSE}) as daemon:
        yield daemon


def stats(name, header=LOCKED, source="tcp://127.0.0.1:1"):
    return Message("stats", name, header, [], source)


def test_plain_lines_and_packets_then_stale(daemon):
    with start("monitor", "--input", daemon.endpoint, "--packets") as monitor:
        for line in (
            "north: state locked, P* 0.9871, ± 0.0022, dB -3 -, symbols 1.23M, rate 96k/s, gaps 2, lost 512,",
            "camera: state locked, label \\x1b[2Jbroken, steady <b>smooth</b>, frames 250, errors 1,",
            "north: try <i>cu8</i>",
            "odd: state unknown, P* -,",
            "[north] N0CALL>CQ:hello<0x1b>",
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
        wait_until(lambda: monitor.output.count("\n") > 4)
        records = [json.loads(line, parse_constant=pytest.fail) for line in monitor.output.split("\n")[:-1]]
    latest = {record["topic"]: record for record in records}
    assert {record["stream"] for record in records} == {"north"}
    assert (latest["stats"]["p_star"], latest["stats"]["level_db"]) == (0.9871, [-3.2, None])
    assert latest["packets"]["frame"] == PACKET.hex()


def test_a_terminal_gets_a_table_in_which_names_stay_text(daemon):
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(*texts):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65_536))
        return all(text.encode() in screen for text in texts)

    environment = {"TERM": "xterm", "COLUMNS": "160", "LINES": "40"}
    with start("monitor", "--input", daemon.endpoint, stdout=theirs, env=environment):
        wait_until(lambda: shows("───", "0.9871", '"hit=1">[red]', "<b>smooth</b>"))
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


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(st.sampled_from([*LOCKED, *GDV]), VALUES | st.just("gdv")))
def test_any_stats_give_one_printable_line_and_strict_json(header):
    stream = Streams().update(stats("a", header), now=0)
    assert as_line(describe(stream, 0)).isprintable()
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
