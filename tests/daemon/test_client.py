import asyncio
import subprocess
import sys

import numpy as np
import processes
import pytest
from numpy.testing import assert_array_equal

from pfdemod import DataError, Publisher, SettingsError, Subscriber
from pfdemod.protocols import messages


@pytest.fixture
def publisher():
    with Publisher("tcp://127.0.0.1:*", lossless=True) as publisher:
        yield publisher


def test_indices_follow_on_for_each_stream(publisher):
    with Subscriber(publisher.endpoint, "samples/") as subscriber:
        for stream, count in ("a", 3), ("b", 5), ("a", 2):
            publisher.send(stream, np.zeros(count, np.complex64))
        headers = [subscriber.receive(processes.PATIENCE).header for _ in range(3)]
        assert subscriber.receive(0.01) is None
    assert [(header["index"], header["channels"]) for header in headers] == [(0, 2), (0, 2), (3, 2)]


def test_a_lossless_publisher_waits_for_a_slow_subscriber_and_delivers_before_closing():
    endpoint, count = processes.free_endpoint(), 3000
    script = f"""
import numpy as np, pfdemod, sys
with pfdemod.Publisher("{endpoint}", lossless=True) as publisher:
    for _ in range({count}):
        publisher.send("a", np.zeros((4000, 2), np.float32))
sys.exit("numba" in sys.modules)"""
    with Subscriber(endpoint, "") as subscriber, subprocess.Popen([sys.executable, "-c", script]) as sender:
        indices = [subscriber.receive(processes.PATIENCE).header["index"] for _ in range(count)]
    assert indices == list(range(0, 4000 * count, 4000))
    assert sender.returncode == 0, "the client must not load numba"


async def test_several_daemons_from_asyncio_past_a_malformed_message(publisher):
    with (
        Publisher("tcp://127.0.0.1:*", lossless=True) as other,
        Subscriber([publisher.endpoint, other.endpoint]) as subscriber,
    ):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(subscriber.receive_async(), 0.05)
        publisher.send_frames([b"stats/a/", b"\xc1"])
        publisher.send_frames(messages.encode_decisions("a", 0, np.uint8([1, 0, 1]), {}))
        other.send_frames(messages.encode("gdv", "b", {"label": "calm"}))
        received = {}
        async for message in subscriber:
            received[message.endpoint] = message
            if len(received) == 2:
                break
    assert_array_equal(received[publisher.endpoint].bits, [1, 0, 1])
    assert received[other.endpoint].header["label"] == "calm"
    assert subscriber.rejected == 1


def test_mistakes_are_named(publisher, tmp_path):
    with pytest.raises(DataError, match="cannot name a stream"):
        publisher.send("a/b", [1.0])
    with pytest.raises(DataError, match="label must be"):
        publisher.send("a", [1.0], [255])
    with pytest.raises(SettingsError, match="not an endpoint"):
        Subscriber("localhost:5556")
    with pytest.raises(SettingsError, match="Use TCP"):
        Publisher(f"ipc://{tmp_path}/samples", lossless=True)
