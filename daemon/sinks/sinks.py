"""Hands each frame to the couriers of the destinations that take it. A client is imported only if used."""

import logging
import socket
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from pfdemod.daemon.records import Origin, Record
from pfdemod.daemon.sinks.courier import Courier, Destination, RefusedError
from pfdemod.daemon.sinks.datagrams import Datagrams
from pfdemod.daemon.sinks.frame_file import FrameFile
from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.protocols import kiss
from pfdemod.protocols.framings.display import aivdm

if TYPE_CHECKING:
    from pfdemod.daemon.sinks.server import Server

log = logging.getLogger(__name__)

FRESH_SECONDS = 60.0  # NMEA and KISS carry no time, so what comes over them is taken to be happening now
PARTING_SECONDS = 3.0
PATIENCE_SECONDS = 15.0

Packer = Callable[[Origin, Record], bytes | None]  # a frame as a destination takes it, if it does


class Sinks:
    """`settings` gives them as they are now. `station` tells this program from others on its machine.

    Frames that are not live come from recordings, so they cannot go stale, and none need be missed.
    """

    def __init__(self, settings: Callable[[], Destinations], station: str, is_live: bool = True) -> None:
        self._settings, self._station, self._is_live = settings, station, is_live
        self._routes: list[tuple[Packer, Courier]] = []
        self.kiss_server: Server | None = None  # the shared one

    def open(self) -> None:
        settings = self._settings()
        if settings.kiss_port is not None:
            self.kiss_server = self._serve(self._shared_kiss, "KISS", settings.kiss_host, settings.kiss_port)
        for stream, port in settings.kiss_ports.items():
            self._serve(partial(_own_kiss, stream), "KISS", settings.kiss_host, port)
        if settings.frame_log:
            self._add(_json_line, FrameFile(settings.frame_log, b"{", b"\n"))
        if settings.kiss_out:
            self._add(
                lambda _, record: record.kiss_entry(), FrameFile(settings.kiss_out, kiss.FEND, kiss.FEND)
            )
        for address in settings.nmea:
            if address.scheme == "tcp":
                self._serve(_sentences, "NMEA", address.host, address.port, holds=True)
            else:
                self._add(_sentences, self._perishable(Datagrams(address)))
        if settings.mqtt:
            from pfdemod.daemon.sinks.mqtt import Mqtt

            station = f"{socket.gethostname()}-{self._station}"
            self._add(_json_line, Mqtt(settings.mqtt, self._settings, station, self._is_live))
        if settings.sids:
            from pfdemod.daemon.sinks.sids import Sids

            sids = Sids(settings.sids)
            self._add(lambda _, record: sids.form(record), sids)

    def send(self, origin: Origin, record: Record) -> None:
        """It never waits."""
        for pack, courier in self._routes:
            try:
                if entry := pack(origin, record):
                    courier.put(entry)
            except RefusedError as refusal:
                courier.drop(str(refusal))

    def health(self) -> dict[str, Any]:
        health: dict[str, Any] = {}
        for courier in self._couriers:
            tally = courier.tally()
            key = "unwritten_frames" if isinstance(courier.destination, FrameFile) else "undelivered_frames"
            health[key] = health.get(key, 0) + tally.waiting + tally.dropped
            health.setdefault("destinations", []).append(tally._asdict())
        return health

    def close(self, is_hurried: bool = True) -> bool:
        """Returns whether every frame was delivered. Unhurried, it waits for as long as any get through."""
        for courier in self._couriers:
            courier.finish(0 if is_hurried else PATIENCE_SECONDS)
        deadline = time.monotonic() + PARTING_SECONDS
        try:
            for courier in self._couriers:
                if not (courier.join(max(deadline - time.monotonic(), 0)) or is_hurried):
                    log.info("Waiting for %s to take the last frames", courier.destination.name)
                    courier.join()
        finally:
            for courier in self._couriers:
                if missing := courier.undelivered:
                    whole = missing + courier.tally().delivered
                    log.error(
                        "%s: %d of %d frames were not delivered", courier.destination.name, missing, whole
                    )
        return not any(courier.undelivered for courier in self._couriers)

    @property
    def _couriers(self) -> list[Courier]:
        return [courier for _, courier in self._routes]

    def _add(self, pack: Packer, destination: Destination) -> None:
        self._routes.append((pack, Courier(destination)))

    def _serve(self, pack: Packer, kind: str, host: str, port: int, holds: bool = False) -> "Server":
        from pfdemod.daemon.sinks.server import Server

        server = Server(kind, host, port, holds or not self._is_live, is_optional=self._is_live)
        self._add(pack, self._perishable(server))
        return server

    def _perishable(self, destination: Destination) -> Destination:
        if self._is_live:
            destination.shelf_life = FRESH_SECONDS
        return destination

    def _shared_kiss(self, origin: Origin, record: Record) -> bytes | None:
        settings = self._settings()
        is_wanted = record.is_for_packet_programs or record.frame.framing in settings.kiss_framings
        channel = settings.kiss_channels.get(origin.get("stream", ""), 0 if is_wanted else None)
        return None if channel is None else kiss.encode(record.frame.data, channel)


def _own_kiss(stream: str, origin: Origin, record: Record) -> bytes | None:
    return kiss.encode(record.frame.data) if origin.get("stream") == stream else None


def _json_line(origin: Origin, record: Record) -> bytes:
    return record.json_line(**origin)


def _sentences(_: Origin, record: Record) -> bytes | None:
    if record.frame.framing != "ais":
        return None
    return "".join(f"{each}\r\n" for each in aivdm(record.frame.data, record.frequency)).encode()
