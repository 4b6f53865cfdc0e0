import asyncio
import csv
import io
import json
import os
import re
import shutil
import socket
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pytest
from dashboards import dashboard, get, metric
from frame_logs import thermometer, write_log
from processes import PATIENCE, free_endpoint, free_port, run, wait_until
from rig import running
from scripted_daemon import (
    FACTS,
    GDV,
    LOCKED,
    MARKUP,
    NONSENSE,
    PACKET,
    QUIET,
    RADIO,
    REFUSING,
    WEAK,
    ScriptedDaemon,
)

from pfdemod import DataError
from pfdemod.protocols.messages import Message, SpectrumData
from pfdemod.tools.dashboard import entry, frames, on_show, waterfall
from pfdemod.tools.dashboard.downloads import as_csv, as_json_lines
from pfdemod.tools.dashboard.history import POINTS, History
from pfdemod.tools.dashboard.wording import nominal_baud
from pfdemod.tools.watch.streams import Stream

ALERTS = Path(__file__).parents[2] / "examples/prometheus/alerts.yml"
STREAMS = {"north": RADIO, "weak": WEAK, "camera": GDV, MARKUP: LOCKED, "odd": NONSENSE}
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Debian's prometheus")


@pytest.fixture(scope="module")
def served():
    with (
        ScriptedDaemon(STREAMS) as first,
        ScriptedDaemon({"south": LOCKED}) as second,
        dashboard("--input", first.endpoint, "--input", second.endpoint) as url,
    ):
        first.destinations = [REFUSING, REFUSING, 7, {"name": MARKUP, "waiting": "many"}]
        wait_until(lambda: len(json.loads(get(url + "api/streams"))["streams"]) == 6)
        wait_until(lambda: metric(url, "pfdemod_destination_failing"))
        yield url


def test_metrics_carry_the_stats(served):
    assert metric(served, "pfdemod_cleaned_seconds_total", stream="north", kind="tone") == 12.5
    assert metric(served, "pfdemod_snr_decibels", stream="north") == 14.2
    assert metric(served, "pfdemod_p_star_ratio", stream=MARKUP) == 0.9971
    assert metric(served, "pfdemod_daemon_up") == 1
    assert metric(served, "pfdemod_daemon_output_overruns_total") == 4
    assert metric(served, "pfdemod_daemon_unwritten_frames") == 0
    names = "failing", "waiting_frames", "delivered_frames_total", "dropped_frames_total"
    for destination, values in (REFUSING["name"], [1, 17, 1200, 3]), (MARKUP, [0, 0, 0, 0]):
        assert [
            metric(served, f"pfdemod_destination_{each}", destination=destination) for each in names
        ] == values
    assert metric(served, "pfdemod_symbols_total", stream="south") == 1_234_567
    assert metric(served, "pfdemod_state", stream="north", state="locked") == 1
    assert metric(served, "pfdemod_state", stream="north", state="stalled") == 0
    assert metric(served, "pfdemod_level_decibels", stream="north", channel="1") == -3.2
    assert metric(served, "pfdemod_gdv_score", stream="camera", label="<b>smooth</b>") == 0.7
    assert metric(served, "pfdemod_p_star_ratio", stream="odd") is None
    assert metric(served, "pfdemod_trouble", stream="weak", kind="low P*", level="fault") == 1
    assert metric(served, "pfdemod_trouble", stream="north") is None
    assert metric(served, "pfdemod_heard_age_seconds", stream="north") < 4


@needs_promtool
def test_promtool_accepts_the_metrics(served):
    subprocess.run(["promtool", "check", "metrics"], input=get(served + "metrics"), text=True, check=True)


@needs_promtool
def test_alert_rules_fire_and_name_real_metrics(served):
    subprocess.run(["promtool", "check", "rules", ALERTS], check=True)
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True)
    for name in re.findall(r"pfdemod_\w+", ALERTS.read_text()):
        assert metric(served, name) is not None, name


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("api/stream?name=nobody", {}, 404),
        ("api/frames?after=x", {}, 400),
        ("api/frames?until=nan", {}, 400),
        ("frames.csv?filter=" + 201 * "a", {}, 400),
        ("server.py", {}, 404),
        ("", {"Host": "other.example"}, 403),
    ],
)
def test_refusals(served, path, headers, status):
    with pytest.raises(HTTPError) as refusal:
        get(served + path, **headers)
    assert refusal.value.code == status


def test_a_daemons_own_page_has_its_frame_log_and_its_tiles(tmp_path):
    log, port = write_log(tmp_path / "frames.jsonl", thermometer(1e9, 18.0)), free_port()
    url, tiles = f"http://127.0.0.1:{port}/api/", "http://127.0.0.1:1/{z}/{x}/{y}.png"
    flags = "--modulation=fsk", "--baud=9600", "--framing=ax25", "--sample-rate=48000", "--frame-log", log
    with running(*flags, "--dashboard-port", port, "--dashboard-tiles", tiles):
        wait_until(lambda: "Nexus-TH/1/7" in get(url + "heard"))
        assert json.loads(get(url + "tiles")) == {"address": tiles, "credit": ""}


def test_serving_the_network_takes_a_flag():
    done = run("dashboard", "--host", "0.0.0.0", "--port", 0, "--input", free_endpoint())
    assert done.returncode == 2
    assert "--insecure" in done.stderr


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = run("dashboard", "--port", port, "--input", free_endpoint())
    assert done.returncode == 2
    assert f"port {port}: Address already in use" in done.stderr


