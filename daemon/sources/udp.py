"""Bare samples in UDP datagrams, as Gqrx and SDR++ send their audio."""

import errno
import selectors
import socket
from contextlib import ExitStack, suppress

from pfdemod.core.errors import DataError
from pfdemod.daemon.sources.radio import Radio, Tap, host_and_port, is_stereo, layout
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES

DEFAULT_PORT, DEFAULT_RATE, DEFAULT_DTYPE = 7355, 48_000, "s16"
MAX_DATAGRAM_BYTES = 65_536
MAX_DATAGRAMS = 1024  # in one read, so that a flood cannot keep the reader
BUFFER_BYTES = 8 << 20  # asked for; the system may give less
# A sender cannot tell that nobody listens, so it never tries a name's other address. Gqrx's is `localhost`.
SAME_PLACE = {"127.0.0.1", "::1"}, {"0.0.0.0", "::"}


def describe(address: str, options: ReadOptions) -> Radio:
    host_and_port(address, DEFAULT_PORT)
    rate, dtype = options.sample_rate or DEFAULT_RATE, options.dtype or DEFAULT_DTYPE
    return Radio(
        address, *layout(dtype, options), rate, options.frequency, is_stereo=is_stereo(dtype, options)
    )


def open_tap(radio: Radio, closing: ExitStack) -> Tap:
    try:
        listeners = _listen(*host_and_port(radio.address, DEFAULT_PORT), closing)
    except OSError as error:
        raise DataError(f"cannot listen there: {error.strerror}") from error
    any_readable = closing.enter_context(selectors.DefaultSelector())
    for listener in listeners:
        any_readable.register(listener, selectors.EVENT_READ)

    def read() -> bytes:
        """Only whole samples, or one stray datagram would shift all that follows."""
        data = bytearray()
        for listener in listeners:
            with suppress(BlockingIOError):
                for _ in range(MAX_DATAGRAMS):
                    datagram = listener.recv(MAX_DATAGRAM_BYTES)
                    data += datagram[: len(datagram) - len(datagram) % radio.sample_bytes]
                    if len(data) >= BLOCK_BYTES:
                        break
        return bytes(data)

    return Tap(any_readable.fileno(), read, may_pause=True)


def _listen(host: str, port: int, closing: ExitStack) -> list[socket.socket]:
    """On each of the host's addresses that this machine has, in IPv4 and IPv6."""
    named = {str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)}
    listeners, absent = [], []
    for address in sorted(named.union(*(twins for twins in SAME_PLACE if twins & named))):
        try:
            listeners.append(_bound(address, port, closing))
        except OSError as error:
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise
            absent.append(error)
    if not listeners:
        raise absent[0]
    return listeners


def _bound(address: str, port: int, closing: ExitStack) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener = closing.enter_context(socket.socket(family, socket.SOCK_DGRAM))
    if family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
    listener.bind((address, port))
    with suppress(OSError):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    listener.setblocking(False)
    return listener
