"""How every benchmark is timed and shown."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One figure, beside a peer's from the same run."""

    what: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None


def best_rate(run: Callable[[], object], items: int, repeats: int = 5) -> float:
    """Items a second in the quickest run: other work on the machine only ever slows one down."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return items / min(seconds)


def show(rows: Iterable[Row]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print("| What | pfdemod | Peer | Peer's figure | Ratio |\n|---|--:|---|--:|--:|")
    for row in rows:
        theirs = "" if row.theirs is None else _figure(row.theirs, row.unit)
        ratio = _digits(row.ours / row.theirs) if row.theirs else ""
        print(f"| {row.what} | {_figure(row.ours, row.unit)} | {row.peer} | {theirs} | {ratio} |", flush=True)


def _figure(value: float, unit: str) -> str:
    for scale, prefix in ((1e6, "M "), (1e3, "k ")):
        if value >= scale:
            return f"{_digits(value / scale)} {prefix}{unit}"
    return f"{_digits(value)} {unit}"


def _digits(value: float) -> str:
    """Three of them, with no exponent."""
    return f"{float(f'{value:.3g}'):,g}"
