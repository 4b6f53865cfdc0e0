"""The words of docs/operating.md, so that what is tried is what the reader is told."""

import re
from pathlib import Path

TEXT = (Path(__file__).parents[2] / "docs" / "operating.md").read_text()


def section(heading: str) -> str:
    return re.split(r"\n##+ ", TEXT.partition(f"# {heading}\n")[2])[0]


def blocks(heading: str) -> list[str]:
    return re.findall(r"```\w+\n(.*?)```", section(heading), re.DOTALL)


def row(task: str) -> list[str]:
    """What is to be typed, in the table's row for that task."""
    (line,) = (line for line in TEXT.splitlines() if line.startswith(f"| {task}"))
    return re.findall(r"`(.*?)`", line)
