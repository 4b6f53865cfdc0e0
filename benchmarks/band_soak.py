"""A live band of stations, ships, sensors and junk, through a daemon that is told nothing, to every kind of
destination. Beside it run a satellite's audio and a stream of symbols. It needs mosquitto and rtl_433.

python -m benchmarks.band_soak [SECONDS]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.daemon import Bench, running, tone
from benchmarks.soak_air import AUDIO_RATE, RATE, SATELLITE, SECONDS, Air, Content, air
from benchmarks.soak_destinations import FarEnds
from benchmarks.timing import Row, show
from pfdemod import Subscriber
from pfdemod.protocols.messages import Header, Message, encode_samples

MESSAGES, SYMBOLS = 20 * SECONDS, 1024  # of each stream in a scene, and in a message of symbols
RATES = {"band": RATE, "satellite": AUDIO_RATE}
SETTLING_SECONDS = 15  # after the last sample, for the frames that are under way
STATS_LAG_SECONDS = 2
CONFIG = '[streams.band]\nmodulation = "auto"\n[streams.satellite]\nsatellite = "bird.yml"\n'


class Soak:
    def __init__(self, bench: Bench, results: Subscriber) -> None:
        self._bench, self._results, self._symbols = bench, results, tone(1 << 20)
        self._places = cycle(range(1 << 16, 1 << 20, SYMBOLS))
        self.sent: dict[tuple[int, Content], str] = {}  # by their scenes
        self.packets: list[Message] = []
        self.stats: dict[str, Header] = {}
        self.overloaded: set[int] = set()  # the scenes of which the daemon owned to losing some
        self.memory, self.trips, self.waits = list[float](), list[float](), list[float]()
        bench.train(["symbols"], *self._symbols)

    def play(self, turn: int, scene: Air) -> None:
        if not turn:
            self._began, self._began_ns = time.monotonic(), time.time_ns()
        self.sent |= {(turn, content): kind for content, kind in scene.sent.items()}
        signals = scene.band.view(np.float32).reshape(MESSAGES, -1, 2), scene.audio.reshape(MESSAGES, -1, 1)
        for number, blocks in enumerate(zip(*signals, strict=True), turn * MESSAGES):
            self.listen(self._began + (number + 1) * SECONDS / MESSAGES)
            taken_ns = self._began_ns + number * SECONDS * 10**9 // MESSAGES
            for (stream, rate), block in zip(RATES.items(), blocks, strict=True):
                self._bench.publisher.send_frames(
                    encode_samples(stream, number * len(block), block, sample_rate=rate, time_ns=taken_ns)
                )
            place = next(self._places)
            samples, labels = (each[place : place + SYMBOLS] for each in self._symbols)
            self.trips.append(self._bench.exchange(self._bench.pack(["symbols"], samples, labels, SYMBOLS)))
        self.memory.append(self._bench.memory_mb())

    def listen(self, until: float) -> None:
        while message := self._results.receive(max(until - time.monotonic(), 0)):
            if message.kind == "stats":
                self._note(message.stream, message.header)
            else:
                self.packets.append(message)
                self.waits.append(time.monotonic() - self._began - _seconds_of(message))

    def _note(self, stream: str, stats: Header) -> None:
        if stats["lost"] > self.stats.get(stream, {"lost": 0})["lost"]:
            now = time.monotonic() - self._began
            self.overloaded |= {int(now // SECONDS), int((now - STATS_LAG_SECONDS) // SECONDS)}
        self.stats[stream] = stats

    def received(self) -> Counter[tuple[int, Content]]:
        """A frame may be placed a moment before its scene begins."""
        return Counter((int((_seconds_of(each) + 0.05) // SECONDS), _content(each)) for each in self.packets)


def _seconds_of(packet: Message) -> float:
    return packet.header["input_index"] / RATES[packet.stream]


def _content(packet: Message) -> Content:
    fields = packet.header.get("fields", {})
    return (fields["id"], fields["temperature_C"]) if "temperature_C" in fields else bytes(packet.payload[0])


def rows(seconds: float = 1800) -> Iterator[Row]:
    with ExitStack() as closing:
        folder = Path(closing.enter_context(tempfile.TemporaryDirectory()))
        (folder / "bird.yml").write_text(SATELLITE)
        (folder / "daemon.toml").write_text(CONFIG)
        maker = closing.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        coming, ends = maker.submit(air, 0), FarEnds(folder, closing)
        bench = closing.enter_context(running("--config", folder / "daemon.toml", *ends.flags))
        soak = Soak(bench, closing.enter_context(Subscriber(bench.results, ("packets/", "stats/"))))
        ends.connect(bench.results)
        busy = bench.cpu_seconds()
        for turn in range(round(seconds / SECONDS)):
            scene, coming = coming.result(), maker.submit(air, turn + 1)
            soak.play(turn, scene)
        yield Row(f"Live band for {seconds:g} s", 100 * (bench.cpu_seconds() - busy) / seconds, "% of a core")
        bench.publisher.close()  # or the daemon holds the last samples, for what may follow on
        soak.listen(time.monotonic() + SETTLING_SECONDS)
        yield from _losses(soak)
        for name, wanted, got in ends.deliveries(soak.packets):
            missing, extra = Counter(wanted) - Counter(got), Counter(got) - Counter(wanted)
            yield Row(f"... {name}, of {len(wanted):,}", missing.total() + extra.total(), "lost or doubled")
    yield from _costs(soak)


def _losses(soak: Soak) -> Iterator[Row]:
    """What the daemon owns up to, and then what it did not decode."""
    for stream, rate in RATES.items():
        yield Row(f"... {stream}: samples counted as lost", soak.stats[stream]["lost"] / rate, "s")
    band = soak.stats["band"]
    yield Row("... band: work counted as undone", band["undone_seconds"] + band["ignored_seconds"], "s")
    received = soak.received()
    missed = {key: kind for key, kind in soak.sent.items() if key not in received}
    for kind, count in Counter(soak.sent.values()).items():
        scenes = [turn for (turn, _), each in missed.items() if each == kind]
        silent = [turn for turn in scenes if turn not in soak.overloaded]
        what = f"... of {count:,} frames from a {kind}"
        yield Row(what, len(scenes) - len(silent), "lost under overload")
        yield Row(what + (f", in scenes {silent[:20]}" if silent else ""), len(silent), "missed otherwise")
    yield Row("... false or doubled", (received - Counter(soak.sent.keys())).total(), "frames")


def _costs(soak: Soak) -> Iterator[Row]:
    for number, sixth in enumerate(filter(len, np.array_split(soak.memory, 6)), 1):
        yield Row(f"... most memory in sixth {number}", max(sixth), "MB")
    for what, times, unit in (
        ("from a frame's start to its message", soak.waits, "s"),
        ("round trip of the symbols", 1000 * np.array(soak.trips), "ms"),
    ):
        for name, part in ("median", 50), ("p99", 99), ("worst", 100):
            yield Row(f"... {what}, {name}", np.percentile(times, part), unit)


if __name__ == "__main__":
    show(rows(*map(float, sys.argv[1:])))
