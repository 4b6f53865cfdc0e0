"""Symbol tables in text, `y1,y2[,label]`, as scripts and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.labels import as_labels
from pfdemod.protocols.recordings.recording import Block, Recording

MAX_LINE_BYTES = 1 << 16
OPENING_LINES = 200  # the layout is taken from these
SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma comes late, since it may be a decimal mark
LABEL_NAMES = {"label", "labels", "bit", "bits", "class"}
COUNTER_NAMES = {"", "#", "id", "index", "n", "t", "time", "timestamp", "unnamed: 0"}
WORDS = {"": math.nan, "na": math.nan, "n/a": math.nan, "null": math.nan, "true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Layout:
    separator: str
    header_lines: int  # before the first row of numbers
    names: list[str]  # of every column; empty without a header
    width: int
    channels: list[int]  # the columns that hold samples
    label: int | None

    @property
    def used(self) -> list[int]:
        return self.channels if self.label is None else [*self.channels, self.label]


def read_table(stream: BufferedReader, channels: int | None) -> Recording:
    batches = _batches_of_lines(stream)
    opening: list[str] = []
    while len(opening) < OPENING_LINES and (more := next(batches, None)) is not None:
        opening += more
    layout = _find_layout(opening[:OPENING_LINES], channels)
    blocks = _blocks(chain([opening[layout.header_lines :]], batches), layout)
    return Recording(blocks, len(layout.channels), labelled=layout.label is not None)


def _batches_of_lines(stream: BufferedReader) -> Iterator[list[str]]:
    rest = b""
    for chunk in raw.read_chunks(stream):
        if b"\0" in chunk:
            raise DataError("it is not UTF-8 text. Save the table as UTF-8; for raw samples, give --dtype.")
        data = rest + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        rest = data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise DataError(f"it has a line of over {MAX_LINE_BYTES:,} bytes. Write one symbol to a line.")
        yield data[:end].decode("utf-8-sig", "replace").splitlines()
    yield rest.decode("utf-8-sig", "replace").splitlines()


def _find_layout(lines: list[str], channels: int | None) -> Layout:
    separator = max(SEPARATORS, key=lambda separator: _rows_split_by(separator, lines))
    if not _rows_split_by(separator, lines):
        separator = ";"  # a single column
    rows = [_cells(line, separator) for line in lines]
    numeric = [n for n, cells in enumerate(rows) if _is_numeric(cells)]
    if not numeric:
        raise DataError(f"it has no row of numbers, such as y1,y2,label, in its first {OPENING_LINES} lines")
    above = [cells for cells in rows[: numeric[0]] if any(cells)]
    width = max(_filled_width(rows[n]) for n in numeric)
    names = [name.lower().lstrip("# ") for name in above[-1]] if above else []
    if _filled_width(names) >= width and (len(names) <= len(rows[numeric[0]]) + 1 or LABEL_NAMES & {*names}):
        return Layout(separator, numeric[0], names, len(names), *_columns_by_name(names))
    body = [rows[n] for n in numeric]
    return Layout(separator, numeric[0], [], width, *_columns_by_content(body, width, channels))


def _rows_split_by(separator: str, lines: list[str]) -> int:
    return sum(len(cells := _cells(line, separator)) > 1 and _is_numeric(cells) for line in lines)


def _columns_by_name(names: list[str]) -> tuple[list[int], int | None]:
    """`y1`, `y2`... if there are such; otherwise every column but the label and a counter."""
    label = next((column for column, name in enumerate(names) if name in LABEL_NAMES), None)
    numbered = {
        int(y[1]): column
        for column, name in enumerate(names)
        if (y := re.fullmatch(r"y[ _]?(\d{1,4})", name))
    }
    channels = [numbered[number] for number in sorted(numbered)]
    channels = channels or [
        column for column, name in enumerate(names) if name not in COUNTER_NAMES | LABEL_NAMES
    ]
    if not channels and label is not None:
        return [label], None  # a file of labels alone
    if not channels:
        raise DataError(f"none of its columns ({', '.join(names)}) holds samples. Name them y1, y2.")
    return channels, label


def _columns_by_content(
    rows: list[list[str]], width: int, channels: int | None
) -> tuple[list[int], int | None]:
    """With no header, the last column is the label if `channels` leaves it over, or if it looks like one."""
    if channels is not None:
        labelled = width == channels + 1
    else:
        last = (_number(cells[width - 1]) for cells in rows if len(cells) >= width)
        labelled = width > 1 and all(
            value in (-1, 0, 1) or value is None or math.isnan(value) for value in last
        )
    return (list(range(width - 1)), width - 1) if labelled else (list(range(width)), None)


def _blocks(batches: Iterator[list[str]], layout: Layout) -> Iterator[Block]:
    line_number = layout.header_lines + 1
    for lines in batches:
        values = _parse_at_once(lines, layout)
        if values is None:
            values = _parse_line_by_line(lines, layout, line_number)
        line_number += len(lines)
        if len(values):
            samples = np.ascontiguousarray(values[:, : len(layout.channels)])
            yield Block(samples, None if layout.label is None else as_labels(values[:, -1]))


def _parse_at_once(lines: list[str], layout: Layout) -> Doubles | None:
    """numpy's parser, for a batch with nothing odd in it but empty labels."""
    separator = layout.separator
    if not any(line.strip() for line in lines):
        return None
    if layout.label == layout.width - 1:
        lines = [line + "-1" if line[-1:] == separator != " " else line for line in lines]
    with suppress(ValueError):
        values = np.loadtxt(
            lines, delimiter=separator.strip(" ") or None, comments=None, quotechar='"', ndmin=2
        )
        if values.shape[1] != layout.width:
            return None
        if layout.label is None or np.isin(values[:, layout.label], (-1, 0, 1)).all():
            return values[:, layout.used]
    return None


def _parse_line_by_line(lines: list[str], layout: Layout, first_line_number: int) -> Doubles:
    rows = []
    for line_number, line in enumerate(lines, first_line_number):
        cells = _cells(line, layout.separator)
        if any(cells) and not line.startswith("#") and [cell.lower() for cell in cells] != layout.names:
            rows.append(_parse_row(cells, layout, line_number))
    return np.array(rows, np.float64)


def _parse_row(cells: list[str], layout: Layout, line_number: int) -> list[float]:
    if len(cells) <= max(layout.channels) or _filled_width(cells) > layout.width:
        raise DataError(
            f"line {line_number} has {len(cells)} values, where the table has {layout.width} columns"
        )
    row = []
    for column in layout.used:
        cell = cells[column] if column < len(cells) else ""
        if (value := _number(cell)) is None:
            raise DataError(f"line {line_number}: {cell[:40]!r} is not a number")
        if column == layout.label and value not in (-1, 0, 1) and not math.isnan(value):
            raise DataError(
                f"line {line_number}: the label {cell!r} is not 0 or 1, nor -1 or empty for unknown"
            )
        row.append(value)
    return row


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip().removeprefix("# ")
    return [
        cell.strip()
        for cell in next(csv.reader([line[:MAX_LINE_BYTES]], delimiter=separator, skipinitialspace=True))
    ]


def _filled_width(cells: list[str]) -> int:
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _is_numeric(cells: list[str]) -> bool:
    """At least half are numbers: a row may carry a time or a remark."""
    filled = [cell for cell in cells if cell]
    return bool(filled) and 2 * sum(_number(cell) is not None for cell in filled) > len(filled)


def _number(cell: str) -> float | None:
    if cell.lower() in WORDS:
        return WORDS[cell.lower()]
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
