"""Frames as files."""

import csv
import io
import json
from collections.abc import Iterable

from pfdemod.tools.dashboard.entry import NAMES, NUMBERS, Record
from pfdemod.tools.text import without_formulas

COLUMNS = (
    *("utc", "clock", "source", "stream", "sender", *NAMES, *NUMBERS, "length", "text", "frame"),
    *("alternatives", "satellite", "norad", "inputs", "fields"),
)


def as_json_lines(records: Iterable[Record]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_csv(records: Iterable[Record]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for record in records:
        cells = record | {
            "alternatives": " ".join(each["frame"] for each in record["alternatives"]),
            "inputs": " + ".join(record["inputs"]),
            "fields": json.dumps(record["fields"]) if record["fields"] else None,
        }
        writer.writerow(without_formulas(cells[key]) for key in COLUMNS)
    return file.getvalue().encode("utf-8-sig")  # the mark makes Excel read UTF-8
