"""Who was heard: each sender's last values, and how they have changed."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pfdemod.protocols.content.senders import Sender
from pfdemod.tools.dashboard.entry import Entry
from pfdemod.tools.dashboard.trace import Trace
from pfdemod.tools.watch.packets import MAX_FIELDS
from pfdemod.tools.watch.streams import MAX_TEXT, as_number

MAX_SENDERS = 2000
MAX_VALUES = 50_000  # of all senders together
LARGEST = 1e300  # of a number that is plotted


@dataclass(slots=True, eq=False)
class Contact:
    """A ship gives its name and its position in different frames, so each value stands until the next."""

    sender: Sender
    frames: int = 0
    time: float | None = None
    stream: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    traces: defaultdict[str, Trace] = field(default_factory=lambda: defaultdict(Trace))

    @property
    def key(self) -> str:
        return f"{self.sender.kind}/{self.sender.id}"

    def follow(self, entry: Entry, sender: Sender) -> None:
        self.sender = sender if sender.name else self.sender
        self.frames += 1
        self.time, self.stream = entry.when.timestamp() if entry.when else None, entry.record["stream"]
        for name, value in _values(entry.record).items():
            if name in self.values or len(self.values) < MAX_FIELDS or name in ("lat", "lon"):
                number = as_number(value)
                self.values[name] = str(value)[:MAX_TEXT] if number is None else number
                if number is not None and abs(number) < LARGEST and self.time is not None:
                    self.traces[name].add(self.time, number)


class Heard:
    """When it is full, whoever has been silent longest is forgotten."""

    def __init__(self) -> None:
        self.version = time.time_ns() // 1000  # it rises with each change, and from one list to the next
        self._contacts: dict[str, Contact] = {}  # the longest silent first
        self._values = 0

    def __len__(self) -> int:
        return len(self._contacts)

    def get(self, key: str) -> Contact | None:
        return self._contacts.get(key)

    def add(self, entry: Entry) -> None:
        if not entry.sender:
            return
        contact = Contact(entry.sender)
        contact = self._contacts[contact.key] = self._contacts.pop(contact.key, contact)
        self._values -= len(contact.values)
        contact.follow(entry, entry.sender)
        self._values += len(contact.values)
        self.version += 1
        while len(self) > MAX_SENDERS or self._values > MAX_VALUES:
            self._values -= len(self._contacts.pop(next(iter(self._contacts))).values)

    def matching(self, words: str) -> list[Contact]:
        """Those that hold every word in their kind, name or stream. The last heard comes first."""
        terms = words.casefold().split()
        return [
            contact
            for contact in reversed(self._contacts.values())
            if (about := f"{contact.key} {contact.sender.name or ''} {contact.stream}".casefold())
            and all(term in about for term in terms)
        ]


def _values(record: Mapping[str, Any]) -> dict[str, Any]:
    """A position counts only if it is whole, and on the Earth."""
    values = record["fields"] | {"snr_db": record["snr_db"]}
    lat, lon = as_number(values.pop("lat", None)), as_number(values.pop("lon", None))
    if lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180:
        values |= {"lat": lat, "lon": lon}
    return {name: value for name, value in values.items() if value is not None}
