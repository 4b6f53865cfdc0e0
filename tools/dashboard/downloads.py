"""Frames as files."""

import csv
import io
import json
from collections.abc import Iterable

from pfdemod.tools.dashboard.frames import FIELDS, Record
from pfdemod.tools.text import without_formulas


def as_json_lines(records: Iterable[Record]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_csv(records: Iterable[Record]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow([*FIELDS, "alternatives"])
    for record in records:
        others = " ".join(each["frame"] for each in record["alternatives"])
        writer.writerow(map(without_formulas, [*(record[key] for key in FIELDS), others]))
    return file.getvalue().encode("utf-8-sig")  # the mark makes Excel read UTF-8
