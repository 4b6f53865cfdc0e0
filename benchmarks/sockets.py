"""The daemon through loopback TCP, beside the library: rates, round trips, idling and starting."""

import tempfile
import time
from collections.abc import Iterator, Sequence

import numpy as np
import processes

from benchmarks.daemon import Bench, running, tone
from benchmarks.timing import Row, best_rate, show
from pfdemod import Demodulator
from pfdemod.core.arrays import Floats, Labels

LARGE, MEDIUM, SMALL = 16_384, 1024, 64
SYMBOLS = 1 << 24


def rows() -> Iterator[Row]:
    samples, labels = tone(SYMBOLS)
    steady = samples[4 * LARGE :], labels[4 * LARGE :]
    library = _library_rate(samples, labels)
    with tempfile.TemporaryDirectory() as state, running("--state", state, "--save-seconds", 1) as bench:
        bench.train(["one"], samples, labels)
        one = LARGE * _message_rate(bench, ["one"], *steady, LARGE)
        yield Row("Daemon, 16,384 symbols a message", one, "symbols/s", "the library", library)

        few = steady[0][: 50_000 * SMALL], steady[1][: 50_000 * SMALL]
        yield Row("Daemon, 64 symbols a message", _message_rate(bench, ["one"], *few, SMALL), "messages/s")

        median, tail = np.percentile(_round_trips(bench, *steady), [50, 99])
        yield Row("Round trip of 1,024 symbols at half load, median", median, "ms")
        yield Row("Round trip of 1,024 symbols at half load, p99", tail, "ms")

        streams = [f"stream-{number}" for number in range(100)]
        bench.train(streams, samples, labels)
        many = LARGE * _message_rate(bench, streams, *steady, LARGE)
        yield Row("Daemon, 100 streams", many, "symbols/s", "one stream", one)
        yield Row("Daemon, idle with 100 streams", _idle_percent(bench), "% of a core")

    yield Row("Daemon ready, warm cache", min(_seconds_to_start({}) for _ in range(3)), "s")
    with tempfile.TemporaryDirectory() as cache:
        yield Row("Daemon ready, cold cache", _seconds_to_start({"NUMBA_CACHE_DIR": cache}), "s")


def _library_rate(samples: Floats, labels: Labels) -> float:
    demodulator = Demodulator()
    demodulator.process(samples[: 4 * LARGE], labels[: 4 * LARGE])

    def decide() -> None:
        for start in range(4 * LARGE, len(samples), LARGE):
            demodulator.process(samples[start : start + LARGE], labels[start : start + LARGE])

    return best_rate(decide, len(samples) - 4 * LARGE)


def _message_rate(bench: Bench, streams: Sequence[str], samples: Floats, labels: Labels, size: int) -> float:
    rounds = [bench.pack(streams, samples, labels, size) for _ in range(3)]
    return max(len(parcels) / bench.exchange(parcels) for parcels in rounds)


def _round_trips(bench: Bench, samples: Floats, labels: Labels) -> list[float]:
    """In milliseconds, over several saves of the state. After each, the sender rests for as long."""
    trips = []
    for parcel in bench.pack(["one"], samples, labels, MEDIUM):
        seconds = bench.exchange([parcel])
        trips.append(1000 * seconds)
        time.sleep(seconds)
    return trips


def _idle_percent(bench: Bench, seconds: float = 10) -> float:
    time.sleep(3)
    before = bench.cpu_seconds()
    time.sleep(seconds)
    return 100 * (bench.cpu_seconds() - before) / seconds


def _seconds_to_start(env: dict[str, str]) -> float:
    start = time.perf_counter()
    endpoints = "--input", processes.free_endpoint(), "--output", processes.free_endpoint()
    with processes.start("run", *endpoints, env=env) as process:
        process.wait_for_log("ready")
        return time.perf_counter() - start


if __name__ == "__main__":
    show(rows())
