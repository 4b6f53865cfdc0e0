"""The demo's channels of symbols, scored beside the best possible receiver and a linear one."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.linear import LinearReceiver
from pfdemod.core.simulation.streams import Layout, SymbolStream
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.columns import NOTHING, STATE_STYLES, short

TRAIN = 10_000
RATE = 200_000


def generator_flags(channels: Iterable[str]) -> list[str]:
    return [*(f"--channel={channel}" for channel in channels), f"--train={TRAIN}", f"--rate={RATE}"]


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


def score_table(scores: Iterable[Score]) -> Table:
    table = Table("channel", "state", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in "symbols", "P*", "true\nerror rate", "best\npossible", "linear\nreceiver":
        table.add_column(column, justify="right")
    for score in scores:
        table.add_row(*score.cells())
    return table
