"""Starts the demo's processes, and shows their results until it ends."""

import logging
import math
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Group

from pfdemod.core.errors import DataError
from pfdemod.daemon.client import Subscriber
from pfdemod.tools.children import Children, free_endpoint, free_port
from pfdemod.tools.demo import pair, radio, sensors
from pfdemod.tools.demo.pair import Pair
from pfdemod.tools.demo.radio import RadioScore
from pfdemod.tools.demo.sensors import Readings
from pfdemod.tools.demo.symbols import Score, generator_flags, score_table
from pfdemod.tools.live import live_table
from pfdemod.tools.progress import progress

log = logging.getLogger(__name__)

REFRESH_SECONDS = 0.25
START_SECONDS = 300  # enough to compile on a small, busy computer
TOPICS = "decisions/", "packets/", *(f"stats/{each}/" for each in (radio.STREAM, *pair.RADIOS))


def run_demo(channels: Sequence[str], seed: int, seconds: float | None, port: int) -> None:
    port = free_port(port)
    symbols, waveform, band, *radios, results = (free_endpoint() for _ in range(4 + len(pair.RADIOS)))
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="pfdemod-demo-") as folder,
        Children() as children,
        Subscriber(results, TOPICS) as subscriber,
    ):
        log.info("Starting five generators and the daemon. The first run compiles, which takes a while.")
        config = Path(folder, "daemon.toml")
        config.write_text(radio.DAEMON_CONFIG + sensors.DAEMON_CONFIG + pair.DAEMON_CONFIG, encoding="utf-8")
        inputs = (f"--input={each}" for each in (symbols, waveform, band, *radios))
        children.start("run", "--config", config, *inputs, "--output", results)
        children.start("gen", *generator_flags(channels), "--output", symbols, "--seed", seed)
        children.start("gen", *radio.GENERATOR_FLAGS, "--output", waveform, "--seed", seed)
        children.start("gen", *sensors.GENERATOR_FLAGS, "--output", band, "--seed", seed)
        for number, (flags, endpoint) in enumerate(zip(pair.RADIOS.values(), radios, strict=True)):
            children.start("gen", *flags, "--output", endpoint, "--seed", seed + number)
        print(f"Dashboard: {children.start_dashboard(results, port=port)}", flush=True)
        scores, frames = {channel: Score(channel, seed) for channel in channels}, RadioScore(seed)
        with progress.of("waiting for the first results"):
            _wait_for_results(children, subscriber, frames)
        if seconds is None:
            log.info("Ctrl-C ends the demo.")
        _show(children, subscriber, scores, frames, time.monotonic() + (seconds or math.inf))


def _wait_for_results(children: Children, subscriber: Subscriber, frames: RadioScore) -> None:
    """The radio's come last, since it has the most to compile."""
    deadline = time.monotonic() + START_SECONDS
    while not frames.is_answered:
        if (message := subscriber.receive(REFRESH_SECONDS)) and message.stream == radio.STREAM:
            frames.add(message)
        children.check()
        if time.monotonic() > deadline:
            raise DataError(f"the daemon gave no results in {START_SECONDS} s")


def _show(
    children: Children, subscriber: Subscriber, scores: dict[str, Score], frames: RadioScore, end: float
) -> None:
    readings, both = Readings(), Pair()
    takers: dict[str, Score | RadioScore | Readings | Pair] = {
        **scores,
        **dict.fromkeys(pair.RADIOS, both),
        radio.STREAM: frames,
        sensors.STREAM: readings,
    }
    with live_table(auto_refresh=False) as live:
        while (now := time.monotonic()) < end:
            due = min(now + REFRESH_SECONDS, end)
            while (left := due - time.monotonic()) > 0 and (message := subscriber.receive(left)):
                takers[message.stream].add(message)
            panels = frames.panel(), readings.panel(), both.panel()
            live.update(Group(score_table(scores.values()), *panels), refresh=True)
            children.check()
