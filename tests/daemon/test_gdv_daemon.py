"""`pfdemod gdv run` as a real process, on real sockets."""

import json
import shutil
import signal
import socket
import uuid
from contextlib import contextmanager
from types import SimpleNamespace

import processes
import pytest
from gdv_frames import BLANK, MODELS_V1, frame, write_video
from PIL import Image

from pfdemod import Publisher, Subscriber
from pfdemod.core.gdv.features import measure
from pfdemod.protocols import messages
from pfdemod.protocols.gdv.images import encode_png
from pfdemod.protocols.gdv.messages import encode_frame

MODEL = MODELS_V1["potential"]


@contextmanager
def running(*arguments, env=None):
    frames, fed, results = (processes.free_endpoint() for _ in range(3))
    endpoints = "--input", frames, "--input", fed, "--output", results
    with (
        processes.start("gdv", "run", *endpoints, *arguments, env=env) as process,
        Publisher(frames) as publisher,
        Subscriber(results, ["gdv/", "stats/", "health/"]) as subscriber,
    ):
        process.wait_for_log("ready: input")
        assert publisher.wait_for_subscriber(processes.PATIENCE)
        assert subscriber.receive(processes.PATIENCE)
        yield SimpleNamespace(process=process, send=publisher.send_frames, subscriber=subscriber, fed=fed)


@pytest.fixture(scope="module")
def daemon():
    with running("--model", MODEL) as daemon:
        yield daemon


def receive(daemon, kind, stream, wanted=lambda header: True):
    def arrived():
        while message := daemon.subscriber.receive(0):
            if (message.kind, message.stream) == (kind, stream) and wanted(message.header):
                return message.header
        return None

    return processes.wait_until(arrived, f"{kind}/{stream}/")


def ask(daemon, stream, index, pixels):
    daemon.send(encode_frame(stream, index, pixels))
    return receive(daemon, "gdv", stream)


def test_both_encodings_get_the_librarys_answer(daemon):
    raw = ask(daemon, "forms", 0, frame("ragged"))
    header = {"index": 1, "encoding": "image", "time_ns": 5}
    daemon.send(messages.encode("frames", "forms", header, encode_png(frame("ragged"))))
    assert receive(daemon, "gdv", "forms") == raw | {"index": 1, "time_ns": 5}
    assert raw["features"] == pytest.approx(measure(frame("ragged")).features)
    assert (raw["index"], raw["label"], raw["steady_label"], raw["unknown"]) == (0, "ragged", "ragged", False)
    assert max(raw["scores"], key=raw["scores"].get) == "ragged"


def test_bad_frames_cost_only_themselves_and_stats_count_them(daemon):
    for index in range(6):
        ask(daemon, "mixed", index, frame("smooth"))
    blank = ask(daemon, "mixed", 6, BLANK)
    assert set(blank) == {"v", "index", "error"}
    assert "no corona" in blank["error"]
    daemon.send(messages.encode("frames", "mixed", {"index": 7, "encoding": "image"}, b"not an image"))
    assert "not a BMP" in receive(daemon, "gdv", "mixed")["error"]
    daemon.send([*encode_frame("mixed", 8, BLANK)[:2], b"short"])
    assert ask(daemon, "mixed", 8, frame("ragged", brightness=900))["unknown"]
    assert ask(daemon, "mixed", 12, frame("smooth"))["label"] == "smooth"

    stats = receive(daemon, "stats", "mixed", lambda stats: stats["frames"] == 10)
    expected = {"kind": "gdv", "errors": 2, "unknown": 1, "label": "smooth", "steady_label": "smooth"}
    assert stats.items() >= (expected | {"gaps": 1, "lost": 3, "rejected": 1}).items()
    assert {"rate", "scores", "state"} <= set(stats)
    assert "5 bytes are not 640×480 pixels" in daemon.process.log


def test_the_state_tells_an_unknown_corona_from_none(daemon):
    scenes = {"locked": frame(), "unknown": frame("ragged", brightness=900), "no-signal": BLANK}
    for number, (state, pixels) in enumerate(scenes.items()):
        for index in range(8 * number, 8 * number + 8):
            ask(daemon, "states", index, pixels)
        stats = receive(daemon, "stats", "states", lambda stats, last=index: stats["frames"] > last)
        assert stats["state"] == state


def test_one_odd_frame_leaves_the_steady_label_and_a_restart_clears_it(daemon):
    for index in range(7):
        ask(daemon, "steady", index, frame("smooth"))
    odd = ask(daemon, "steady", 7, frame("ragged"))
    assert (odd["label"], odd["steady_label"]) == ("ragged", "smooth")
    assert ask(daemon, "steady", 0, frame("ragged"))["steady_label"] == "ragged"


def test_feed_sends_a_folder_in_counting_order_and_goes_past_a_bad_file(daemon, tmp_path):
    Image.fromarray(frame("ragged")).save(tmp_path / "2.bmp")
    (tmp_path / "3.png").write_text("not an image")
    write_video(tmp_path / "10.avi", [frame("smooth"), frame("broken")])
    done = processes.run("gdv", "feed", tmp_path, "--output", daemon.fed, "--stream", "fed", "--flat-out")
    assert done.returncode == 1
    assert "3.png: damaged, or not a BMP" in done.stderr
    answers = [receive(daemon, "gdv", "fed") for _ in range(3)]
    assert [(each["index"], each["label"]) for each in answers] == [
        (0, "ragged"),
        (1, "smooth"),
        (2, "broken"),
    ]


def test_life_under_systemd_with_a_reloaded_model_and_without_scikit_learn(tmp_path):
    model = shutil.copy(MODEL, tmp_path / "model.json")
    (tmp_path / "gdv.toml").write_text('model = "model.json"\nsteady-frames = 3\n')
    name = f"pfdemod-test-{uuid.uuid4()}"
    env = {"NOTIFY_SOCKET": "@" + name, "PYTHONPROFILEIMPORTTIME": "1"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" + name)
        manager.settimeout(processes.PATIENCE)
        with running("--config", tmp_path / "gdv.toml", env=env) as daemon:
            assert ask(daemon, "a", 0, frame())["label"] == "smooth"
            while (
                "a: locked, smooth" not in (news := manager.recv(4096).decode()) and "a: stalled" not in news
            ):
                pass

            model.write_text("{")
            daemon.process.send_signal(signal.SIGHUP)
            daemon.process.wait_for_log("old settings stand")
            assert ask(daemon, "a", 1, frame())["label"] == "smooth"

            model.write_text(json.dumps(json.loads(MODEL.read_text()) | {"labels": list("wxyz")}))
            daemon.process.send_signal(signal.SIGHUP)
            daemon.process.wait_for_log("reloaded")
            assert ask(daemon, "a", 2, frame())["steady_label"] == "y"
            assert daemon.process.stop() == 0
            assert "numba" in daemon.process.log
            assert "sklearn" not in daemon.process.log


def test_the_demodulator_daemon_never_imports_scikit_learn():
    endpoints = "--input", processes.free_endpoint(), "--output", processes.free_endpoint()
    with processes.start("run", *endpoints, env={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        process.wait_for_log("ready: input")
        assert process.stop() == 0
        assert "numba" in process.log
        assert "sklearn" not in process.log
