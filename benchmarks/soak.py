"""100 streams at full rate, with state being saved: does the daemon's memory stay flat?

python -m benchmarks.soak [SECONDS]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.daemon import running, tone
from benchmarks.timing import Row, show

STREAMS = [f"stream-{number}" for number in range(100)]
SIZE = 16_384


def rows(seconds: float = 600) -> Iterator[Row]:
    samples, labels = tone((4 + 301) * SIZE)  # 301, so that each stream meets every message in turn
    memory, messages = [], 0
    with tempfile.TemporaryDirectory() as state, running("--state", state) as bench:
        bench.train(STREAMS, samples, labels)
        start = time.monotonic()
        while time.monotonic() - start < seconds:
            turn = messages % len(STREAMS)
            parcels = bench.pack(
                STREAMS[turn:] + STREAMS[:turn], samples[4 * SIZE :], labels[4 * SIZE :], SIZE
            )
            bench.exchange(parcels)
            messages += len(parcels)
            memory.append(bench.memory_mb())
        rate = messages * SIZE / (time.monotonic() - start)
    tenth = max(1, len(memory) // 10)
    early, late = median(memory[tenth : 2 * tenth] or memory), median(memory[-tenth:])
    yield Row(f"Soak of {seconds:g} s, 100 streams", rate, "symbols/s")
    yield Row("Soak, most memory", max(memory), "MB")
    yield Row("Soak, memory in the last tenth", late, "MB", "the second tenth", early)


if __name__ == "__main__":
    show(rows(*map(float, sys.argv[1:])))
