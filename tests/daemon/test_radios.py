"""One daemon reads each kind of radio, from a stand-in that speaks its protocol and then fails."""

import json
import os
import socket
import struct
import sys
import time
from datetime import datetime

import numpy as np
import processes
import pytest
from dashboards import get
from rig import running
from transmissions import FRAMES, FSK_FLAGS, GREETING, as_cu8, transmit, two_radios

from pfdemod.protocols import kiss

HEX = [frame.hex() for frame in FRAMES]
AUDIO = (8000 * np.r_[transmit(audio=True), np.zeros((4800, 1))]).astype("<i2").tobytes()
BAND = as_cu8(transmit(sample_rate=240_000, offset_hz=900))

# Plays a file if there is one, and fails; or, if asked to, stays until it is stopped.
PROGRAM = """
import os, pathlib, sys, time
if os.path.exists("audio"):
    sys.stdout.buffer.write(pathlib.Path("audio").read_bytes())
    os.remove("audio")
elif os.path.exists("stay"):
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(600)
sys.exit(f"No supported devices found for {sys.argv[1]}")
"""

# Runs the command that follows it, without the pauses of up to 4 s before a radio is opened again.
QUICK_RETRIES = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from pfdemod.daemon import radio_input
from pfdemod.tools.cli import main
radio_input.LAST_RETRY_SECONDS = radio_input.FIRST_RETRY_SECONDS
del sys.argv[1 : sys.argv.index("run")]
main()
"""

CONFIG = """
frame-log = "frames.jsonl"
kiss-out = "frames.kss"
kiss-port = {kiss}
dashboard-port = {dashboard}
retire-seconds = 1
scrambler = "g3ruh"

[[inputs]]
endpoint = "rtl_tcp://127.0.0.1:{rtl_tcp}"
stream = "uhf"
frequency = 437.5e6
sample-rate = 240000
gain = 19.7

[[inputs]]
endpoint = "udp://127.0.0.1:{udp}"
frequency = 145.8e6

[[inputs]]
command = ['{python}', "-S", "radio.py", "$HOME; *"]
stream = "pipe"
dtype = "s16"
sample-rate = 48000
modulation = "fsk"
baud = 9600
framing = "ax25"

