"""`pfdemod feed`: a source's blocks, as samples messages."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator

from pfdemod.core.errors import DataError
from pfdemod.daemon.client import Publisher
from pfdemod.daemon.delivery import UnansweredError
from pfdemod.daemon.endpoints import is_radio
from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols import messages
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.timeline import Mark, Timeline
from pfdemod.tools.files.relay import relay
from pfdemod.tools.files.stamping import stamped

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
    live = live or is_radio(source)
    try:
        with open_source(source, reading) as recording, make_publisher(lossless=not live) as publisher:
            try:
                _publish(recording, publisher, stream, paced=not (flat_out or recording.live), live=live)
            except UnansweredError as error:
                raise UnansweredError(f"{error}. The rest{_of_length(recording)} was not sent.") from None
            except DataError:
                publisher.close()  # what came before the damage is still good, so it is delivered
                raise
    except DataError as error:
        raise DataError(f"{source}: {error}") from error


def _publish(recording: Recording, publisher: Publisher, stream: str, *, paced: bool, live: bool) -> None:
    """A live source starts at once and stamps its messages with the time. Any other waits for a daemon."""
    log.info("Publishing %r on %s", stream, publisher.endpoint)
    topic, rate = messages.topic("samples", stream), recording.sample_rate
    if not publisher.wait_for_subscriber(1, topic) and not live:
        log.info("Waiting for a daemon to connect")
        publisher.wait_for_subscriber(topic=topic)

    def send(blocks: Iterable[tuple[Block, int | None]]) -> None:
        index, timeline = 0, Timeline(rate, recording.marks)
        for block, time_ns in blocks:
            index += block.lost
            by_the_clock = Timeline(rate, [Mark(index, time_ns)])
            for part in recording.split(index, block.samples):
                _, recorded_ns, frequency = timeline.at(part.start)
                publisher.send(
                    part.stream(stream),
                    part.samples,
                    block.labels,
                    index=part.start,
                    time_ns=recorded_ns or by_the_clock.at(part.start).time_ns,
                    sample_rate=rate,
                    frequency=frequency,
                )
            index += len(block.samples)
        log.info("Sent %s samples", f"{index:,}")

    blocks = _at_rate(recording.blocks, rate) if paced and rate else recording.blocks
    if live and rate:
        relay(blocks, lambda arrivals: send(stamped(arrivals, rate)))
    else:
        send((block, None) for block in blocks)


def _of_length(recording: Recording) -> str:
    return f" of its {recording.length:,} samples" if recording.length else ""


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
