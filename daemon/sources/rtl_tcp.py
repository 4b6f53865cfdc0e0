"""A live RTL-SDR behind `rtl_tcp`: a 12-byte greeting, then unsigned I/Q bytes for ever."""

import logging
import socket
from contextlib import ExitStack, suppress

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.sources.radio import SILENCE_SECONDS, Radio, Tap, host_and_port, layout
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES

log = logging.getLogger(__name__)

DEFAULT_PORT = 1234
DEFAULT_RATE = 1_024_000
GREETING_BYTES, MAGIC = 12, b"RTL0"
SET_FREQUENCY, SET_SAMPLE_RATE, SET_MANUAL_GAIN, SET_GAIN = 1, 2, 3, 4


def describe(address: str, options: ReadOptions) -> Radio:
    rate = options.sample_rate or DEFAULT_RATE
    radio = Radio(address, *layout("cu8", ReadOptions()), rate, options.frequency, options.gain)
    host_and_port(address, DEFAULT_PORT)
    _commands(radio)
    if not (225_000 < rate <= 300_000 or 900_000 < rate <= 3_200_000):
        log.warning(
            "Hint: an RTL-SDR ignores a rate of %g. It takes 225,001 to 300,000 and 900,001 to 3,200,000.",
            rate,
        )
    return radio


def open_tap(radio: Radio, closing: ExitStack) -> Tap:
    address, greeting = host_and_port(radio.address, DEFAULT_PORT), b""
    try:
        server = closing.enter_context(socket.create_connection(address, SILENCE_SECONDS))
        while len(greeting) < GREETING_BYTES and (part := server.recv(GREETING_BYTES - len(greeting))):
            greeting += part
        if not greeting.startswith(MAGIC):
            raise DataError("what answers there is not rtl_tcp")
        server.sendall(_commands(radio))
    except TimeoutError as error:
        raise DataError("rtl_tcp does not answer. It serves one program at a time.") from error
    except OSError as error:
        raise DataError(f"cannot reach rtl_tcp: {error.strerror}") from error

    def read() -> bytes:
        with suppress(OSError):
            if data := server.recv(BLOCK_BYTES):
                return data
        raise DataError("rtl_tcp closed the connection")

    return Tap(server.fileno(), read)


def _commands(radio: Radio) -> bytes:
    """The server cannot be asked for its rate, so that is always set. The rest is set only if given."""
    commands = _command(SET_SAMPLE_RATE, "sample_rate", radio.sample_rate)
    if radio.frequency is not None:
        commands += _command(SET_FREQUENCY, "frequency", radio.frequency)
    if radio.gain is not None:  # 0 is automatic in all the rtl_ programs
        commands += _command(SET_MANUAL_GAIN, "gain", radio.gain != 0)
    if radio.gain:
        commands += _command(SET_GAIN, "gain", radio.gain, scale=10, signed=True)
    return commands


def _command(code: int, name: str, value: float, scale: int = 1, signed: bool = False) -> bytes:
    try:
        return bytes([code]) + round(value * scale).to_bytes(4, "big", signed=signed)
    except (OverflowError, ValueError):
        raise SettingsError(f"{name} = {value:g} is outside what rtl_tcp can be told") from None