[streams.uhf]
modulation = "fsk"
baud = 9600
framing = "ax25"
kiss-channel = 3
kiss-port = {own_kiss}
"""


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder = tmp_path_factory.mktemp("station")
    ports = {name: processes.free_port() for name in ("kiss", "own_kiss", "dashboard", "rtl_tcp", "udp")}
    (folder / "radio.py").write_text(PROGRAM)
    (folder / "station.toml").write_text(CONFIG.format(python=sys.executable, **ports))
    with running(
        "--config", folder / "station.toml", input="", under=[sys.executable, "-c", QUICK_RETRIES]
    ) as rig:
        rig.folder, rig.ports = folder, ports
        yield rig


def logged(station, stream, count):
    def lines():
        text = (station.folder / "frames.jsonl").read_text()
        found = [line for line in map(json.loads, text.split("\n")[:-1]) if line["stream"] == stream]
        return len(found) >= count and found

    return processes.wait_until(lines, f"{count} frames of {stream}")


def stalled(station, stream, cause):
    def wanted(header):
        return header["state"] == "stalled" and cause in (header["hint"] or "")

    return station.next("stats", stream, wanted).header


def seconds(line):
    return datetime.fromisoformat(line["utc"]).timestamp()


def kiss_client(port):
    return socket.create_connection(("127.0.0.1", port), processes.PATIENCE).makefile("rb")


def test_rtl_tcp_is_tuned_again_after_each_loss_and_the_time_between_is_counted(station):
    assert stalled(station, "uhf", "cannot reach rtl_tcp")["lost"] == 0
    with (
        socket.create_server(("127.0.0.1", station.ports["rtl_tcp"])) as server,
        kiss_client(station.ports["kiss"]) as shared,
        kiss_client(station.ports["own_kiss"]) as own,
    ):
        server.settimeout(processes.PATIENCE)
        sent_at, band_seconds, pause = [], len(BAND) / 480_000, 0.5
        for number in range(2):
            with server.accept()[0] as client, client.makefile("rb") as requests:
                time.sleep(number * (band_seconds + pause))  # load can only make it longer
                client.sendall(GREETING)
                commands = list(struct.iter_unpack(">BI", requests.read(20)))
                assert commands == [(2, 240_000), (1, 437_500_000), (3, 1), (4, 197)]
                sent_at.append(time.time())
                client.sendall(BAND + b"\x80")  # half a sample, which must not shift the next connection's
        for client, channel in (shared, 3), (own, 0):
            expected = b"".join(kiss.encode(frame, channel) for frame in FRAMES)
            assert client.read(len(expected)) == expected
    lines = logged(station, "uhf", 20)
    assert [line["frame"] for line in lines] == 2 * HEX
    assert [line["frequency"] for line in lines] == pytest.approx([437_500_900] * 20, abs=300)
    done_at = time.time()
    assert sent_at[1] - band_seconds < seconds(lines[-1]) < done_at
    stats = station.stats("uhf", state="stalled", frames=20)
    assert stats["gaps"] == 1
    assert pause <= stats["lost"] / 240_000 < done_at - sent_at[0]


def test_udp_audio_is_searched_and_a_stray_datagram_or_a_moved_log_costs_nothing(station):
    stalled(station, "udp", "nothing has come yet")
    (station.folder / "frames.jsonl").rename(station.folder / "frames.jsonl.1")
    (station.folder / "frames.jsonl").touch()
    began = time.time() - len(AUDIO) / 96_000
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in b"X", b"", *(AUDIO[start : start + 1472] for start in range(0, len(AUDIO), 1472)):
            sender.sendto(datagram, ("127.0.0.1", station.ports["udp"]))
    header = station.next("packets", "udp").header
    lines = logged(station, "udp", 10)
    assert [line["frame"] for line in lines] == HEX
    assert (header["utc"], header["frequency"]) == (lines[0]["utc"], 145.8e6)
    assert began < seconds(lines[-1]) < time.time()
    signal = station.next("stats", "udp", lambda header: header.get("signals")).header["signals"][0]
    assert signal["frequency"] == 145.8e6
    assert began < seconds(signal) < time.time()
    stalled(station, "udp", "nothing is coming")

    kiss_file, last_entry = station.folder / "frames.kss", kiss.encode(FRAMES[-1])
    processes.wait_until(lambda: kiss_file.read_bytes().endswith(last_entry))
    entries = kiss_file.read_bytes().strip(kiss.FEND).split(2 * kiss.FEND)
    assert [entry[0] for entry in entries[-20:]] == [9, 0] * 10
    page = f"http://127.0.0.1:{station.ports['dashboard']}/frames.jsonl"
    processes.wait_until(lambda: lines[0]["utc"] in get(page), "the frames on the dashboard")


def test_a_command_runs_without_a_shell_is_started_again_and_ends_with_the_daemon(station):
    stalled(station, "pipe", "status 1. Its last words: No supported devices found for $HOME; *")
    (station.folder / "stay").touch()
    (station.folder / "whole").write_bytes(AUDIO)
    (station.folder / "whole").rename(station.folder / "audio")
    assert [line["frame"] for line in logged(station, "pipe", 10)] == HEX
    pid = station.folder / "pid"
    child = int(processes.wait_until(lambda: pid.exists() and pid.read_text()))
    station.reload()
    assert int(pid.read_text()) == child
    assert station.process.stop() == 0
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_a_radio_on_each_side_of_a_sound_card_gets_a_stream_each(tmp_path):
    (tmp_path / "audio").write_bytes((20_000 * two_radios(lead_seconds=1)).astype("<i2").tobytes())
    (tmp_path / "radio.py").write_text(PROGRAM)
    (tmp_path / "a.toml").write_text(
        f"[[inputs]]\ncommand = ['{sys.executable}', '-S', 'radio.py', 'it']\nstream = 'card'\n"
        "dtype = 's16'\nchannels = 2\nsample-rate = 48000"
    )
    with running(
        "--config", tmp_path / "a.toml", "--frame-log", tmp_path / "frames.jsonl", *FSK_FLAGS, input=""
    ) as rig:
        rig.folder = tmp_path
        assert [line["frame"] for side in ("card", "card-right") for line in logged(rig, side, 5)] == HEX


def test_a_program_that_is_not_installed_is_named(tmp_path):
    (tmp_path / "a.toml").write_text('[[inputs]]\ncommand = ["./rtl_fm"]\ndtype = "s16"\nsample-rate = 48000')
    done = processes.run("run", "--config", tmp_path / "a.toml", "--output", processes.free_endpoint())
    assert done.returncode == 2
    assert "there is no program './rtl_fm'" in done.stderr
