"""A live RTL-SDR behind `rtl_tcp`: a 12-byte greeting, then unsigned I/Q bytes for ever."""

import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from urllib.parse import urlsplit

import numpy as np

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES, Recording

log = logging.getLogger(__name__)

DEFAULT_PORT = 1234
DEFAULT_RATE = 1_024_000
SILENCE_SECONDS = 10
GREETING_BYTES, MAGIC = 12, b"RTL0"
SET_FREQUENCY, SET_SAMPLE_RATE, SET_MANUAL_GAIN, SET_GAIN = 1, 2, 3, 4


def read_rtl_tcp(address: str, options: ReadOptions, files: ExitStack) -> Recording:
    """The server cannot be asked for its rate, so that is always set. The rest is set only if given."""
    sample_rate, frequency, gain = options.sample_rate or DEFAULT_RATE, options.frequency, options.gain
    commands = _command(SET_SAMPLE_RATE, "sample_rate", sample_rate)
    if frequency is not None:
        commands += _command(SET_FREQUENCY, "frequency", frequency)
    if gain is not None:
        commands += _command(SET_MANUAL_GAIN, "gain", gain != 0)  # 0 is automatic in all the rtl_ programs
    if gain:
        commands += _command(SET_GAIN, "gain", gain, scale=10, signed=True)
    if not (225_000 < sample_rate <= 300_000 or 900_000 < sample_rate <= 3_200_000):
        log.warning(
            "Hint: an RTL-SDR ignores a rate of %g. It takes 225,001 to 300,000 and 900,001 to 3,200,000.",
            sample_rate,
        )
    try:
        server = files.enter_context(socket.create_connection(_host_and_port(address), SILENCE_SECONDS))
        stream = raw.as_stream(iter(lambda: server.recv(BLOCK_BYTES), b""))
        if not stream.read(GREETING_BYTES).startswith(MAGIC):
            raise DataError("what answers there is not rtl_tcp")
        server.sendall(commands)
    except TimeoutError as error:
        raise DataError("rtl_tcp does not answer. It serves one program at a time.") from error
    except OSError as error:
        raise DataError(f"cannot reach rtl_tcp: {error.strerror}") from error
    return Recording(raw.to_blocks(_chunks(stream), np.dtype("u1"), 2), 2, sample_rate, live=True)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit("//" + address.partition("://")[2])
        return (parts.hostname or "127.0.0.1").encode("idna").decode(), parts.port or DEFAULT_PORT
    except ValueError as error:
        raise SettingsError(f"the address must be rtl_tcp://HOST:PORT: {error}") from error


def _command(code: int, name: str, value: float, scale: int = 1, signed: bool = False) -> bytes:
    try:
        return bytes([code]) + round(value * scale).to_bytes(4, "big", signed=signed)
    except (OverflowError, ValueError):
        raise SettingsError(f"{name} = {value:g} is outside what rtl_tcp can be told") from None


def _chunks(stream: BufferedReader) -> Iterator[bytes]:
    """A radio never ends, so any end is a failure, and a supervisor can start the program again."""
    try:
        yield from raw.read_chunks(stream)
    except TimeoutError as error:
        raise DataError(f"rtl_tcp has sent nothing for {SILENCE_SECONDS} s") from error
    except ConnectionError:
        pass
    raise DataError("rtl_tcp closed the connection")
