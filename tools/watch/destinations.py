"""Where a daemon sends its frames, as its health message tells. Nothing in that is taken on trust."""

from collections.abc import Mapping
from typing import Any, NamedTuple

COUNTS = "delivered", "waiting", "dropped"


class Destination(NamedTuple):
    name: str
    delivered: int
    waiting: int
    dropped: int
    failure: str | None

    @property
    def state(self) -> str:
        return "failing" if self.failure else "delivering" if self.delivered else "nothing sent"

    @property
    def drop_counter(self) -> str:
        """The key under which its recent drops are counted."""
        return f"dropped by {self.name}"


def destinations_in(health: Mapping[str, Any]) -> list[Destination]:
    listed = health.get("destinations")
    named = {
        each["name"]: each
        for each in (listed if isinstance(listed, list) else [])
        if isinstance(each, dict) and isinstance(each.get("name"), str)
    }
    return [_destination(name, facts) for name, facts in named.items()]


def _destination(name: str, facts: Mapping[str, Any]) -> Destination:
    delivered, waiting, dropped = (facts[key] if isinstance(facts.get(key), int) else 0 for key in COUNTS)
    return Destination(name, delivered, waiting, dropped, str(facts.get("failure") or "") or None)
