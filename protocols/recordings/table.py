"""Symbol tables in text, `y1,y2[,label]`, as scripts and spreadsheets save them."""

from codecs import getincrementaldecoder
from collections.abc import Iterator
from io import BufferedReader, IncrementalNewlineDecoder
from itertools import chain

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.labels import as_labels
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.table_layout import (
    Layout,
    filled_width,
    find_layout,
    is_comment,
    is_label,
    number,
    split_cells,
)

MAX_LINE_BYTES = 1 << 16
OPENING_LINES = 200  # the layout is taken from these
_LABEL_WORDS = {"": -1, "NA": -1, "TRUE": 1, "FALSE": 0, "True": 1, "False": 0}


def read_table(stream: BufferedReader, channels: int | None) -> Recording:
    batches = _batches_of_lines(stream)
    opening = ""
    while opening.count("\n") < OPENING_LINES and (more := next(batches, None)) is not None:
        opening += more
    lines = opening.removesuffix("\n").split("\n", OPENING_LINES)
    layout = find_layout(lines[:OPENING_LINES], channels)
    blocks = _blocks(chain(["\n".join(lines[layout.header_lines :]) + "\n"], batches), layout)
    return Recording(blocks, len(layout.channels), labelled=layout.label is not None)


def _batches_of_lines(stream: BufferedReader) -> Iterator[str]:
    """Whole lines, each of which ends in a line feed."""
    decoder = IncrementalNewlineDecoder(getincrementaldecoder("utf-8-sig")("replace"), translate=True)
    rest = ""
    for chunk in raw.read_chunks(stream):
        if b"\0" in chunk:
            raise DataError("it is not UTF-8 text. Save the table as UTF-8; for raw samples, give --dtype.")
        text = rest + decoder.decode(chunk).replace("\ufeff", "")  # joined files have a mark at each join
        _refuse_long_lines(text)
        end = text.rfind("\n") + 1
        rest = text[end:]
        if end:
            yield text[:end]
    if rest := rest + decoder.decode(b"", final=True):
        yield rest.removesuffix("\n") + "\n"


def _refuse_long_lines(text: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE_BYTES:
        start = text.rfind("\n", start, start + MAX_LINE_BYTES + 1) + 1
        if not start:
            raise DataError(f"it has a line of over {MAX_LINE_BYTES:,} bytes. Write one symbol to a line.")


def _blocks(batches: Iterator[str], layout: Layout) -> Iterator[Block]:
    line_number = layout.header_lines + 1
    for text in batches:
        lines = _for_numpy(text, layout).split("\n")
        values, fault = None if _would_mislead_numpy(text, layout) else _parse_at_once(lines, layout), None
        if values is None:
            values, fault = _parse_line_by_line(text.split("\n"), layout, line_number)
        line_number += len(lines) - 1
        if len(values):
            samples = np.ascontiguousarray(values[:, : len(layout.channels)])
            yield Block(samples, None if layout.label is None else as_labels(values[:, -1]))
        if fault:
            raise fault


def _would_mislead_numpy(text: str, layout: Layout) -> bool:
    """It misses a comment's mark in a column that it passes over, and takes pandas' header for a row."""
    starts = ["#"] if "#" in text else []
    if "".join(layout.names).isdecimal():
        starts.append(layout.separator.join(layout.names) + "\n")
    return text.isspace() or any(f"\n{start}" in f"\n{text}" for start in starts)


def _for_numpy(text: str, layout: Layout) -> str:
    """With decimal points, and numbers for the usual words and gaps in a last column of labels."""
    separator = layout.separator
    if separator != ",":
        text = text.replace(",", ".")
    if layout.label == layout.width - 1 and separator != " ":
        for word, label in _LABEL_WORDS.items():
            if word[:1] in text:  # one letter is found much faster than a word
                text = text.replace(f"{separator}{word}\n", f"{separator}{label}\n")
    return text


def _parse_at_once(lines: list[str], layout: Layout) -> Doubles | None:
    """numpy's parser. None if any line needs a closer look."""
    # Columns that are not used may hold any text; as fields of no size, they still count toward the width.
    used = set(layout.used)
    fields = [(str(column), "f8" if column in used else "U0") for column in range(layout.width)]
    delimiter = layout.separator.strip(" ") or None
    try:
        rows = np.loadtxt(lines, fields, comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except ValueError:
        return None
    # An open quote swallows lines. The first test spares the count.
    if len(rows) < len(lines) - 1 and len(rows) < len(lines) - lines.count(""):
        return None
    values: Doubles = np.stack([rows[str(column)] for column in layout.used], 1)
    labels = values[:, len(layout.channels) :]
    return values if np.all((labels == 0) | (np.abs(labels) == 1) | np.isnan(labels)) else None


def _parse_line_by_line(
    lines: list[str], layout: Layout, first_line_number: int
) -> tuple[Doubles, DataError | None]:
    """The rows up to any bad line, and what is wrong with that."""
    rows = []
    for line_number, line in enumerate(lines, first_line_number):
        cells = split_cells(line, layout.separator)
        if any(cells) and not is_comment(line, cells) and [cell.lower() for cell in cells] != layout.names:
            try:
                rows.append(_parse_row(cells, layout, line_number))
            except DataError as fault:
                return np.array(rows, np.float64), fault
    return np.array(rows, np.float64), None


def _parse_row(cells: list[str], layout: Layout, line_number: int) -> list[float]:
    if len(cells) <= max(layout.channels) or filled_width(cells) > layout.width:
        raise DataError(
            f"line {line_number} has {len(cells)} values, where the table has {layout.width} columns"
        )
    row = []
    for column in layout.used:
        cell = cells[column] if column < len(cells) else ""
        if (value := number(cell)) is None:
            raise DataError(f"line {line_number}: {cell[:40]!r} is not a number")
        if column == layout.label and not is_label(value):
            raise DataError(
                f"line {line_number}: the label {cell[:40]!r} is not 0 or 1, nor -1 or empty for unknown"
            )
        row.append(value)
    return row
