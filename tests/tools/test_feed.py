import time
from subprocess import PIPE
from types import SimpleNamespace

import numpy as np
import soundfile
from numpy.testing import assert_array_equal
from processes import PATIENCE, free_endpoint, run, start
from transmissions import FRAMES, FSK_FLAGS, as_cu8, rtl_tcp, transmit, two_radios

from pfdemod import Subscriber
from pfdemod.protocols.recordings.recording import Block
from pfdemod.tools.files import stamping


def receive(subscriber, size):
    """Messages up to `size` bytes of samples."""
    taken = []
    while size > 0:
        taken.append(subscriber.receive(PATIENCE))
        size -= len(taken[-1].payload[0])
    return taken


def joined(messages, frame=0):
    return b"".join(message.payload[frame] for message in messages)


def test_flat_out_waits_for_a_late_and_slow_reader(tmp_path):
    rng, endpoint = np.random.default_rng(0), free_endpoint()
    samples, labels = rng.random((8_000_000, 2), np.float32), rng.integers(-1, 2, 8_000_000, np.int8)
    np.save(tmp_path / "x.npy", samples)
    np.save(tmp_path / "y.npy", labels)
    with start(
        "feed", "x.npy", "--labels", "y.npy", "--output", endpoint, "--stream", "a", cwd=tmp_path
    ) as feeder:
        feeder.wait_for_log("Waiting for a daemon")
        with Subscriber(endpoint, "samples/a/") as subscriber:
            time.sleep(0.5)
            messages = receive(subscriber, samples.nbytes)
        assert feeder.wait(PATIENCE) == 0
    assert joined(messages) == samples.tobytes()
    assert joined(messages, 1) == labels.tobytes()


def test_a_recording_is_paced_at_its_rate(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.arange(8000, dtype=np.int16), 8000)
    endpoint = free_endpoint()
    with start("feed", tmp_path / "x.wav", "--output", endpoint) as feeder:
        feeder.wait_for_log("Publishing")
        began = time.monotonic()
        with Subscriber(endpoint, "samples/") as subscriber:
            messages = receive(subscriber, 16_000)
    assert time.monotonic() - began >= 1  # load can only make it later
    starts = [message.header["index"] for message in messages]
    assert starts == [np.frombuffer(message.payload[0], "<i2")[0] for message in messages]
    assert np.diff(starts).max() == 160
    assert messages[0].header["sample_rate"] == 8000
    assert_array_equal(np.frombuffer(joined(messages), "<i2"), np.arange(8000))


def test_the_second_radio_of_a_stereo_file_gets_a_stream_of_its_own(tmp_path):
    sides, endpoint = (20_000 * two_radios()).astype("<i2"), free_endpoint()
    soundfile.write(tmp_path / "x.wav", sides, 48_000)
    with start("feed", tmp_path / "x.wav", "--flat-out", "--output", endpoint) as feeder:
        feeder.wait_for_log("Publishing")
        with Subscriber(endpoint, "samples/") as subscriber:
            messages = receive(subscriber, sides.nbytes)
    for side, stream in enumerate(["feed", "feed-right"]):
        assert joined(each for each in messages if each.stream == stream) == sides[:, side].tobytes()


def test_what_precedes_damage_is_delivered(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((1000, 2), np.int16))
    endpoint = free_endpoint()
    with Subscriber(endpoint, "samples/") as subscriber:
        result = run(
            "feed", "-", "--output", endpoint, input=(tmp_path / "x.npy").read_bytes()[:-400], text=False
        )
        assert len(joined(receive(subscriber, 3600))) == 3600
    assert result.returncode == 1
    assert b"cut short" in result.stderr


def test_a_live_source_does_not_wait_for_a_daemon():
    with rtl_tcp(bytes([127, 128]) * 100_000) as (address, heard):
        result = run("feed", address, "--output", free_endpoint())
    assert heard == [(2, 1_024_000)]
    assert "closed the connection" in result.stderr


def test_a_backlog_is_dated_by_its_end_and_a_pause_moves_the_clock_on(monkeypatch):
    tenth = Block(np.zeros((100, 1)))
    arrivals = [(1000, tenth), (1001, None), (1001, Block(tenth.samples, lost=200)), (1002, tenth)]
    arrivals += [(1022, None), (1102, tenth), (1122, None), (9000, tenth)]
    clock = (1_000_000 * ms for ms, _ in arrivals)
    monkeypatch.setattr(stamping, "time", SimpleNamespace(time_ns=clock.__next__))
    stamps = stamping.stamped((block for _, block in arrivals), 1000)
    assert [time_ns / 1e6 for _, time_ns in stamps] == [502, 802, 902, 1002, 8900]


def test_from_a_pipe_through_the_daemon_to_frames():
    samples, results = free_endpoint(), free_endpoint()
    iq = np.concatenate((transmit(sample_rate=240_000), np.zeros((240_000, 2))))
    with (
        start("run", "--input", samples, "--output", results, *FSK_FLAGS),
        Subscriber(results, ("packets/", "stats/")) as subscriber,
        start(
            "feed", "-", "--dtype", "cu8", "--sample-rate", 240_000, "--output", samples, stdin=PIPE
        ) as feeder,
    ):
        feeder.stdin.write(as_cu8(np.zeros((1000, 2))))
        feeder.stdin.flush()
        assert subscriber.receive(PATIENCE).kind == "stats"  # so it has joined before the first frame
        feeder.communicate(as_cu8(iq), PATIENCE)
        frames, deadline = [], time.monotonic() + PATIENCE
        while len(frames) < len(FRAMES) and time.monotonic() < deadline:
            message = subscriber.receive(PATIENCE)
            frames += message.payload if message.kind == "packets" else []
    assert list(map(bytes, frames)) == FRAMES
