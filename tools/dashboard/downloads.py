"""Frames as files."""

import csv
import io
import json
import re
from collections.abc import Iterable

from pfdemod.tools.dashboard.frames import FIELDS, Record

# Where a spreadsheet would see a formula begin. In many countries it splits lines at semicolons.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")


def as_json_lines(records: Iterable[Record]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_csv(records: Iterable[Record]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(FIELDS)
    writer.writerows([_harmless(record[key]) for key in FIELDS] for record in records)
    return file.getvalue().encode("utf-8-sig")  # the mark makes Excel read UTF-8


def _harmless(cell: object) -> object:
    return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell
