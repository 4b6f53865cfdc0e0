"""Sends each line as a UDP datagram, as chart plotters and the AIS aggregators take NMEA."""

import os
import socket
import time

from pfdemod.daemon.sinks.courier import Destination
from pfdemod.daemon.sinks.settings import Address

GAP_SECONDS = 0.001  # or a recording's worth at once would overflow the listener
LOOKUP_SECONDS = 300  # after which the name is looked up again, since an aggregator may move


class Datagrams(Destination):
    """UDP has no receipts. A failure shows only if the far machine says that nothing listens."""

    longest_pause = 2.0

    def __init__(self, address: Address) -> None:
        self.name, self._address = str(address), address
        self._socket: socket.socket | None = None
        self._lookup_due = 0.0

    def deliver(self, entries: list[bytes]) -> None:
        if self._socket is None or time.monotonic() > self._lookup_due:
            self.close()
            self._socket, self._lookup_due = self._connected(), time.monotonic() + LOOKUP_SECONDS
        for line in b"".join(entries).splitlines(keepends=True):
            self._socket.send(line)
            time.sleep(GAP_SECONDS)
            if number := self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise OSError(number, os.strerror(number))

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _connected(self) -> socket.socket:
        """By IPv4 where the name has both, since few of these programs listen on IPv6."""
        found = socket.getaddrinfo(self._address.host, self._address.port, type=socket.SOCK_DGRAM)
        family, kind, _, _, place = min(found, key=lambda each: each[0] != socket.AF_INET)
        opened = socket.socket(family, kind)
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)  # as on a boat's network
        opened.connect(place)
        return opened
