"""What the dashboard recalls from frame logs, and who it has heard."""

import json
import os
from datetime import UTC, datetime

import numpy as np
import pytest
from frame_logs import logged, ship, thermometer, write_log
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_daemon import FACTS, PACKET

from pfdemod import SettingsError
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard import contacts, frame_log, heard, trace
from pfdemod.tools.dashboard.downloads import as_csv
from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.dashboard.logbook import Logbook
from pfdemod.tools.dashboard.tiles import Tiles

NOON = 1_772_366_400
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["lat", "lon", "model"]), inner)
    ),
    max_leaves=4,
)


def live(*lines):
    book = Logbook()
    for line in lines:
        message = Message(
            "packets", line["stream"], line, [bytes.fromhex(line["frame"])], "tcp://127.0.0.1:1"
        )
        book.add(Entry.of(message, arrival=datetime.now(UTC)))
    return book


def seconds(book):
    return [entry.when.timestamp() - NOON for entry in book.frames]


def test_only_the_end_of_a_huge_log_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(frame_log, "MAX_FRAMES", 3)
    end = write_log(tmp_path / "end", *(logged(NOON + n) for n in range(5))).read_bytes()
    with (tmp_path / "log").open("wb") as log:
        log.seek(1 << 40)  # a hole of a terabyte, which nothing could read in time
        log.write(b"\n" + end)
    book = Logbook.recalled([tmp_path / "log"])
    assert (seconds(book), book.notes) == ([2, 3, 4], [])


def test_logs_are_merged_by_time_each_after_its_rotated_part(tmp_path):
    write_log(tmp_path / "a.1", logged(NOON + 1))
    write_log(tmp_path / "b.1", logged(NOON + 2))  # no frame has come since it was rotated
    book = Logbook.recalled([write_log(tmp_path / "a", logged(NOON + 3)), tmp_path / "b"])
    assert (seconds(book), book.notes) == ([1, 2, 3], [])


def test_bad_lines_and_files_cost_only_themselves_and_are_told(tmp_path):
    line, log = json.dumps(logged(NOON)), tmp_path / "log"
    log.write_text("\r\n".join([line, line[:40], "", "[1]", 100_000 * "[", line]), encoding="utf-8-sig")
    os.mkfifo(tmp_path / "pipe")
    book = Logbook.recalled([log, tmp_path / "absent", tmp_path / "pipe"])
    assert seconds(book) == [0, 0]
    assert book.notes == [
        f"Left out 3 lines of {log}, for holding no frame.",
        f"Cannot read {tmp_path / 'absent'}: No such file or directory.",
    ]


def test_a_logged_frame_without_a_time_is_given_none(tmp_path):
    line = thermometer(None, 18.0) | {"stream": None, "file": "garden.cu8"}
    book = Logbook.recalled([write_log(tmp_path / "log", line, line)])
    entry, row = next(iter(book.frames)), contacts.row(book.heard.matching("garden")[0])
    assert (entry.record["utc"], entry.record["clock"], entry.shown["time"]) == (None, None, "time unknown")
    assert (row["time"], row["plot"], row["values"][0]["value"]) == (None, None, "18 °C")


def test_a_log_without_fields_is_read_for_them(tmp_path):
    line = logged(NOON, PACKET[:16] + b"!4903.50N/07201.75W-")
    place = contacts.place(Logbook.recalled([write_log(tmp_path / "log", line)]).heard.get("station/N0CALL"))
    assert place["at"] == pytest.approx([49.0583, -72.0292], abs=1e-4)


def test_a_frame_that_came_while_the_log_was_read_is_there_once(tmp_path):
    lines = [logged(NOON + n) for n in range(3)]
    book = Logbook.recalled([write_log(tmp_path / "log", *lines[:2])])
    book.catch_up(live(*lines[1:]))
    assert (seconds(book), book.heard.get("station/N0CALL").frames) == ([0, 1, 2], 3)


def test_a_ship_keeps_its_name_and_its_last_true_position():
    lines = ship(NOON, name="ANNA"), ship(NOON + 1, lat=54, lon=10), ship(NOON + 2, lat=91, lon=181)
    place = contacts.place(live(*lines, ship(NOON + 3, lat=55)).heard.get("ship/211000001"))
    assert (place["name"], place["at"], place["time"]) == ("ANNA", [54, 10], NOON + 1)


def test_a_satellites_own_values_are_given_no_unit():
    book = live(ship(NOON, speed=7.5), logged(NOON, satellite="X-1", norad=99_999, fields={"speed": 7.5}))
    rows = [contacts.row(each) for each in book.heard.matching("")]
    assert [(row["name"], row["values"][0]["value"]) for row in rows] == [
        ("X-1", "7.5"),
        ("211000001", "7.5 kn"),
    ]


@pytest.mark.parametrize(("limit", "most"), [("MAX_SENDERS", 2), ("MAX_VALUES", 4)])
def test_the_longest_silent_is_forgotten_first(monkeypatch, limit, most):
    monkeypatch.setattr(heard, limit, most)
    book = live(*(ship(NOON, mmsi) for mmsi in (1, 2, 1, 3)))
    assert [int(each.sender.id) for each in book.heard.matching("")] == [3, 1]


@pytest.mark.parametrize(("step", "hours"), [(1, 2), (60, 5), (60, 100), (3600, 500)])
def test_a_trace_covers_the_day_evenly_and_ends_with_the_newest(step, hours):
    line = trace.Trace()
    for time in range(0, 3600 * hours + 1, step):
        line.add(time, -time)
    times = np.array(line.times)
    assert trace.POINTS / 2 <= len(times) <= trace.POINTS
    assert times[-1] == 3600 * hours
    assert min(hours, 12) <= np.ptp(times) / 3600 <= max(26, trace.POINTS * step / 3600)
    assert np.diff(times).max() < np.ptp(times) / 25
    assert list(line.values) == list(-times)
    line.add(times[1], 7)  # the clock was set back
    assert list(line.values) == [-times[0], 7]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from([logged(NOON), ship(NOON, lat=1, lon=2), thermometer(NOON, 1.0)]),
    st.dictionaries(st.sampled_from([*FACTS, "fields", "utc", "inputs", "norad", "satellite"]), ANYTHING),
)
def test_whatever_a_line_holds_the_page_gets_sound_json(line, odd):
    book = live(line, line | odd)
    records = [entry.record for entry in book.frames]
    views = [view(each) for each in book.heard.matching("") for view in (contacts.row, contacts.in_full)]
    assert json.dumps([records, views], allow_nan=False)
    assert as_csv(records)


def test_tiles_open_the_page_to_their_host_alone():
    assert (
        Tiles("https://{s}.tiles.example:8080/{z}/{x}/{-y}{r}.png?key=1").origin
        == "https://*.tiles.example:8080"
    )
    for address in (
        "tiles/{z}/{x}/{y}",
        "http://a/{z}/{x}",
        "http://a;b/{z}/{x}/{y}",
        "http://a/{z}/{x}/{y}/{key}",
    ):
        with pytest.raises(SettingsError, match="must have the form"):
            Tiles(address)
