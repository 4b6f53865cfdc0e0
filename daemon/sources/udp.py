"""Bare samples in UDP datagrams, as Gqrx and SDR++ send their audio."""

import socket
from contextlib import ExitStack, suppress

from pfdemod.core.errors import DataError
from pfdemod.daemon.sources.radio import Radio, Tap, host_and_port, layout
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES

DEFAULT_PORT, DEFAULT_RATE, DEFAULT_DTYPE = 7355, 48_000, "s16"
MAX_DATAGRAM_BYTES = 65_536
MAX_DATAGRAMS = 1024  # in one read, so that a flood cannot keep the reader
BUFFER_BYTES = 8 << 20  # asked for; the system may give less


def describe(address: str, options: ReadOptions) -> Radio:
    host_and_port(address, DEFAULT_PORT)
    rate = options.sample_rate or DEFAULT_RATE
    return Radio(address, *layout(options.dtype or DEFAULT_DTYPE, options), rate, options.frequency)


def open_tap(radio: Radio, closing: ExitStack) -> Tap:
    host, port = host_and_port(radio.address, DEFAULT_PORT)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = closing.enter_context(socket.socket(family, socket.SOCK_DGRAM))
        listener.bind((host, port))
    except OSError as error:
        raise DataError(f"cannot listen there: {error.strerror}") from error
    with suppress(OSError):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    listener.setblocking(False)

    def read() -> bytes:
        """Only whole samples, or one stray datagram would shift all that follows."""
        data = bytearray()
        with suppress(BlockingIOError):
            for _ in range(MAX_DATAGRAMS):
                datagram = listener.recv(MAX_DATAGRAM_BYTES)
                data += datagram[: len(datagram) - len(datagram) % radio.sample_bytes]
                if len(data) >= BLOCK_BYTES:
                    break
        return bytes(data)

    return Tap(listener.fileno(), read, may_pause=True)
