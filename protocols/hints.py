"""A hint in the stats: words for people, and a kind for programs."""

from enum import StrEnum
from typing import NamedTuple


class HintKind(StrEnum):
    QUIET = "quiet"  # no signal is there, which is usual between transmissions
    SILENT = "silent"  # every sample is the same
    UNDECODED = "undecoded"  # a signal is there, and a setting or its weakness keeps it from decoding
    WAS_UNDECODED = "was-undecoded"  # the same of the last signal, which has gone
    UNKNOWN = "unknown"  # a search hears only signals that it cannot read
    OVERLOADED = "overloaded"  # work is being left undone
    NO_INPUT = "no-input"  # why a radio gives the daemon nothing
    REJECTED = "rejected"  # why the daemon cannot use the messages


class Hint(NamedTuple):
    kind: HintKind
    text: str


def hint_stats(hint: Hint | None) -> dict[str, str | None]:
    return {"hint": hint and hint.text, "hint_kind": hint and hint.kind.value}
