"""Sends files' frames to a daemon, at a set pace or as fast as it takes them."""

import logging
import time
from collections.abc import Sequence

from pfdemod.core.errors import DataError
from pfdemod.daemon.client import Publisher
from pfdemod.protocols import messages
from pfdemod.protocols.gdv.messages import encode_frame
from pfdemod.tools.gdv.batch import frames_of

log = logging.getLogger(__name__)


def feed(publisher: Publisher, stream: str, files: Sequence[str], rate: float | None, loop: bool) -> int:
    """Returns how many files could not be read. A loop tries those only once."""
    log.info("waiting for a daemon to connect to %s", publisher.endpoint)
    publisher.wait_for_subscriber(topic=messages.topic("frames", stream))
    index, due = 0, time.monotonic()
    readable = dict.fromkeys(range(len(files)))
    while readable:
        for number in list(readable):
            for _, pixels in frames_of(files[number]):
                if isinstance(pixels, DataError):
                    del readable[number]
                    continue
                if rate is not None:
                    time.sleep(max(0.0, due - time.monotonic()))
                    due = max(due + 1 / rate, time.monotonic())  # no burst after a wait for the daemon
                fields = {"session": publisher.session, "time_ns": time.time_ns()}
                publisher.send_frames(encode_frame(stream, index, pixels, **fields))
                index += 1
        if not loop:
            break
    log.info("sent %d frames", index)
    return len(files) - len(readable)
