"""Finds a symbol table's separator, header and columns from its opening lines."""

import csv
import math
import re
from dataclasses import dataclass

from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError

SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma comes late, since it may be a decimal mark
LABEL_NAMES = {"label", "labels", "bit", "bits", "class"}
# What R, pandas and spreadsheets write for a missing value, and for the two bits.
MISSING = ("", "na", "n/a", "null", "#n/a", "#value!", "#div/0!", "#num!", "#ref!", "#name?")
WORDS = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
_COUNTER_NAME = re.compile(r"|#|id|idx|index|n|no\.?|sample|unnamed: 0|t|t[ _(\[].*s\W?|time.*")
_CHANNEL_NAME = re.compile(r"y[ _]?(\d{1,4})\b")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    header_lines: int  # before the first row of numbers
    names: Row  # in lower case; empty without a header
    width: int
    channels: list[int]  # the columns that hold samples
    label: int | None

    @property
    def used(self) -> list[int]:
        return self.channels if self.label is None else [*self.channels, self.label]


def find_layout(lines: list[str], channels: int | None) -> Layout:
    separator = _find_separator(lines)
    rows = [split_cells(line, separator) for line in lines]
    numeric = [n for n, row in enumerate(rows) if _is_numeric(row) and not is_comment(lines[n], row)]
    if not numeric:
        raise DataError("it has no row of numbers, such as y1,y2,label, near its start")
    if len(numeric) > 1 and _is_pandas_header(rows[numeric[0]], rows[numeric[1]]):
        names = rows[numeric.pop(0)]
    else:
        names = _find_names(lines[: numeric[0]], separator, rows[numeric[0]])
    width = max(len(names), *(filled_width(rows[n]) for n in numeric))
    columns = [[rows[n][column] for n in numeric if column < len(rows[n])] for column in range(width)]
    samples, label = _assign_columns(names, columns, channels)
    if len(samples) > MAX_CHANNELS:
        raise DataError(
            f"it has {len(samples):,} columns of numbers, and a symbol has at most {MAX_CHANNELS} values. "
            "Write one symbol to a line, and name its columns y1, y2."
        )
    _refuse_thousands([cell for column in samples for cell in columns[column]])
    return Layout(separator, numeric[0], names, width, samples, label)


def split_cells(line: str, separator: str) -> Row:
    if separator == " ":
        line = line.strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def filled_width(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row) if cell), default=0)


def is_comment(line: str, row: Row) -> bool:
    return line.startswith("#") and row[0].lower() not in WORDS


def number(cell: str) -> float | None:
    """NaN for a missing value; None for text."""
    if cell.lower() in WORDS:
        return WORDS[cell.lower()]
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def is_label(value: float | None) -> bool:
    return value is not None and (value in (-1, 0, 1) or math.isnan(value))


def _find_separator(lines: list[str]) -> str:
    """The one that splits the most lines into numbers. For a single column any will do."""

    def rows_of_numbers(separator: str) -> int:
        return sum(len(row := split_cells(line, separator)) > 1 and _is_numeric(row) for line in lines)

    return max(SEPARATORS, key=rows_of_numbers)


def _is_numeric(row: Row) -> bool:
    """Most cells are numbers: a row may carry a time or a remark."""
    filled = [cell for cell in row if cell]
    return 2 * sum(number(cell) is not None for cell in filled) > len(filled)


def _is_pandas_header(row: Row, next_row: Row) -> bool:
    """pandas numbers the columns that have no name, after an empty cell for its index."""
    names = row[1:] if row[0] == "" else row
    counts_up = len(names) > 1 and names == [str(n) for n in range(len(names))]
    return counts_up and (row[0] == "" or "." in next_row[0])


def _find_names(lines: list[str], separator: str, first_row: Row) -> Row:
    """The header may have a title above it, and units below."""
    headers: list[Row] = []
    for line_number, line in enumerate(lines, 1):
        row = split_cells(line.lower().removeprefix("#"), separator)
        familiar = any(name in LABEL_NAMES or _CHANNEL_NAME.match(name) for name in row)
        if familiar and len(row) >= filled_width(first_row):
            return row
        if filled_width(first_row) <= filled_width(row) <= len(first_row) + 1:
            text = [cell for cell in row if number(cell) is None]
            if len(text) == sum(map(bool, row)):
                headers.append(row)
            elif text and line_number == len(lines) and not line.startswith("#"):
                raise DataError(f"line {line_number}: {text[0][:40]!r} is not a number")
    return next((row for row in headers if len(row) == len(first_row)), [])


def _assign_columns(names: Row, columns: list[Row], channels: int | None) -> tuple[list[int], int | None]:
    """The samples are `y1`, `y2`... if there are such, or else all numbers but a counter and the label.

    An unnamed label is the last column, if `channels` leaves that over or if it holds nothing but labels.
    """
    label = next((column for column, name in enumerate(names) if name in LABEL_NAMES), None)
    numbered = {int(y[1]): column for column, name in enumerate(names) if (y := _CHANNEL_NAME.match(name))}
    if numbered:
        return [numbered[n] for n in sorted(numbered)], label
    others = {label, *(column for column, name in enumerate(names) if _COUNTER_NAME.fullmatch(name))}
    samples = [
        column
        for column, cells in enumerate(columns)
        if column not in others and any(cell and number(cell) is not None for cell in cells)
    ]
    if not samples and label is not None:
        return [label], None  # a file of labels alone
    if not samples:
        raise DataError(f"none of its columns ({', '.join(names):.200}) holds samples. Name them y1, y2.")
    looks_like_labels = len(samples) > 1 and all(is_label(number(cell)) for cell in columns[samples[-1]])
    if label is None and (looks_like_labels if channels is None else channels == len(samples) - 1):
        label = samples.pop()
    return samples, label


def _refuse_thousands(cells: list[str]) -> None:
    """Beside 984, and with no 0.5 or 1.25 in sight, 1.581 may well be over a thousand."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if marked and grouped and any(re.fullmatch(r"[-+]?\d{3}", cell) for cell in cells):
        raise DataError(f"{marked[0]!r} may hold a thousands separator. Save the numbers without any.")
