"""GDV frames through the library, the commands and the daemon.

The peer is the tests' plain numpy and scipy version. It only measures features, from pixels in memory.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import gdv_reference
import numpy as np
import processes
from PIL import Image

from benchmarks.timing import Row, best_rate, show
from pfdemod import Publisher, Subscriber
from pfdemod.core.gdv.features import measure
from pfdemod.core.gdv.frames import Pixels
from pfdemod.core.gdv.synthetic import CLASSES, random_scene, render
from pfdemod.protocols.gdv.messages import encode_frame

PEER = "plain numpy and scipy"
# For each size: how many different frames, and how many times each is used in a run.
SIZES = {(320, 240): (40, 50), (640, 480): (40, 50), (4000, 3000): (4, 25)}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model.json")
        _seconds("gen", "--out", folder / "train", "--count", 50)
        yield Row(
            "`gdv train`, 4 classes of 50 frames", _seconds("train", folder / "train", "--out", model), "s"
        )
        one = next((folder / "train").rglob("*.bmp"))
        yield Row("`gdv features`, one frame", min(_seconds("features", one) for _ in range(3)), "s")
        yield Row("`gdv classify`, one frame", min(_seconds("classify", model, one) for _ in range(3)), "s")
        for size, (count, uses) in SIZES.items():
            yield from _size_rows(size, count, uses, folder, model)


def _size_rows(size: tuple[int, int], count: int, uses: int, folder: Path, model: Path) -> Iterator[Row]:
    rng, shapes = np.random.default_rng(7), list(CLASSES.values())
    frames = [render(shapes[i % len(shapes)], random_scene(rng), rng, size) for i in range(count)]
    paths = [folder / f"{i}.bmp" for i in range(count)]
    for frame, path in zip(frames, paths, strict=True):
        Image.fromarray(frame).save(path)
    plain = best_rate(lambda: [gdv_reference.features(frame) for frame in frames], count)

    def row(what: str, run: Callable[[], object]) -> Row:
        return Row(f"{what}, {size[0]}×{size[1]}", best_rate(run, count * uses), "frames/s", PEER, plain)

    yield row("GDV features in the library", lambda: [measure(frame).values for frame in frames * uses])
    yield row("`gdv classify` on BMP files", lambda: _seconds("classify", model, *paths * uses, "--json"))
    with _daemon(model) as exchange:
        yield row("GDV daemon on one core, gray8", lambda: exchange(frames * uses))


def _seconds(*arguments: object) -> float:
    start = time.perf_counter()
    processes.run("gdv", *arguments, check=True)
    return time.perf_counter() - start


@contextmanager
def _daemon(model: Path) -> Iterator[Callable[[Sequence[Pixels]], None]]:
    """Gives a function that sends frames and waits for all their labels. All its threads share one core."""
    source, results = processes.free_endpoint(), processes.free_endpoint()
    core = {max(os.sched_getaffinity(0))}
    arguments = "gdv", "run", "--model", model, "--input", source, "--output", results
    with (
        processes.start(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, core)) as process,
        Publisher(source, lossless=True) as publisher,
        Subscriber(results, "gdv/") as subscriber,
    ):
        process.wait_for_log("ready")
        time.sleep(0.5)  # for the subscriber to connect

        def take_answer() -> None:
            answer = subscriber.receive(processes.PATIENCE)
            assert answer is not None, process.log
            assert "label" in answer.header, answer.header

        def exchange(frames: Sequence[Pixels], ahead: int = 8) -> None:
            for index, frame in enumerate(frames):
                publisher.send_frames(encode_frame("camera", index, frame, lossless=True))
                if index >= ahead:
                    take_answer()
            for _ in frames[:ahead]:
                take_answer()

        yield exchange


if __name__ == "__main__":
    show(rows())
