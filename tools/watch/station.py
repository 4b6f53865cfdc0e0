"""The daemons and their streams as a whole: what is heard, and what is wrong."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pfdemod.daemon.endpoints import GDV_RESULTS, RESULTS
from pfdemod.protocols.messages import Message
from pfdemod.tools.text import counted
from pfdemod.tools.watch import troubles
from pfdemod.tools.watch.destinations import Destination, destinations_in
from pfdemod.tools.watch.options import MIN_P_STAR
from pfdemod.tools.watch.streams import MAX_STREAMS, STALE_SECONDS, Stream, Streams, address, labels, plain
from pfdemod.tools.watch.troubles import Kind, Level, Trouble

TOPICS = "health/", "starting/", "stopping/"
GRACE_SECONDS = 10.0  # for a daemon that was started at the same time to say so
PAUSE_SECONDS = 5.0  # between the packets of one pass or one conversation

Mood = Level | Literal["good", "idle", "stale"]


class Finding(NamedTuple):
    subject: str
    trouble: Trouble
    stream: Stream | None = None


class Route(NamedTuple):
    """From a daemon to one of its destinations."""

    source: str
    label: str
    destination: Destination
    trouble: Trouble | None

    @property
    def mood(self) -> Mood:
        return self.trouble.level if self.trouble else "good" if self.destination.delivered else "idle"


class Station:
    def __init__(self, sources: Sequence[str], now: float, min_p_star: float = MIN_P_STAR) -> None:
        self.sources = list(dict.fromkeys(sources))
        self.streams = Streams()
        self._began, self._min_p_star = now, min_p_star
        self._health: dict[str, Stream] = {}  # never forgotten: a dead daemon stays news
        self._starting = dict.fromkeys(self.sources, -math.inf)  # when each last said so
        self._turned_away = -math.inf

    def take(self, message: Message, now: float) -> Stream | None:
        """Returns the stream, if the message held the stats of one."""
        source = message.endpoint
        if message.kind in ("starting", "stopping"):
            self._starting[source] = now if message.kind == "starting" else -math.inf
            self._outlive(source)
        elif message.kind == "health":
            self._starting[source] = -math.inf
            report = plain(message.header)
            health = self._health.setdefault(source, Stream(source, message.stream, report, now))
            if report.get("session") != health.stats.get("session"):
                health.recent.add({"restarts": 1}, now)
            health.follow(report, now)
        elif message.kind == "stats":
            if stream := self.streams.update(message, now):
                return stream
            self._turned_away = now
        return None

    def health(self, source: str, now: float) -> Stream | None:
        """A daemon's report on itself; None where none is coming."""
        health = self._health.get(source)
        return None if health is None or health.is_stale(now) else health

    def daemon_state(self, source: str, now: float) -> str:
        if self.health(source, now):
            return "running"
        if now - self._starting[source] < GRACE_SECONDS:  # compiling may hold up its messages
            return "starting"
        if source in self._health:
            return "down"
        # The default inputs are where a daemon may be. Few people run both.
        if self.sources == [RESULTS, GDV_RESULTS] and self._any_answered(now):
            return "unused"
        return "awaited" if now - self._began < GRACE_SECONDS else "absent"

    def waiting_for(self, now: float) -> str:
        """Why there is no stream."""
        states = {self.daemon_state(source, now) for source in self.sources}
        if "running" in states:
            return "The daemon is running, but has no input yet."
        if "starting" in states:
            return "The daemon is starting. Its first start compiles, which takes a while."
        return "Waiting for a daemon." if "awaited" in states else "No daemon answers."

    def verdict(self, stream: Stream, now: float) -> tuple[Mood, str]:
        """How the stream is, and a word or two for that."""
        state = stream.state(now)
        if state == "stale":
            return "stale", state
        if found := self.troubles(stream, now):
            return found[0].level, found[0].kind
        if state == "ended" or not stream.carries_packets:
            return "good" if state == "locked" else "idle", state
        if not stream.number("frames"):
            return "idle", "no frame yet"
        hears = state == "locked" or now - stream.last_signal < PAUSE_SECONDS
        return ("good", "receiving") if hears else ("idle", "quiet")

    def overall(self, now: float) -> tuple[Mood, str]:
        """Good takes proof: at a wrong baud, a strong signal may look just like a quiet channel."""
        if found := self.findings(now):
            return found[0].trouble.level, counted(len(found), "problem")
        streams = self.streams.current(now)
        if not streams or any(
            self.daemon_state(each, now) in ("starting", "awaited") for each in self.sources
        ):
            return "idle", "waiting"
        going = [stream for stream in streams if stream.state(now) != "ended"]
        if unproven := [stream for stream in going if not _has_proved_itself(stream, now)]:
            words = [self.verdict(stream, now)[1] for stream in unproven]
            which = f" on {counted(words.count(words[0]), 'stream')}" if len(streams) > 1 else ""
            return "idle", words[0] + which
        return ("good", "no problem") if going else ("idle", "ended")

    def troubles(self, stream: Stream, now: float) -> list[Trouble]:
        return troubles.of_stream(stream, now, self._min_p_star)

    def routes(self, now: float) -> list[Route]:
        """Of the daemons that run. Where several do, a label names its daemon."""
        running = [health for source in self.sources if (health := self.health(source, now))]
        return [
            Route(
                health.source,
                f"{each.name} @ {address(health.source)}" if len(running) > 1 else each.name,
                each,
                troubles.of_destination(each, health, now),
            )
            for health in running
            for each in destinations_in(health.stats)
        ]

    def findings(self, now: float) -> list[Finding]:
        """The gravest first. A dead daemon is one finding, however many streams it had."""
        found = [
            Finding(address(source), trouble)
            for source in self.sources
            for trouble in self._of_daemon(source, now)
        ]
        found += (Finding(route.label, route.trouble) for route in self.routes(now) if route.trouble)
        streams = self.streams.current(now)
        names = labels(streams)
        for stream in streams:
            # Its last stats come a moment before its daemon's last report.
            if not stream.is_stale(now) or self.health(stream.source, now + STALE_SECONDS / 2):
                found += (Finding(names[stream.key], each, stream) for each in self.troubles(stream, now))
        if now - self._turned_away < STALE_SECONDS:
            text = f"Only {MAX_STREAMS:,} can be watched, and the others are left out."
            found.append(Finding("streams", Trouble("warning", Kind.TOO_MANY, text)))
        return sorted(found, key=lambda finding: finding.trouble.level != "fault")

    def _of_daemon(self, source: str, now: float) -> list[Trouble]:
        state = self.daemon_state(source, now)
        if state == "absent":
            return [Trouble("fault", Kind.NO_DAEMON, "None answers there. Start one, or check the keys.")]
        if state == "starting" and source in self._health:
            return [
                Trouble("warning", Kind.RESTARTING, "It is starting again, and decodes nothing meanwhile.")
            ]
        return troubles.of_daemon(self._health[source], now) if state in ("running", "down") else []

    def _outlive(self, source: str) -> None:
        """What a daemon said before it went no longer holds, however recent it is."""
        for report in *self.streams, *self._health.values():
            report.outlived |= report.source == source

    def _any_answered(self, now: float) -> bool:
        return bool(self._health) or now - max(self._starting.values()) < GRACE_SECONDS


def _has_proved_itself(stream: Stream, now: float) -> bool:
    if stream.carries_packets:
        return stream.has_input(now) and bool(stream.number("frames"))
    return stream.state(now) == "locked"
