"""From what the user named to its samples, whether that is a radio or a recording."""

import logging
import select
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack

from pfdemod.core.errors import DataError
from pfdemod.daemon.endpoints import is_radio
from pfdemod.daemon.sources import command, rtl_tcp, udp
from pfdemod.daemon.sources.radio import SILENCE_SECONDS, Radio, Tap
from pfdemod.daemon.sources.shortfall import Shortfall
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sources import open_recording
from pfdemod.protocols.recordings.stereo import settle_raw_stereo

log = logging.getLogger(__name__)


def open_source(source: str, options: ReadOptions) -> AbstractContextManager[Recording]:
    """`source` is a path, `-` for standard input, `rtl_tcp://HOST:PORT` or `udp://HOST:PORT`."""
    return open_recording(source, options, _read_radio if is_radio(source) else None)


def radio_at(address: str, options: ReadOptions) -> Radio:
    return (udp.describe if is_udp(address) else rtl_tcp.describe)(address, options)


def open_tap(radio: Radio, closing: ExitStack) -> Tap:
    if radio.command:
        return command.open_tap(radio, closing)
    return (udp.open_tap if is_udp(radio.address) else rtl_tcp.open_tap)(radio, closing)


def is_udp(address: str) -> bool:
    return address.startswith("udp://")


def _read_radio(address: str, options: ReadOptions, closing: ExitStack) -> Recording:
    radio = radio_at(address, options)
    blocks = raw.to_blocks(_chunks(open_tap(radio, closing), address), radio.dtype, radio.channels)
    recording = Recording(_watched(blocks, radio), radio.channels, radio.sample_rate, live=True)
    return settle_raw_stereo(recording, options) if radio.is_stereo else recording


def _watched(blocks: Iterator[Block], radio: Radio) -> Iterator[Block]:
    shortfall, missing, told = Shortfall(radio.sample_rate), 0.0, 0.0
    for block in blocks:
        missing += shortfall.see(len(block.samples), time.monotonic()) / radio.sample_rate
        if missing > 2 * told:
            told = missing
            log.warning(
                "%s: %.1f s of samples are lost or late, going by its sample rate", radio.address, told
            )
        yield block


def _chunks(tap: Tap, address: str) -> Iterator[bytes]:
    if tap.may_pause and not _is_readable(tap, SILENCE_SECONDS):
        log.warning("%s: nothing has come yet. Check that the sender uses this address and port.", address)
    while _is_readable(tap, None if tap.may_pause else SILENCE_SECONDS):
        yield tap.read()
    raise DataError(f"it has sent nothing for {SILENCE_SECONDS} s")


def _is_readable(tap: Tap, within_seconds: float | None) -> bool:
    return bool(select.select([tap.descriptor], [], [], within_seconds)[0])
