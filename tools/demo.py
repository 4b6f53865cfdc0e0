"""The demo: real processes, whose decisions are checked against the bits that were really sent."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from pfdemod.core.errors import DataError
from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.linear import LinearReceiver
from pfdemod.core.simulation.streams import Layout, SymbolStream
from pfdemod.daemon.client import Subscriber
from pfdemod.protocols.messages import Message
from pfdemod.tools.children import Children, free_endpoint
from pfdemod.tools.live import live_table
from pfdemod.tools.watch.columns import NOTHING, STATE_STYLES, short

log = logging.getLogger(__name__)

TRAIN = 10_000
RATE = 200_000
REFRESH_SECONDS = 0.25
START_SECONDS = 300  # enough to compile on a small, busy computer


class Score:
    """Errors on one stream's unlabelled symbols. The generator's seed gives the same symbols again here."""

    def __init__(self, channel: str, seed: int) -> None:
        self.name = channel
        self.state = "starting"
        self.p_star: float | None = None
        self.symbols = 0
        self.errors: Counter[str] = Counter()
        self._stream = SymbolStream(CHANNELS[channel], Layout(train=TRAIN), seed)
        training = self._stream.read(0, TRAIN)
        self._linear = LinearReceiver.fit(training.samples, training.bits)

    def add(self, decisions: Message) -> None:
        self.state, self.p_star = decisions.header["state"], decisions.header["p_star"]
        sent = self._stream.read(decisions.header["index"], decisions.header["count"])
        unknown = np.asarray(sent.labels) < 0
        self.symbols += int(unknown.sum())
        for receiver, bits in (
            ("pfdemod", decisions.bits),
            ("linear", self._linear.decide(sent.samples)),
            ("best", self._stream.channel.bayes(sent.samples)),
        ):
            self.errors[receiver] += int(np.count_nonzero((bits != sent.bits) & unknown))

    def cells(self) -> list[str | Text]:
        rates = [
            self.errors[name] / self.symbols if self.symbols else None
            for name in ("pfdemod", "best", "linear")
        ]
        ours, best, linear = (NOTHING if rate is None else f"{rate:.3%}" for rate in rates)
        p_star = NOTHING if self.p_star is None else f"{self.p_star:.4f}"
        state = Text(self.state, STATE_STYLES.get(self.state, ""))
        return [self.name, state, short(self.symbols), p_star, Text(ours, "bold"), best, linear]


def run_demo(channels: Sequence[str], seed: int, seconds: float | None) -> None:
    samples, results = free_endpoint(), free_endpoint()
    with suppress(KeyboardInterrupt), Children() as children, Subscriber(results, "decisions/") as subscriber:
        log.info("Starting a generator and the daemon. The first run compiles, which takes a while.")
        children.start("run", "--input", samples, "--output", results)
        flags = [f"--channel={channel}" for channel in channels]
        children.start("gen", *flags, "--output", samples, "--train", TRAIN, "--rate", RATE, "--seed", seed)
        print(f"Dashboard: {children.start_dashboard(results)}", flush=True)
        scores = {channel: Score(channel, seed) for channel in channels}
        _wait_for_results(children, subscriber)
        if seconds is None:
            log.info("Ctrl-C ends the demo.")
        _show(children, subscriber, scores, time.monotonic() + (seconds or math.inf))


def _wait_for_results(children: Children, subscriber: Subscriber) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not subscriber.receive(REFRESH_SECONDS):
        children.check()
        if time.monotonic() > deadline:
            raise DataError(f"the daemon gave no results in {START_SECONDS} s")


def _show(children: Children, subscriber: Subscriber, scores: dict[str, Score], end: float) -> None:
    with live_table(auto_refresh=False) as live:
        while (now := time.monotonic()) < end:
            due = min(now + REFRESH_SECONDS, end)
            while (left := due - time.monotonic()) > 0 and (message := subscriber.receive(left)):
                scores[message.stream].add(message)
            live.update(_table(scores.values()), refresh=True)
            children.check()


def _table(scores: Iterable[Score]) -> Table:
    table = Table("channel", "state", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in "symbols", "P*", "true\nerror rate", "best\npossible", "linear\nreceiver":
        table.add_column(column, justify="right")
    for score in scores:
        table.add_row(*score.cells())
    return table
