"""A live band whose signals come and go, through a daemon that is told nothing, beside a stream of symbols.

python -m benchmarks.band_soak [SECONDS]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.band import STATIONS, add_station
from benchmarks.daemon import running, tone
from benchmarks.timing import Row, show
from pfdemod import Subscriber
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.simulation.scene import Scene
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.messages import Message, encode_samples

RATE, BLOCK, SYMBOLS = 1_024_000, 20_480, 1024  # a message of each stream every 20 ms
SCENE_SECONDS, ON_AIR = 4, 2
CONFIG = f'[streams.band]\nmodulation = "auto"\nsample-rate = {RATE}\n'


def scenes() -> list[tuple[np.ndarray, int]]:
    """Each has two stations, and comes with the number of their frames."""
    made = []
    for seed in range(len(STATIONS)):
        scene, pair = Scene(RATE, SCENE_SECONDS, seed), (STATIONS[seed], STATIONS[seed - 3])
        sent = sum(add_station(scene, share * RATE / 2, wave, ON_AIR) for share, wave in pair)
        made.append((scene.samples, sent))
    return made


def end_of(packet: Message) -> float:
    """In seconds from the first sample."""
    return (
        packet.header["input_index"] / RATE
        + len(hdlc.stuff(bytes(packet.payload[0]))) / packet.header["baud"]
    )


def rows(seconds: float = 600) -> Iterator[Row]:
    band, rng = scenes(), np.random.default_rng(0)
    samples, labels = tone(1 << 20)
    memory, trips, waits, sent, index = [], [], [], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "daemon.toml")).write_text(CONFIG)
        with running("--config", config) as bench, Subscriber(bench.results, "packets/") as packets:
            bench.train(["symbols"], samples, labels)
            places = cycle(range(1 << 16, len(samples), SYMBOLS))
            start, busy = time.monotonic(), bench.cpu_seconds()
            for turn in range(round(seconds / SCENE_SECONDS)):
                scene, count = band[turn % len(band)]
                shift, sent = rng.uniform(-0.2, 0.2), sent + count  # so that no frequency comes twice
                for block in scene.reshape(-1, BLOCK):
                    block = turn_back(block, shift * np.arange(index, index + BLOCK))
                    time.sleep(max(start + (index + BLOCK) / RATE - time.monotonic(), 0))
                    bench.publisher.send_frames(
                        encode_samples("band", index, block.view(np.float32).reshape(-1, 2))
                    )
                    index, place = index + BLOCK, next(places)
                    some = slice(place, place + SYMBOLS)
                    trips.append(
                        bench.exchange(bench.pack(["symbols"], samples[some], labels[some], SYMBOLS))
                    )
                    while packet := packets.receive(0):
                        waits.append(time.monotonic() - start - end_of(packet))
                memory.append(bench.memory_mb())
            share = (bench.cpu_seconds() - busy) / (time.monotonic() - start)
    tenth = max(1, len(memory) // 10)
    yield Row(f"Live band for {seconds:g} s: {len(waits):,} of {sent:,} frames", 100 * share, "% of a core")
    yield Row(
        "... most memory in the last tenth",
        max(memory[-tenth:]),
        "MB",
        "the third tenth",
        max(memory[2 * tenth : 3 * tenth]),
    )
    for what, times, unit in (
        ("from a frame's end to its message", waits, "s"),
        ("round trip of the symbols", 1000 * np.array(trips), "ms"),
    ):
        for name, part in ("median", 50), ("p99", 99), ("worst", 100):
            yield Row(f"... {what}, {name}", np.percentile(times, part), unit)


if __name__ == "__main__":
    show(rows(*map(float, sys.argv[1:])))
