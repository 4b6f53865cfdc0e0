"""What every study needs: parallel work behind a progress bar, tables and figures."""

import csv
import signal
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from pfdemod.tools.figures import COLOURS, figure
from pfdemod.tools.overwriting import guard_outputs

__all__ = ["COLOURS", "figure", "prepare_folder", "run_all", "write_csv"]

Task = TypeVar("Task")
Result = TypeVar("Result")


def prepare_folder(out: Path, names: Sequence[str]) -> None:
    """Before the long work, make sure that a figure and a table can be saved under each name."""
    guard_outputs(study=[out / f"{name}{suffix}" for name in names for suffix in (".csv", ".png")])
    out.mkdir(parents=True, exist_ok=True)


def run_all(work: Callable[[Task], Result], tasks: Sequence[Task], title: str, jobs: int) -> list[Result]:
    """`work` on each task, in order, on every core, with a progress bar on standard error."""
    # Ctrl-C is for this process, which then stops the workers. They inherit the deafness as they start.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        results = Parallel(n_jobs=jobs, return_as="generator")(delayed(work)(task) for task in tasks)
    finally:
        signal.signal(signal.SIGINT, handler)
    warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # joblib's advice after Ctrl-C
    return list(track(results, title, total=len(tasks), console=Console(stderr=True)))


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """The first row's keys name the columns."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
