"""The GDV demo: real processes, whose labels are checked against the class that each frame was drawn from."""

import logging
import math
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rich import box
from rich.table import Table

from pfdemod.daemon.client import Subscriber
from pfdemod.tools.children import Children, free_endpoint
from pfdemod.tools.gdv.samples import write_classes
from pfdemod.tools.gdv.trainer import train_folder
from pfdemod.tools.live import live_table

log = logging.getLogger(__name__)

TRAINING_FRAMES, UNSEEN_FRAMES = 20, 40  # of each class
RATE = 40
POLL_SECONDS = 0.25


def run_demo(seed: int, seconds: float | None) -> None:
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as name, Children() as children:
        folder, frames, results = Path(name), free_endpoint(), free_endpoint()
        log.info("Drawing synthetic frames. The first run compiles, which takes a while.")
        write_classes(folder / "train", TRAINING_FRAMES, seed)
        unseen = write_classes(folder / "unseen", UNSEEN_FRAMES, seed + 1)
        train_folder(folder / "train", folder / "model.json")
        with Subscriber(results, "gdv/") as subscriber:
            children.start(
                "gdv", "run", "--model", folder / "model.json", "--input", frames, "--output", results
            )
            children.start("gdv", "feed", *unseen, "--loop", "--rate", RATE, "--output", frames)
            print(f"\nDashboard: {children.start_dashboard(results)}", flush=True)
            if seconds is None:
                log.info("Ctrl-C ends the demo.")
            _watch(children, subscriber, [path.parent.name for path in unseen], seconds or math.inf)


def _watch(children: Children, subscriber: Subscriber, truths: Sequence[str], seconds: float) -> None:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    end = math.inf
    with live_table() as live:
        while time.monotonic() < end:
            children.check()
            if (message := subscriber.receive(POLL_SECONDS)) is None:
                continue
            end = min(end, time.monotonic() + seconds)
            answer = message.header
            truth = truths[answer["index"] % len(truths)]
            tallies[truth].update(
                frames=1,
                right=answer.get("label") == truth,
                steady=answer.get("steady_label") == truth,
                unknown=answer.get("unknown", False),
            )
            live.update(_table(tallies))


def _table(tallies: Mapping[str, Counter[str]]) -> Table:
    table = Table("unseen frames of", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in "frames", "label right", "steady label right", "unknown":
        table.add_column(column, justify="right")
    table.caption = "The steady label lags a few frames behind each change of class."
    for truth, tally in tallies.items():
        shares = (f"{tally[key] / tally['frames']:.0%}" for key in ("right", "steady", "unknown"))
        table.add_row(truth, str(tally["frames"]), *shares)
    return table
