"""A daemon that stands still, as under SIGSTOP or in a frozen container, while its radio goes on."""

import asyncio
import socket
import time

from processes import PATIENCE
from transmissions import GREETING

from pfdemod.daemon import radio_input
from pfdemod.daemon.service.settings import Limits
from pfdemod.daemon.service.stream import Handler
from pfdemod.daemon.service.table import StreamTable
from pfdemod.daemon.settings import RadioInputSettings
from pfdemod.daemon.sources.opening import radio_at
from pfdemod.protocols.recordings.options import ReadOptions

RATE, PAUSE = 3_200_000, 1.5


class SlowCounter(Handler):
    samples = 0

    async def process(self, items):
        await asyncio.sleep(0.03)
        self.samples += sum(item.count for item in items)

    def stats(self):
        return {"state": "locked"}


async def test_the_radio_is_not_blamed_and_its_backlog_is_decoded_though_it_exceeds_the_queue(
    monkeypatch, caplog
):
    monkeypatch.setattr(radio_input, "SILENCE_SECONDS", PAUSE - 0.2)
    loop, counter, limits = asyncio.get_running_loop(), SlowCounter(), Limits(max_queue_mib=1)
    streams = StreamTable(lambda _: counter, limits)

    async def send(client, count):
        wanted, deadline = counter.samples + count, time.monotonic() + PATIENCE
        await loop.sock_sendall(client, bytes(2 * count))
        while counter.samples < wanted and not streams.stats()["uhf"]["lost"] and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        radio = radio_at(f"rtl_tcp://127.0.0.1:{server.getsockname()[1]}", ReadOptions(sample_rate=RATE))
        settings = RadioInputSettings(endpoint=radio.address, radio=radio, stream="uhf")
        source = radio_input.RadioInput(settings, limits, streams)
        reading = asyncio.create_task(source.run())
        with (await loop.sock_accept(server))[0] as client:
            await loop.sock_sendall(client, GREETING)
            await send(client, 1000)
            time.sleep(PAUSE)
            await asyncio.sleep(0.1)  # the daemon looks at its clock before the radio has spoken
            await send(client, round(PAUSE * RATE))
            reading.cancel()
            source.close()
    assert counter.samples == 1000 + PAUSE * RATE
    assert streams.stats()["uhf"]["gaps"] == 0
    assert "the daemon stood still" in caplog.text
    assert "trying again" not in caplog.text
    await streams.close()