def test_it_tells_systemd_that_it_is_ready_and_alive():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"pfdemod-test-{os.getpid()}"
        systemd.bind("\0" + address)
        systemd.settimeout(PATIENCE)
        environment = {"NOTIFY_SOCKET": "@" + address, "WATCHDOG_USEC": "2000000"}
        with dashboard("--input", free_endpoint(), env=environment):
            wait_until(lambda: b"READY=1" in systemd.recv(4096))
            wait_until(lambda: b"WATCHDOG=1" in systemd.recv(4096))


def test_history_is_bounded_and_breaks_at_a_silence():
    history = History()
    for now in [*(tick / 4 for tick in range(8 * POINTS)), 2 * POINTS + 60]:
        history.add(Stream("", "a", LOCKED, now))
    series = history.series(2 * POINTS + 61)
    assert len(series["age"]) == POINTS
    assert series["age"][-4:] == [63, 62, 62, 1]
    assert series["p_star"][-3:] == [0.9971, None, 0.9971]


def test_the_line_of_p_star_ends_with_the_signal():
    history = History()
    for now, stats in enumerate([RADIO, QUIET | {"p_star": 1.0}]):
        history.add(Stream("", "a", stats, now))
    assert history.series(2)["p_star"] == [0.9971, None]


def kept(*packets):
    log = frames.Frames()
    for stream, data, facts in packets:
        message = Message("packets", stream, FACTS | facts, [data], "tcp://127.0.0.1:1")
        log.add(entry.Entry.of(message, arrival=datetime.now(UTC)))
    return [each.record for each in log]


def test_a_frame_has_its_sender_and_the_best_time_known():
    ais = ((1 << 32 | 2_442_000) << 2).to_bytes(5) + bytes(16)
    ax25, ship, other = kept(
        ("a", PACKET, {"utc": "2026-03-01T13:00:01.5+01:00"}),
        ("a", ais, {"framing": "ais", "utc": "soon"}),
        ("a", b"\1\2", {"framing": [7], "snr_db": float("nan"), "utc": 5}),
    )
    assert (ax25["sender"], ax25["utc"], ax25["clock"]) == ("N0CALL", "2026-03-01T12:00:01.500Z", "signal")
    assert (ship["sender"], ship["clock"]) == ("002442000", "arrival")
    assert (other["sender"], other["text"], other["frame"], other["snr_db"]) == (None, None, "0102", None)


@pytest.mark.parametrize(
    ("measured", "shown"),
    [(1199.6, 1200), (1206, 1200), (9571, 9600), (1130.4, 1130), (511.8, 512), (50, 50)],
)
def test_a_baud_is_shown_without_its_clocks_error(measured, shown):
    assert nominal_baud(measured) == shown


def test_a_long_alternative_is_saved_whole():
    other = {"frame": 300 * "ab", "framing_full": "ccsds-rs"}
    records = kept(("a", PACKET, {"alternatives": [other, 7, {"frame": 1}]}))
    assert json.loads(as_json_lines(records))["alternatives"] == [other]
    assert next(csv.DictReader(io.StringIO(as_csv(records).decode())))["alternatives"] == other["frame"]


def test_frames_are_bounded_in_number_and_in_size():
    many = kept(*((str(n), b"", {}) for n in range(frames.MAX_FRAMES + 5)))
    assert (len(many), many[0]["stream"]) == (frames.MAX_FRAMES, "5")
    large = kept(*[("a", bytes(100_000), {"framing": "ccsds"})] * 400)
    assert 100 < len(large) <= frames.MAX_CHARACTERS / (2 * entry.MAX_FRAME_BYTES)
    assert (large[0]["length"], len(large[0]["frame"])) == (100_000, 2 * entry.MAX_FRAME_BYTES)


def test_downloads_hold_no_formula():
    sender = bytes(2 * letter for letter in b"=1+1  ") + b"\x61"
    frame = PACKET[:7] + sender + b'\x03\xf0a;@b,"c"\n'
    records = kept((" -север", frame, {"carrier": -900.0, "modulation": "+x"}))
    (row,) = csv.DictReader(io.StringIO(as_csv(records).decode("utf-8-sig")))
    assert (row["stream"], row["sender"], row["modulation"]) == ("' -север", "'=1+1", "'+x")
    assert (row["text"], row["carrier"]) == ("'=1+1>CQ:a;'@b,\"c\"<0x0a>", "-900.0")
    assert bytes.fromhex(row["frame"]) == frame
    assert json.loads(as_json_lines(records))["stream"] == " -север"


async def test_a_stream_is_drawn_only_while_a_page_asks(monkeypatch):
    monkeypatch.setattr(on_show, "LINGER_SECONDS", 0.5)
    monkeypatch.setattr(on_show, "MAX_SHOWN", 1)
    shows = on_show.OnShow(None)
    with ScriptedDaemon({"north": RADIO}) as daemon:
        async with asyncio.timeout(PATIENCE):
            while not (shows.ask((daemon.endpoint, "north")).waterfall.rows(0) and daemon.picture_wanted):
                await asyncio.sleep(0.02)
            assert shows.ask((daemon.endpoint, "south")) is None
            while daemon.picture_wanted:
                await asyncio.sleep(0.02)
        await shows.close()


def test_a_waterfall_is_bounded_and_refuses_what_cannot_be_drawn():
    rows, level = waterfall.Waterfall(), np.zeros(8, np.float32)
    for now in range(2 * waterfall.ROWS):
        rows.add(SpectrumData(level, 0, 1), now)
    assert len(rows.rows(after=0)) == waterfall.ROWS
    for odd in (level[:0], 0, 1), (np.tile(level, 999), 0, 1), (level + np.nan, 0, 1), (level, 1, 1):
        with pytest.raises(DataError):
            rows.add(SpectrumData(*odd), 0)
