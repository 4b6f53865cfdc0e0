"""`pfdemod decode` on folders, workers and clusters; and what it says of each frame's time and place."""

import json
import os
import signal
import socket
import sys
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from select import select
from subprocess import PIPE
from time import time

import numpy as np
import pytest
import soundfile
from processes import PATIENCE, Process, free_endpoint, free_port, run, start, wait_until
from transmissions import FRAMES, FSK_FLAGS, transmit

from pfdemod.protocols import kiss

AUDIO = transmit(audio=True)
HEX = [frame.hex() for frame in FRAMES]


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    """Enough that workers are still busy when the first file is done."""
    folder = tmp_path_factory.mktemp("passes")
    soundfile.write(folder / "00.wav", np.tile(AUDIO, (10, 1)), 48_000)
    for number in range(1, 24):
        os.link(folder / "00.wav", folder / f"{number:02}.wav")
    return folder


def start_decoding(passes, *flags):
    """Its output is more than a pipe holds, so it cannot end before the test reads that."""
    return start("decode", passes, *FSK_FLAGS, "--json", *flags, stdout=PIPE)


def wait_for_first_frame(decoder):
    assert select([decoder.stdout], [], [], PATIENCE)[0]


def check_all_came(decoder, passes):
    lines = decoder.communicate(timeout=PATIENCE)[0].splitlines()
    assert decoder.returncode == 0
    found = [(line["file"], line["frame"]) for line in map(json.loads, lines)]
    assert found == [(str(path), frame) for path in sorted(passes.iterdir()) for frame in 10 * HEX]


def test_a_folder_gives_the_same_from_any_number_of_jobs_and_goes_on_past_bad_files(tmp_path):
    (tmp_path / "all/day/.cache").mkdir(parents=True)
    for name in "a.wav", "cut.wav", "day/b.FLAC", "day/.cache/c.wav", "new\nline.wav":
        soundfile.write(tmp_path / "all" / name, AUDIO, 48_000)
    os.truncate(tmp_path / "all/cut.wav", 2 * len(AUDIO) - 10)
    (tmp_path / "all/bad.wav").write_bytes(b"RIFF....WAVE")
    (tmp_path / "all/notes.txt").write_text("a good pass")
    one, two = (run("decode", "all", *FSK_FLAGS, "--jobs", jobs, cwd=tmp_path) for jobs in (1, 2))
    assert (one.returncode, one.stdout, one.stderr) == (two.returncode, two.stdout, two.stderr)
    names = "all/a.wav", "all/cut.wav", "all/day/b.FLAC", repr("all/new\nline.wav")
    lines = [f"{name}: N0CALL-7>CQ:frame {n} of the pass" for name in names for n in range(10)]
    assert (two.returncode, two.stdout.splitlines()) == (1, lines)
    for words in (
        "'notes.txt'",
        "bad.wav: its WAV header",
        "[4/5] all/day/b.FLAC: 10 frames",
        "5 files, 40 frames; 2 could",
    ):
        assert words in two.stderr


def test_a_folder_without_recordings_is_an_error(tmp_path):
    done = run("decode", tmp_path)
    assert (done.returncode, "holds no recordings" in done.stderr) == (1, True)


def workers_of(decoder):
    children = Path(f"/proc/{decoder.pid}/task/{decoder.pid}/children").read_text().split()
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_a_worker_that_dies_costs_no_frame(passes):
    with start_decoding(passes, "--jobs", 2) as decoder:
        wait_for_first_frame(decoder)
        os.kill(workers_of(decoder)[0], signal.SIGKILL)
        check_all_came(decoder, passes)


def test_ctrl_c_ends_the_workers_quietly_even_as_they_start(passes):
    with start_decoding(passes, "--jobs", 2) as decoder:
        wait_until(lambda: len(workers_of(decoder)) == 2, "its workers")
        workers = workers_of(decoder)
        while not select([decoder.stdout], [], [], 0.05)[0]:
            for pid in workers:
                os.kill(pid, signal.SIGINT)
        os.killpg(decoder.pid, signal.SIGINT)
        decoder.communicate(timeout=PATIENCE)
        assert decoder.returncode == 130
        assert "Traceback" not in decoder.log
    assert [Path(f"/proc/{pid}").exists() for pid in workers] == [False, False]


def test_a_dask_cluster_keeps_the_users_time_zone_and_every_frame_though_a_worker_is_killed(passes, tmp_path):
    address, dask = free_endpoint(), [sys.executable, "-m", "dask"]
    local = "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"
    with ExitStack() as stack:
        stack.enter_context(Process([*dask, "scheduler", *local, address], cwd=tmp_path))
        worker = [*dask, "worker", address, *local, "127.0.0.1", "--no-nanny", "--nthreads", "1"]
        workers = [
            stack.enter_context(Process(worker, cwd=tmp_path, env=os.environ | {"TZ": "JST-9"}))
            for _ in range(2)
        ]
        for each in workers:
            each.wait_for_log("Registered to")
        decoder = stack.enter_context(start_decoding(passes, "--scheduler", address))
        wait_for_first_frame(decoder)
        workers[0].kill()
        check_all_came(decoder, passes)
        os.link(passes / "00.wav", named := tmp_path / "audio_437500000Hz_07-06-07_04-03-2026.wav")
        flags = *FSK_FLAGS, "--json", "--scheduler", address
        done = run("decode", named, named, *flags, env=os.environ | {"TZ": "EET-2"})
        assert json.loads(done.stdout.splitlines()[0])["utc"].startswith("2026-03-04T05:06:07")


def test_a_frame_has_its_utc_and_frequency_in_json_and_in_a_kiss_file(tmp_path):
    name = "2026-03-04_05-06-07_48000SPS_437500000Hz.f32"
    transmit(offset_hz=900).astype("<f4").tofile(tmp_path / name)
    done = run("decode", name, *FSK_FLAGS, "--json", "--kiss-out", "a.kss", cwd=tmp_path)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    times = [1_772_600_767 + line["time"] for line in lines]
    assert [datetime.fromisoformat(line["utc"]).timestamp() for line in lines] == pytest.approx(
        times, abs=6e-4
    )
    assert [line["frequency"] for line in lines] == pytest.approx([437_500_900] * 10, abs=300)
    entries = (
        kiss.encode_for_file(frame, round(1e9 * time)) for frame, time in zip(FRAMES, times, strict=True)
    )
    assert run("decode", name, *FSK_FLAGS, "--out", "b.kss", cwd=tmp_path).stdout == ""
    assert (tmp_path / "a.kss").read_bytes() == (tmp_path / "b.kss").read_bytes() == b"".join(entries)


def test_udp_is_dated_by_the_clock():
    port, data = free_port(), (8000 * np.r_[AUDIO, 0 * AUDIO[:4800]]).astype("<i2").tobytes()
    with (
        start("decode", f"udp://127.0.0.1:{port}", *FSK_FLAGS, "--json") as decoder,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        wait_until(lambda: f"0100007F:{port:04X}" in Path("/proc/net/udp").read_text(), "its socket")
        began = time()
        for first in range(0, len(data), 1472):
            sender.sendto(data[first : first + 1472], ("127.0.0.1", port))
        wait_until(lambda: decoder.output.count("\n") == 10, "every frame")
        lines = [json.loads(line) for line in decoder.output.splitlines()]
        assert decoder.stop() == 128 + signal.SIGTERM
    assert [line["frame"] for line in lines] == HEX
    assert began - 1 < datetime.fromisoformat(lines[-1]["utc"]).timestamp() < time()
