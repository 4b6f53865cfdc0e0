"""What other packages add through the entry points of `GROUP`: framings, and modems' families."""

import logging
from functools import cache
from typing import TypeVar

log = logging.getLogger(__name__)

GROUP = "pfdemod.families"

Kind = TypeVar("Kind")


def added(kind: type[Kind], taken: "tuple[str, ...]") -> dict[str, Kind]:
    """By their names. None replaces one whose name is taken."""
    return {each.name: each for each in _loaded() if isinstance(each, kind) and each.name not in taken}  # type: ignore[attr-defined]


@cache
def _loaded() -> list[object]:
    """A broken package costs only itself."""
    from importlib.metadata import entry_points

    loaded = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            value = point.load()
        except Exception as error:
            log.warning("leaving out the family %s, as %s does not load: %r", point.name, point.value, error)
            continue
        if isinstance(value, type) or getattr(value, "name", None) != point.name:
            log.warning(
                "leaving out %s: it is no Framing or Family whose name is %r", point.value, point.name
            )
        else:
            loaded.append(value)
    return loaded
