"""What every study needs: parallel work behind a progress bar, tables and figures."""

import csv
import signal
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track

from pfdemod.tools.overwriting import guard_outputs

Task = TypeVar("Task")
Result = TypeVar("Result")

# Okabe and Ito's palette, which readers with any colour vision can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]

_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
}


def prepare_folder(out: Path, names: Sequence[str]) -> None:
    """Before the long work, make sure that a figure and a table can be saved under each name."""
    guard_outputs(study=[out / f"{name}{suffix}" for name in names for suffix in (".csv", ".png")])
    out.mkdir(parents=True, exist_ok=True)


def run_all(
    work: Callable[[Task], Result], tasks: Sequence[Task], title: str, jobs: int = -1
) -> list[Result]:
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


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches and in the common style, saved when the block ends."""
    with matplotlib.rc_context(_STYLE):
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        drawing.savefig(path, dpi=100)
