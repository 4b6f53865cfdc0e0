"""Measures every frame of some files, and prints a result for each: as text, JSON lines or CSV."""

import csv
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.gdv.features import Measurement, measure
from pfdemod.core.gdv.frames import Pixels
from pfdemod.tools.gdv.batch import Place, expand, frames_of, warn, with_progress
from pfdemod.tools.text import printable, without_formulas

Fields = Mapping[str, Any]


class Measured(NamedTuple):
    place: Place
    pixels: Pixels
    measurement: Measurement


class Failed(NamedTuple):
    place: Place
    error: DataError


class Result(NamedTuple):
    """One frame's result, in each of the three forms."""

    text: str
    fields: Fields  # for JSON
    cells: Sequence[object]  # for CSV


def measure_file(file: str) -> Iterator[Measured | Failed]:
    for place, pixels in frames_of(file):
        if isinstance(pixels, DataError):
            yield Failed(place, pixels)
            continue
        try:
            yield Measured(place, pixels, measure(pixels))
        except DataError as error:
            warn(place, error)
            yield Failed(place, error)


def print_results(
    images: Sequence[str],
    result_of: Callable[[Measured], Result],
    columns: Sequence[str],
    as_json: bool,
    as_csv: bool,
) -> None:
    """`columns` names each result's cells. Ends with a `DataError` if any frame had no result."""
    if as_json and as_csv:
        raise SettingsError("choose one of --json and --csv")
    files, total, failures = expand(images), 0, 0
    if as_csv:
        _print_csv(["file", "frame", *columns, "error"])
    for file in with_progress(files, "Measuring"):
        for outcome in measure_file(file):
            total += 1
            place = outcome.place
            if isinstance(outcome, Failed):
                failures += 1
                error = str(outcome.error)
                result = Result("", {"error": error}, [None] * len(columns))
            else:
                error, result = None, result_of(outcome)
            if as_json:
                frame = {} if place.frame is None else {"frame": place.frame}
                print(json.dumps({"file": place.file, **frame, **result.fields}))
            elif as_csv:
                _print_csv([place.file, place.frame, *result.cells, error])
            elif result.text:
                print(f"{place}: {result.text}")
    if failures:
        raise DataError(f"{failures:,} of {total:,} frames gave no result")


def _print_csv(cells: Sequence[object]) -> None:
    plain = (printable(cell) if isinstance(cell, str) else cell for cell in cells)
    csv.writer(sys.stdout, lineterminator="\n").writerow(map(without_formulas, plain))
