"""The words of docs/guides/service.md, so that what is tried is what the reader is told."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs/guides"
TEXT = (DOCS / "service.md").read_text()


def blocks(heading: str, text: str = TEXT) -> list[str]:
    section = re.split(r"\n##+ ", text.partition(f"# {heading}\n")[2])[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


def row(task: str) -> list[str]:
    """What is to be typed, in the table's row for that task."""
    (line,) = (line for line in TEXT.splitlines() if line.startswith(f"| {task}"))
    return re.findall(r"`(.*?)`", line)
