"""Shows daemons' streams and packets in a terminal, as plain lines or as JSON."""

import json
import logging
import math
import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from pfdemod.daemon.client import Subscriber
from pfdemod.protocols.framings.ax25.monitor import monitor_line
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.columns import as_line, as_table, describe, printable
from pfdemod.tools.watch.streams import STALE_SECONDS, Streams, plain

log = logging.getLogger(__name__)

TABLE_SECONDS = 0.25
LINE_SECONDS = 1.0


class Monitor:
    def __init__(self, subscriber: Subscriber, endpoints: Sequence[str], seconds: float | None) -> None:
        self._subscriber = subscriber
        self._waiting = (
            f"no daemon answers yet at {' or '.join(endpoints)}: none runs, or the keys do not fit"
        )
        self._began = time.monotonic()
        self._end = self._began + (math.inf if seconds is None else seconds)
        self._streams = Streams()

    def show_table(self, console: Console) -> None:
        """Packets scroll above it."""
        with Live(self._tables(), console=console, auto_refresh=False) as live:
            for message in self._listen(TABLE_SECONDS):
                if message is None:
                    live.update(self._tables(), refresh=True)
                elif message.kind == "packets":
                    console.print(Text(_packet_line(message)))

    def show_lines(self) -> None:
        for message in self._listen(LINE_SECONDS, log_silence=True):
            if message is None:
                for rows in self._rows():
                    print(*map(as_line, rows), sep="\n", flush=True)
                for hint in self._hints():
                    print(hint, flush=True)
            elif message.kind == "packets":
                print(_packet_line(message), flush=True)

    def show_json(self) -> None:
        for message in self._listen(LINE_SECONDS, log_silence=True):
            if message is not None:
                record = {"topic": message.kind, "source": message.endpoint, "stream": message.stream}
                if message.kind == "packets":
                    record |= {"frame": _frame(message).hex(), "text": monitor_line(_frame(message))}
                print(json.dumps(record | plain(message.header) | record), flush=True)

    def _listen(self, every: float, log_silence: bool = False) -> Iterator[Message | None]:
        """Each message as it comes, and None every so many seconds."""
        due = time.monotonic() + every
        while (now := time.monotonic()) < self._end:
            if now >= due:
                due = now + every
                if log_silence and now > self._began + STALE_SECONDS:
                    log.info("%s", self._waiting)
                    log_silence = False
                yield None
            elif message := self._subscriber.receive(min(due, self._end) - now):
                if message.kind == "health":
                    self._waiting = f"the daemon at {message.endpoint} is running, but has no stream to show"
                    continue
                log_silence = False
                if message.kind == "stats":
                    self._streams.update(message, time.monotonic())
                yield message

    def _rows(self) -> list[list[dict[str, str]]]:
        """One group for the demodulators, and one for GDV streams."""
        now = time.monotonic()
        streams = sorted(self._streams.current(now), key=lambda stream: stream.is_gdv)
        names_clash = len({stream.name for stream in streams}) < len(streams)
        groups = groupby(streams, lambda stream: stream.is_gdv)
        return [[describe(stream, now, names_clash) for stream in group] for _, group in groups]

    def _hints(self) -> list[str]:
        return [printable(f"{each.name}: {hint}") for each in self._streams if (hint := each.text("hint"))]

    def _tables(self) -> RenderableType:
        groups, hints = self._rows(), (Text(hint, "yellow") for hint in self._hints())
        return Group(*map(as_table, groups), *hints) if groups else Text(self._waiting, "dim")


def _frame(packet: Message) -> bytes:
    return b"".join(packet.payload)


def _packet_line(packet: Message) -> str:
    mark = " (repaired)" if packet.header.get("repaired") else ""
    return f"[{printable(packet.stream)}]{mark} {monitor_line(_frame(packet))}"
