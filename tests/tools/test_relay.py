import signal
import time
from contextlib import suppress

import pytest

from pfdemod.tools.files.relay import relay


def test_a_failure_ends_a_reading_that_missed_the_first_signal():
    slept = []

    def blocks():
        with suppress(KeyboardInterrupt):
            yield None
            time.sleep(30)
        time.sleep(30)
        slept.append(True)

    def consume(arrivals):
        time.sleep(0.1)
        raise BrokenPipeError

    handler = signal.getsignal(signal.SIGUSR1)
    with pytest.raises(BrokenPipeError):
        relay(blocks(), consume)
    signal.signal(signal.SIGUSR1, handler)
    assert not slept
