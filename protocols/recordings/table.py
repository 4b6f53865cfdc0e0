"""Symbol tables in text, `y1,y2[,label]`, as scripts and spreadsheets save them."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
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


def read_table(stream: BufferedReader, channels: int | None) -> Recording:
    batches = _batches_of_lines(stream)
    opening: list[str] = []
    while len(opening) < OPENING_LINES and (more := next(batches, None)) is not None:
        opening += more
    layout = find_layout(opening[:OPENING_LINES], channels)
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
        lines = data[:end].decode("utf-8-sig", "replace").splitlines()
        if max(len(rest), max(map(len, lines), default=0)) > MAX_LINE_BYTES:
            raise DataError(f"it has a line of over {MAX_LINE_BYTES:,} bytes. Write one symbol to a line.")
        yield lines
    yield rest.decode("utf-8-sig", "replace").splitlines()


def _blocks(batches: Iterator[list[str]], layout: Layout) -> Iterator[Block]:
    line_number = layout.header_lines + 1
    for lines in batches:
        values = _parse_at_once(lines, layout)
        fault = None
        if values is None:
            values, fault = _parse_line_by_line(lines, layout, line_number)
        line_number += len(lines)
        if len(values):
            samples = np.ascontiguousarray(values[:, : len(layout.channels)])
            yield Block(samples, None if layout.label is None else as_labels(values[:, -1]))
        if fault:
            raise fault


def _parse_at_once(lines: list[str], layout: Layout) -> Doubles | None:
    """numpy's parser, for a batch with nothing odd in it but empty labels and decimal commas."""
    separator = layout.separator
    if not any(line.strip() for line in lines):
        return None
    if separator != ",":
        lines = [line.replace(",", ".") for line in lines]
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
                f"line {line_number}: the label {cell!r} is not 0 or 1, nor -1 or empty for unknown"
            )
        row.append(value)
    return row
