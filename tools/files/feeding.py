"""`pfdemod feed`: a source's blocks, as samples messages."""

import logging
import time
from collections.abc import Callable, Iterator

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.client import Publisher
from pfdemod.daemon.sources.opening import is_radio, open_source
from pfdemod.protocols import messages
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording

log = logging.getLogger(__name__)

MESSAGE_SECONDS = 0.02  # of signal in each message, when paced


def feed(
    source: str,
    reading: ReadOptions,
    stream: str,
    make_publisher: Callable[..., Publisher],
    *,
    flat_out: bool,
    live: bool,
) -> None:
    try:
        messages.check_stream_name(stream)
    except DataError as error:
        raise SettingsError(error) from None
    live = live or is_radio(source)
    try:
        with open_source(source, reading) as recording, make_publisher(lossless=not live) as publisher:
            try:
                _publish(recording, publisher, stream, paced=not (flat_out or recording.live), live=live)
            except DataError:
                publisher.close()  # what came before the damage is still good, so it is delivered
                raise
    except DataError as error:
        raise DataError(f"{source}: {error}") from error


def _publish(recording: Recording, publisher: Publisher, stream: str, *, paced: bool, live: bool) -> None:
    """A live source starts at once and stamps its messages with the time. Any other waits for a daemon."""
    log.info("Publishing %r on %s", stream, publisher.endpoint)
    topic = messages.topic("samples", stream)
    if not publisher.wait_for_subscriber(1, topic) and not live:
        log.info("Waiting for a daemon to connect")
        publisher.wait_for_subscriber(topic=topic)
    rate = recording.sample_rate
    index = 0
    for block in _at_rate(recording.blocks, rate) if paced and rate else recording.blocks:
        index += block.lost
        began_ns = time.time_ns() - round(1e9 * len(block.samples) / rate) if live and rate else None
        publisher.send(stream, block.samples, block.labels, index=index, time_ns=began_ns, sample_rate=rate)
        index += len(block.samples)
    log.info("Reached the end, after %s samples", f"{index:,}")


def _at_rate(blocks: Iterator[Block], rate: float) -> Iterator[Block]:
    """Short pieces, each when a radio would have it. Counting from the start keeps delays from adding up."""
    size = max(1, round(rate * MESSAGE_SECONDS))
    due = time.monotonic()
    for block in blocks:
        for start in range(0, len(block.samples), size):
            samples = block.samples[start : start + size]
            labels = None if block.labels is None else block.labels[start : start + size]
            due += len(samples) / rate
            time.sleep(max(0, due - time.monotonic()))
            yield Block(samples, labels, 0 if start else block.lost)
