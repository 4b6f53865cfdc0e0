"""Streams on a loop of the test's own: whose turn it is, and what their stats say."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from processes import PATIENCE

from pfdemod import DataError
from pfdemod.daemon.service import stream, table, turnstile
from pfdemod.daemon.service.settings import Limits
from pfdemod.daemon.service.stream import Backlog, Handler
from pfdemod.protocols.messages import Samples


class Recorder(Handler):
    """Notes its name for each step. A "radio" has a front end, and a "slow" one takes long."""

    def __init__(self, name, order):
        self.name, self.order = name, order

    @property
    def holds_input(self):
        return self.name.startswith("radio")

    async def process(self, items):
        self.order.append(self.name)
        if self.name.startswith("slow"):
            stream.time.now += 1.1 * turnstile.COSTLY_SECONDS

    def stats(self):
        return {"state": "locked"}


@pytest.fixture
def order():
    return []


@pytest.fixture
async def streams(order, monkeypatch):
    """Their clock moves only when a slow one works."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(stream, "time", clock)
    monkeypatch.setattr(table, "FINISH_SECONDS", PATIENCE)
    streams = table.StreamTable(lambda name: Recorder(name, order), Limits(max_streams=30, retire_seconds=60))
    yield streams
    await streams.close()


def give(streams, name, index=0):
    streams.get(name).accept(Samples(index, 1, np.dtype("u1"), 1, b"\0"), 1, Backlog(1000))


@pytest.mark.parametrize(("kind", "index"), [("slow", 1), ("radio", 10**9)])
async def test_a_crowd_of_costly_steps_lets_another_stream_in(streams, order, kind, index):
    crowd = [f"{kind}-{number}" for number in range(20)]
    for name in "quiet", *crowd:
        give(streams, name)
    await streams.wait_for_queues()
    order.clear()
    for name in crowd:
        give(streams, name, index)
    give(streams, "quiet", 1)
    await streams.wait_for_queues()
    assert order.index("quiet") < len(crowd)


async def test_rejections_show_only_when_nothing_else_comes(streams):
    give(streams, "a")
    await streams.wait_for_queues()
    a = streams.get("a")
    a.reject(DataError("one bad message"))
    assert a.stats()["state"] == "locked"
    a.heard -= 100
    a.reject(DataError("the wrong rate"))
    await streams.retire_idle()
    stats = streams.stats()["a"]
    assert (stats["state"], stats["hint"]) == ("rejected", "its messages are rejected: the wrong rate")
    assert stats["hint_kind"] == "rejected"


async def test_a_dead_radio_stays_in_sight_after_it_is_retired(streams):
    for name in "dead", "brief":
        give(streams, name)
    await streams.wait_for_queues()
    for each in streams:
        each.heard -= 100
        each.born = each.heard - (1000 if each.name == "dead" else 1)
    await streams.retire_idle()
    assert len(streams) == 0
    assert {name: stats["state"] for name, stats in streams.stats().items()} == {"dead": "stalled"}
    give(streams, "dead")
    await asyncio.sleep(0)
    assert streams.stats()["dead"]["state"] == "locked"
