"""Names and counts as text for people. A name may come from anywhere, and hold anything."""

import re
import sys

from pfdemod.protocols.letters import is_text

# Where a spreadsheet would see a formula begin. In many countries it splits lines at semicolons.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def shown(name: str) -> str:
    """A file's name, in quotes if it holds a line end or bytes that are no text."""
    return name if all(map(is_text, name)) else repr(name)


def printable(text: str) -> str:
    """With anything that could steer a terminal, or that its encoding lacks, spelled out."""
    plain = "".join(each if is_text(each) else ascii(each)[1:-1] for each in text)
    encoding = sys.stdout.encoding or "utf-8"
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def without_formulas(cell: object) -> object:
    """For CSV: a ' goes before any text that a spreadsheet would run."""
    return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def counting_order(name: str) -> list[str | int]:
    """A key for sorting, so that rx-2 comes before rx-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", name))]
