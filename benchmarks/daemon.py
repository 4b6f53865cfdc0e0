"""A real daemon to time, and a sender that costs as little as Python allows."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import processes

from pfdemod import Publisher, Subscriber
from pfdemod.core.arrays import Floats, Labels
from pfdemod.core.simulation.channels import Tone
from pfdemod.core.simulation.pilots import pilot_labels
from pfdemod.protocols.messages import Buffer, encode_samples

TRAINING = 16_384
IN_FLIGHT_BYTES = 4 << 20
IN_FLIGHT_MESSAGES = 480  # under half a publisher's queue, so that nothing is dropped

# A message, with its stream and the index after its last symbol.
Parcel = tuple[Sequence[Buffer], str, int]


def tone(symbols: int) -> tuple[Floats, Labels]:
    """All known at first, then 64 pilots in every 1,024."""
    samples, bits = Tone().draw(symbols, np.random.default_rng(1))
    return samples, pilot_labels(bits, train=TRAINING, pilots=64, frame=1024)


class Bench:
    def __init__(
        self, process: processes.Process, publisher: Publisher, subscriber: Subscriber, results: str
    ) -> None:
        self.process, self.publisher, self._subscriber, self.results = process, publisher, subscriber, results
        self._packed: dict[str, int] = {}
        self._answered: dict[str, int] = {}

    def pack(self, streams: Sequence[str], samples: Floats, labels: Labels, size: int) -> list[Parcel]:
        """Deal the symbols out to the streams, `size` at a time, following on from the last deal."""
        parcels = []
        for number, start in enumerate(range(0, len(samples) - size + 1, size)):
            stream, part = streams[number % len(streams)], slice(start, start + size)
            index = self._packed.get(stream, 0)
            self._packed[stream] = index + size
            parcels.append((encode_samples(stream, index, samples[part], labels[part]), stream, index + size))
        return parcels

    def train(self, streams: Iterable[str], samples: Floats, labels: Labels) -> None:
        for stream in streams:
            self.exchange(self.pack([stream], samples[: 4 * TRAINING], labels[: 4 * TRAINING], TRAINING))

    def exchange(self, parcels: Sequence[Parcel]) -> float:
        """Send all, a bounded number unanswered. Returns the seconds until the last answer."""
        ahead = min(IN_FLIGHT_MESSAGES, IN_FLIGHT_BYTES // len(parcels[0][0][2]))
        waiting: deque[Parcel] = deque()
        start = time.perf_counter()
        for parcel in parcels:
            self.publisher.send_frames(parcel[0])
            waiting.append(parcel)
            if len(waiting) >= ahead:
                self._await(waiting.popleft())
        while waiting:
            self._await(waiting.popleft())
        return time.perf_counter() - start

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def memory_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 1e6

    def _await(self, parcel: Parcel) -> None:
        _, stream, end = parcel
        while self._answered.get(stream, 0) < end:
            answer = self._subscriber.receive(processes.PATIENCE)
            if answer is None or answer.header["index"] != self._answered.get(answer.stream, 0):
                raise RuntimeError(f"the daemon lost symbols:\n{self.process.log}")
            self._answered[answer.stream] = answer.header["index"] + answer.header["count"]


@contextmanager
def running(*flags: object) -> Iterator[Bench]:
    results = processes.free_endpoint()
    with (
        Publisher(processes.free_endpoint()) as publisher,
        Subscriber(results, "decisions/") as subscriber,
        processes.start("run", "--input", publisher.endpoint, "--output", results, *flags) as process,
    ):
        process.wait_for_log("ready")
        publisher.wait_for_subscriber()
        subscriber.receive(0.5)  # time to connect
        yield Bench(process, publisher, subscriber, results)
