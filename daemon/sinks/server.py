"""A TCP port that gives each entry to every client: KISS for packet programs, NMEA for chart plotters."""

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.sinks.courier import Destination, RefusedError, UnwantedError

log = logging.getLogger(__name__)

MAX_CLIENTS = 64
MAX_BACKLOG_BYTES = 1 << 20  # for each client: a quarter of an hour of frames at 9600 baud
PARTING_SECONDS = 0.5


class Server(Destination):
    """It goes at the pace of its quickest client. One that has fallen far behind misses entries.

    With `holds`, entries wait for a first client. Otherwise they go to those that are there, as from a TNC.
    If it is optional, having no client is no failure.
    """

    batch, longest_pause = 64, 0.25

    def __init__(
        self, kind: str, host: str, port: int, holds: bool = False, is_optional: bool = True
    ) -> None:
        self.has_client, self._holds, self._is_optional = threading.Event(), holds, is_optional
        self._clients: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}
        self.name = f"{kind} on {host}:{port}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._server = self._call(asyncio.start_server(self._admit, host, port))
        except OSError as error:
            self._stop()
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise SettingsError(f"cannot serve {self.name}: {cause}") from error
        self.port: int = self._server.sockets[0].getsockname()[1]  # a free one, if 0 was given
        self.name = f"{kind} on {host}:{self.port}"
        log.info("Serving %s", self.name)

    def deliver(self, entries: list[bytes]) -> None:
        if self._call(self._send(b"".join(entries))):
            raise RefusedError("a client is not reading, though the others get them", len(entries))

    def close(self) -> None:
        self._call(self._hang_up())
        self._stop()

    def _call(self, work: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _send(self, data: bytes) -> bool:
        """Returns whether a client missed it."""
        backlogs = {each: each.transport.get_write_buffer_size() for each in self._clients}
        if backlogs and all(backlogs.values()):
            raise OSError("no client is reading")
        if self._holds and not backlogs:
            raise UnwantedError if self._is_optional else OSError("no client has connected")
        for client, backlog in backlogs.items():
            if backlog <= MAX_BACKLOG_BYTES and not client.is_closing():
                client.write(data)
        return max(backlogs.values(), default=0) > MAX_BACKLOG_BYTES

    async def _hang_up(self) -> None:
        """The clients get a moment to take what is left."""
        self._server.close()
        for client in self._clients:
            client.close()
        if self._clients:
            await asyncio.wait(self._clients.values(), timeout=PARTING_SECONDS)
        for client in self._clients:
            client.transport.abort()
        await asyncio.gather(*self._clients.values())

    def _admit(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        if len(self._clients) >= MAX_CLIENTS:
            client.close()
            return
        self._clients[client] = asyncio.create_task(self._attend(reader, client))
        self.has_client.set()
        events.info("%s has a new client, %s:%s", self.name, *(client.get_extra_info("peername") or "??")[:2])

    async def _attend(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        """Programs send TNC parameters and frames to transmit. With no transmitter, both are ignored."""
        with suppress(OSError):
            while await reader.read(4096):
                pass
        del self._clients[client]
        client.transport.abort()
