"""A running daemon with a publisher before it and a subscriber behind it."""

import signal
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import processes

from pfdemod import Publisher, Subscriber
from pfdemod.core.simulation.channels import Gaussian
from pfdemod.core.simulation.pilots import pilot_labels

TOPICS = ("decisions/", "packets/", "stats/", "health/")


def symbols(n, seed=0):
    """Samples of an easy channel, their bits, and labels for the first 2,000 and some pilots."""
    samples, bits = Gaussian().draw(n, np.random.default_rng(seed))
    return samples, bits, pilot_labels(bits, train=2000)


def first(subscriber, wanted, seconds=processes.PATIENCE):
    """The first message that is wanted."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if (message := subscriber.receive(0.2)) and wanted(message):
            return message
    raise AssertionError(f"no such message came in {seconds} s")


class Rig:
    def __init__(self, process, publisher, subscriber, output):
        self.process, self.publisher, self.subscriber, self.output = process, publisher, subscriber, output

    def next(self, kind, stream, wanted=lambda header: True):
        return first(self.subscriber, lambda m: (m.kind, m.stream) == (kind, stream) and wanted(m.header))

    def stats(self, stream, **wanted):
        """The next stats that hold these values."""
        return self.next("stats", stream, lambda header: wanted.items() <= header.items()).header

    def health(self, wanted):
        return self.next("health", "demodulator", wanted).header

    def bits(self, stream, index, count):
        """The answers from `index` on, which must come in order and without a hole."""
        parts = []
        while (done := sum(map(len, parts))) < count:
            message = self.next("decisions", stream)
            assert message.header["index"] == index + done
            parts.append(message.bits)
        return np.concatenate(parts)

    def decide(self, stream, samples, labels=None, index=0, size=1000, publisher=None):
        for start in range(0, len(samples), size):
            part = slice(start, start + size)
            known = None if labels is None else labels[part]
            (publisher or self.publisher).send(stream, samples[part], known, index=index + start)
        return self.bits(stream, index, len(samples))

    def reload(self, outcome="reloaded the settings"):
        before = self.process.log.count(outcome)
        self.process.send_signal(signal.SIGHUP)
        self.process.wait_for_log(outcome, before + 1)


@contextmanager
def running(*flags, input=None, keys=None, **options):
    """With `input`, an endpoint or "" for none, the test brings its own publisher."""
    output = processes.free_endpoint()
    with ExitStack() as stack:
        publisher = None
        if input is None:
            publisher = stack.enter_context(Publisher(processes.free_endpoint(), keys=keys))
            input = publisher.endpoint
        inputs = ["--input", input] if input else []
        process = stack.enter_context(processes.start("run", *inputs, "--output", output, *flags, **options))
        subscriber = stack.enter_context(Subscriber(output, TOPICS, keys=keys))  # in time for the first tick
        process.wait_for_log("ready")
        rig = Rig(process, publisher, subscriber, output)
        rig.health(lambda header: True)
        assert publisher is None or publisher.wait_for_subscriber(processes.PATIENCE)
        yield rig
        assert "Traceback" not in process.log, process.log
