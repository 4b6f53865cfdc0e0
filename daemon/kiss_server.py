"""KISS over TCP, so that packet programs connect as they would to a TNC. It only receives."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Self

from pfdemod.core.errors import SettingsError
from pfdemod.protocols import kiss

log = logging.getLogger(__name__)

MAX_CLIENTS = 64
MAX_BACKLOG_BYTES = 1 << 20  # for each client: a quarter of an hour of frames at 9600 baud
PARTING_SECONDS = 0.5


class KissServer:
    """`async with KissServer(8001) as server: server.send(frame)`, or `start` and `close`."""

    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self.port, self.host = port, host
        self.dropped = 0  # frames that a client was too slow for
        self.has_client = asyncio.Event()
        self._clients: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}

    async def start(self) -> None:
        """Listen. Port 0 takes a free one, which `port` then gives."""
        try:
            self._server = await asyncio.start_server(self._admit, self.host, self.port)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise SettingsError(f"cannot serve KISS on {self.host}:{self.port}: {cause}") from error
        self.port = self._server.sockets[0].getsockname()[1]
        log.info("Serving KISS on %s:%d", self.host, self.port)

    def send(self, frame: bytes, channel: int = 0) -> None:
        """Hand a frame to every client. It never waits: a client that has fallen far behind misses it."""
        data = kiss.encode(frame, channel)
        for client in self._clients:
            if client.transport.get_write_buffer_size() > MAX_BACKLOG_BYTES:
                self.dropped += 1
                if self.dropped.bit_count() == 1:
                    log.warning("A KISS client is not reading; frames dropped so far: %d", self.dropped)
            elif not client.is_closing():
                client.write(data)

    async def close(self) -> None:
        """Give the clients a moment to take what is left, and hang up."""
        self._server.close()
        for client in self._clients:
            client.close()
        if self._clients:
            await asyncio.wait(self._clients.values(), timeout=PARTING_SECONDS)
        for client in self._clients:
            client.transport.abort()
        await asyncio.gather(*self._clients.values())

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _admit(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        if len(self._clients) >= MAX_CLIENTS:
            client.close()
            return
        self._clients[client] = asyncio.create_task(self._attend(reader, client))
        self.has_client.set()

    async def _attend(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        """Programs send TNC parameters and frames to transmit. With no transmitter, both are ignored."""
        with suppress(OSError):
            while await reader.read(4096):
                pass
        del self._clients[client]
        client.transport.abort()


class BackgroundKissServer:
    """A `KissServer` on a thread of its own, for a program that has no event loop."""

    def __init__(self, server: KissServer, loop: asyncio.AbstractEventLoop) -> None:
        self._server, self._loop = server, loop

    def send(self, frame: bytes) -> None:
        self._loop.call_soon_threadsafe(self._server.send, frame)

    def wait_for_client(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.has_client.wait(), self._loop).result()


@contextmanager
def serve_in_background(port: int) -> Iterator[BackgroundKissServer]:
    with asyncio.Runner() as runner:
        server, loop = KissServer(port), runner.get_loop()
        runner.run(server.start())
        thread = Thread(target=loop.run_forever)
        thread.start()
        try:
            yield BackgroundKissServer(server, loop)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(server.close())
