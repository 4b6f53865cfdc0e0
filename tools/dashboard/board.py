"""What the dashboard knows, and the answers that it gives the page."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pfdemod.daemon.client import Subscriber
from pfdemod.daemon.keys import ClientKeys
from pfdemod.daemon.service import background
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard import contacts
from pfdemod.tools.dashboard.entry import Entry, Record
from pfdemod.tools.dashboard.frames import label
from pfdemod.tools.dashboard.history import History
from pfdemod.tools.dashboard.logbook import Logbook
from pfdemod.tools.dashboard.on_show import OnShow
from pfdemod.tools.dashboard.wording import about_signal
from pfdemod.tools.watch.station import TOPICS, Station
from pfdemod.tools.watch.streams import Key, Stream, address, labels

TIDY_SECONDS = 10.0
FRAMES_SHOWN = 200
SENDERS_SHOWN = 50


class Board:
    def __init__(self, sources: Sequence[str], keys: ClientKeys | None, min_p_star: float) -> None:
        self.station = Station(sources, time.monotonic(), min_p_star)
        self._logbook = Logbook()
        self._subscriber = Subscriber(sources, [*TOPICS, "stats/", "packets/"], keys=keys)
        self._on_show = OnShow(keys)
        self._histories: defaultdict[Key, History] = defaultdict(History)

    async def listen(self) -> None:
        """Until cancelled."""
        while True:
            end = time.monotonic() + TIDY_SECONDS
            while (left := end - time.monotonic()) > 0:
                if message := await self._subscriber.receive_async(left):
                    self._take(message)
            for key in self._histories.keys() - {stream.key for stream in self.station.streams.current(end)}:
                del self._histories[key]

    async def recall(self, frame_logs: Sequence[Path]) -> None:
        """Frames go on coming meanwhile."""
        if not frame_logs:
            return
        self._logbook.notes.append("Reading the frame log…")
        recalled = await background.run(lambda: Logbook.recalled(frame_logs))
        recalled.catch_up(self._logbook)
        self._logbook = recalled

    def overview(self) -> dict[str, Any]:
        now, station = time.monotonic(), self.station
        streams = station.streams.current(now)
        names = labels(streams)
        mood, verdict = station.overall(now)
        return {
            "mood": mood,
            "verdict": verdict,
            "daemons": [
                {"address": address(source), "state": station.daemon_state(source, now)}
                for source in station.sources
            ],
            "streams": [{"label": names[stream.key], **self._summary(stream, now)} for stream in streams],
            "destinations": [
                {"key": route.label, "mood": route.mood, "state": route.destination.state}
                | route.destination._asdict()
                for route in station.routes(now)
            ],
            "troubles": [
                {"subject": subject, "stream": stream and "/".join(stream.key), **trouble._asdict()}
                for subject, trouble, stream in station.findings(now)
            ],
            "waiting": None if streams else station.waiting_for(now),
        }

    def detail(self, key: Key, after: float) -> dict[str, Any] | None:
        """With the waterfall's rows since that time."""
        if key not in self.station.streams:
            return None
        now, shown = time.monotonic(), self._on_show.ask(key)
        return {
            "history": self._histories[key].series(now),
            "picture": shown and shown.field(now),
            "waterfall": {"now": time.time(), "rows": shown.waterfall.rows(after) if shown else []},
            "crowded": shown is None,
        }

    def newest_frames(self, words: str, after: float, until: float) -> dict[str, Any]:
        """Newest first, between those serials."""
        names, frames = self._labels(), self._logbook.frames
        matching = frames.matching(words, names, until)
        return {
            "until": min(until, frames.newest_serial),
            "kept": len(frames.matching("", names, until)),
            "matching": len(matching),
            "most": FRAMES_SHOWN,
            "notes": self._logbook.notes,
            "frames": [
                {"serial": serial, "shown": entry.shown | {"stream": label(entry, names)}, **entry.record}
                for serial, entry in reversed(matching[-FRAMES_SHOWN:])
                if serial > after
            ],
        }

    def records(self, words: str, until: float) -> list[Record]:
        return [kept.entry.record for kept in self._logbook.frames.matching(words, self._labels(), until)]

    def heard(self, words: str, chosen: str, version: float) -> dict[str, Any]:
        """Only the time, if the page has this version. The chosen one is listed, whatever the filter is."""
        heard = self._logbook.heard
        if version == heard.version:
            return {"now": time.time()}
        matching, contact = heard.matching(words), heard.get(chosen)
        extra = [contact] if contact else []
        return {
            "now": time.time(),
            "version": heard.version,
            "known": len(heard),
            "matching": len(matching),
            "senders": [contacts.row(each) for each in dict.fromkeys(matching[:SENDERS_SHOWN] + extra)],
            "places": list(filter(None, map(contacts.place, dict.fromkeys(matching + extra)))),
            "chosen": contact and contacts.in_full(contact),
        }

    async def aclose(self) -> None:
        await self._on_show.close()
        self._subscriber.close()

    def _labels(self) -> dict[Key, str]:
        return labels(list(self.station.streams))

    def _summary(self, stream: Stream, now: float) -> dict[str, Any]:
        mood, verdict = self.station.verdict(stream, now)
        return {
            "key": "/".join(stream.key),
            "source": stream.source,
            "name": stream.name,
            "kind": "gdv" if stream.is_gdv else "packets" if stream.carries_packets else "symbols",
            "state": stream.state(now),
            "live": stream.has_input(now),
            "mood": mood,
            "verdict": verdict,
            "troubles": [trouble._asdict() for trouble in self.station.troubles(stream, now)],
            "heard_age": stream.heard_age(now),
            "p_star": stream.p_star(now),
            "snr_db": stream.snr_db(),
            "signals": [each | {"about": about_signal(each, stream, now)} for each in stream.signals()],
            "stats": stream.stats,
        }

    def _take(self, message: Message) -> None:
        if message.kind == "packets":
            self._logbook.add(Entry.of(message, arrival=datetime.now(UTC)))
        elif stream := self.station.take(message, time.monotonic()):
            self._histories[stream.key].add(stream)
