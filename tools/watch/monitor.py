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
from pfdemod.protocols.messages import Message
from pfdemod.tools.text import printable
from pfdemod.tools.watch.columns import MOOD_STYLES, Row, as_line, as_table, describe, describe_route
from pfdemod.tools.watch.packets import Packet
from pfdemod.tools.watch.station import Station
from pfdemod.tools.watch.streams import STALE_SECONDS, Stream, labels, plain

log = logging.getLogger(__name__)

TABLE_SECONDS = 0.25
LINE_SECONDS = 1.0


class Monitor:
    def __init__(
        self, subscriber: Subscriber, endpoints: Sequence[str], seconds: float | None, min_p_star: float
    ) -> None:
        self._subscriber = subscriber
        self._began = time.monotonic()
        self._end = self._began + (math.inf if seconds is None else seconds)
        self._station = Station(endpoints, self._began, min_p_star)

    def show_table(self, console: Console) -> None:
        """Packets scroll above it."""
        with Live(self._screen(), console=console, auto_refresh=False, redirect_stdout=False) as live:
            for message in self._listen(TABLE_SECONDS):
                if message is None:
                    live.update(self._screen(), refresh=True)
                elif message.kind == "packets":
                    console.print(Text(_packet_line(message)))

    def show_lines(self) -> None:
        for message in self._listen(LINE_SECONDS, log_silence=True):
            if message is None:
                now = time.monotonic()
                rows = [row for group in self._groups(now) for _, row in group]
                rows += map(describe_route, self._station.routes(now))
                for line in [
                    *map(as_line, rows),
                    *(text.plain for text in self._troubles(now) + self._hints(now)),
                ]:
                    print(line, flush=True)
            elif message.kind == "packets":
                print(_packet_line(message), flush=True)

    def show_json(self) -> None:
        for message in self._listen(LINE_SECONDS, log_silence=True):
            if message is not None:
                record: dict[str, object] = {
                    "topic": message.kind,
                    "source": message.endpoint,
                    "stream": message.stream,
                }
                if message.kind == "packets":
                    record |= _packet_fields(Packet.of(message))
                print(json.dumps(record | plain(message.header) | record), flush=True)

    def _listen(self, every: float, log_silence: bool = False) -> Iterator[Message | None]:
        """Each stream's messages as they come, and None every so many seconds."""
        due = time.monotonic() + every
        while (now := time.monotonic()) < self._end:
            if now >= due:
                due = now + every
                if log_silence and now > self._began + STALE_SECONDS:
                    log.info("%s", self._waiting(now))
                    log_silence = False
                yield None
            elif message := self._subscriber.receive(min(due, self._end) - now):
                self._station.take(message, time.monotonic())
                if message.kind in ("stats", "packets"):
                    log_silence = False
                    yield message

    def _waiting(self, now: float) -> str:
        return printable(f"{self._station.waiting_for(now)} Watching {' and '.join(self._station.sources)}.")

    def _groups(self, now: float) -> list[list[tuple[Stream, Row]]]:
        """Streams of one kind share their columns."""
        streams = sorted(self._station.streams.current(now), key=_kind)
        names_clash = len({stream.name for stream in streams}) < len(streams)
        groups = groupby(streams, _kind)
        return [[(stream, describe(stream, now, names_clash)) for stream in group] for _, group in groups]

    def _troubles(self, now: float) -> list[Text]:
        return [
            Text(printable(f"{subject}: {trouble.kind}. {trouble.text}"), MOOD_STYLES[trouble.level])
            for subject, trouble, _ in self._station.findings(now)
        ]

    def _hints(self, now: float) -> list[Text]:
        """Those that name no trouble."""
        streams = self._station.streams.current(now)
        names = labels(streams)
        return [
            Text(printable(f"{names[stream.key]}: {hint}"), "dim")
            for stream in streams
            if (hint := stream.text("hint")) and self._station.verdict(stream, now)[0] in ("good", "idle")
        ]

    def _screen(self) -> RenderableType:
        """Trouble comes first, since a table that is too long is cut at the bottom."""
        now = time.monotonic()
        tables: list[RenderableType] = [
            as_table([row for _, row in group], [self._station.verdict(each, now)[0] for each, _ in group])
            for group in self._groups(now)
        ]
        tables = tables or [Text(self._waiting(now), "dim")]
        if routes := self._station.routes(now):
            tables.append(as_table(list(map(describe_route, routes)), [route.mood for route in routes]))
        return Group(*self._troubles(now), *tables, *self._hints(now))


def _kind(stream: Stream) -> tuple[bool, bool]:
    return stream.is_gdv, not stream.carries_packets


def _packet_fields(packet: Packet) -> dict[str, object]:
    others = [each._asdict() for each in packet.alternatives]
    extras = {"alternatives": others, "fields": packet.fields}
    return {
        "frame": packet.data.hex(),
        "text": packet.text,
        **{key: each for key, each in extras.items() if each},
    }


def _packet_line(message: Message) -> str:
    packet = Packet.of(message)
    marks = " (repaired)" * bool(message.header.get("repaired")) + " (in doubt)" * bool(packet.alternatives)
    lines = [*packet.text.split("\n"), *filter(None, [packet.gloss]), *map(str, packet.alternatives)]
    return "\n".join(printable(f"[{message.stream}]{marks} {line}") for line in lines)
