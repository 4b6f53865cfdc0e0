"""A framing's options: what each accepts, and its value as text."""

import re
from dataclasses import dataclass, field, fields
from typing import Any

from pfdemod.core.errors import SettingsError

AUTO = "auto"  # the value of an option that is to be found from the stream


@dataclass(frozen=True)
class Accepts:
    words: tuple[str | bool, ...]
    numbers: range
    pattern: str | None
    meaning: str | None  # of the pattern

    def value(self, key: str, given: object) -> object:
        """From text, or from a value of its own type."""
        text = as_text(given) if isinstance(given, str | int) else ""
        for word in self.words:
            if text.lower() == as_text(word):
                return word
        if re.fullmatch(r"-?[0-9]{1,9}", text) and int(text) in self.numbers:
            return int(text)
        if self.pattern and isinstance(given, str) and re.fullmatch(self.pattern, given.upper()):
            return given.upper()
        numbers = [f"a whole number from {self.numbers[0]} to {self.numbers[-1]}"] if self.numbers else []
        kinds = [*numbers, *filter(None, [self.meaning]), *map(as_text, self.words)]
        raise SettingsError(f"{key} cannot be {given!r:.60}. Give {', or '.join(kinds)}.")


def option(
    default: Any,
    *others: str | bool,
    numbers: range = range(0),
    pattern: str | None = None,
    meaning: str | None = None,
) -> Any:
    """A field that a user may set: to its default, one of the `others`, a number, or text of some pattern."""
    own = (default,) if isinstance(default, str | bool) and default != "" else ()
    return field(default=default, metadata={"accepts": Accepts((*own, *others), numbers, pattern, meaning)})


def flag(default: bool = False) -> Any:
    return option(default, not default)


def options_of(framing: Any) -> dict[str, Accepts]:
    """By their names in Python."""
    return {each.name: each.metadata["accepts"] for each in fields(framing) if each.metadata}


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def key_of(name: str) -> str:
    return name.replace("_", "-")
