"""Sends signals to a daemon, at their own pace or as fast as it takes them."""

import heapq
import logging
import time
from collections.abc import Iterator, Mapping

from pfdemod.core.simulation.streams import Block
from pfdemod.daemon.client import Publisher
from pfdemod.tools.generator.signals import Signal

log = logging.getLogger(__name__)


def publish(publisher: Publisher, signals: Mapping[str, Signal], rate: float | None) -> None:
    """`rate` is each stream's samples a second; None is flat out."""
    # What is sent before anyone listens is lost, and the training symbols come first.
    log.info("waiting for a daemon to connect to %s", publisher.endpoint)
    publisher.wait_for_subscriber()
    log.info("sending %s", ", ".join(signals))
    began = time.monotonic()
    for end, stream, block in heapq.merge(*(_in_order(*named) for named in signals.items()), key=_end):
        if rate is not None:
            time.sleep(max(0.0, began + end / rate - time.monotonic()))
        sample_rate = signals[stream].sample_rate
        publisher.send(stream, block.samples, block.labels, time_ns=time.time_ns(), sample_rate=sample_rate)


def _in_order(stream: str, signal: Signal) -> Iterator[tuple[int, str, Block]]:
    end = 0
    for block in signal.blocks:
        end += len(block.samples)
        yield end, stream, block


def _end(item: tuple[int, str, Block]) -> int:
    return item[0]
