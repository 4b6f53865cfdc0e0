"""Streams as text: one set of columns for the live table and for plain lines."""

from collections.abc import Callable, Mapping, Sequence

from rich import box
from rich.console import JustifyMethod
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pfdemod.tools.text import printable
from pfdemod.tools.watch.destinations import COUNTS
from pfdemod.tools.watch.station import Mood, Route
from pfdemod.tools.watch.streams import Stream, address, as_number
from pfdemod.tools.watch.troubles import span

Row = dict[str, str]

NOTHING = "-"
STATE_STYLES = {
    "locked": "green",
    "unknown": "yellow",
    "untrained": "yellow",
    "acquiring": "yellow",
    "no-signal": "red",
    "stalled": "red",
    "rejected": "red",
    "stale": "dim",
}
MOOD_STYLES: dict[Mood, str] = {
    "good": "green",
    "idle": "",
    "warning": "yellow",
    "fault": "red",
    "stale": "dim",
}
_LEFT_ALIGNED = ("stream", "destination", "source", "state", "label", "steady")
_MAY_WRAP = ("stream", "destination", "source", "dB", "label", "steady")


def describe(stream: Stream, now: float, with_source: bool = False) -> Row:
    row = {"stream": printable(stream.name)}
    if with_source:
        row["source"] = printable(address(stream.source))
    row["state"] = printable(stream.state(now))
    if stream.is_gdv:
        row |= _gdv_columns(stream)
    else:
        row |= _packet_columns(stream, now) if stream.carries_packets else _symbol_columns(stream, now)
    row["rate"] = NOTHING if stream.is_stale(now) else _show(stream.number("rate"), _per_second)
    return row | _counts(stream, "gaps", "lost", "rejected")


def describe_route(route: Route) -> Row:
    counts = {key: str(getattr(route.destination, key)) for key in COUNTS}
    return {"destination": printable(route.label), "state": route.destination.state, **counts}


def as_line(row: Mapping[str, str]) -> str:
    (_, name), *rest = row.items()
    return f"{name}: " + ", ".join(f"{column} {value}" for column, value in rest)


def as_table(rows: Sequence[Mapping[str, str]], moods: Sequence[Mood]) -> Padding:
    """Rows with the same columns. Cells are `Text`, so that no name is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, expand=True)
    for column in rows[0]:
        justify: JustifyMethod = "left" if column in _LEFT_ALIGNED else "right"
        table.add_column(column, justify=justify, overflow="fold", no_wrap=column not in _MAY_WRAP)
    for row, mood in zip(rows, moods, strict=True):
        styles = {"stream": "bold", "state": MOOD_STYLES[mood]}
        cells = (Text(value, styles.get(column, "")) for column, value in row.items())
        table.add_row(*cells, style="dim" if mood == "stale" else None)
    return Padding(table, (1, 0, 0, 0))


def short(value: float) -> str:
    """At most four digits and a prefix: 12.3k."""
    for size, prefix in (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{prefix}"
    return f"{value:.3g}"


def _packet_columns(stream: Stream, now: float) -> Row:
    return {
        "heard": _show(stream.heard_age(now), span),
        "frames": _show(stream.number("frames"), "{:.0f}".format),
        "SNR": _show(stream.snr_db(), "{:z.1f}".format),
        "P*": _show(stream.p_star(now), "{:.4f}".format),
    }


def _symbol_columns(stream: Stream, now: float) -> Row:
    p_star, low, high = stream.p_star(now), stream.number("p_star_low"), stream.number("p_star_high")
    levels = stream.stats.get("level_db")
    levels = levels[:8] if isinstance(levels, list) else []
    return {
        "P*": _show(p_star, "{:.4f}".format),
        "+/-": NOTHING if p_star is None or low is None or high is None else f"{(high - low) / 2:.4f}",
        "dB": " ".join(_show(as_number(level), "{:z.0f}".format) for level in levels) or NOTHING,
        **_counts(stream, "symbols"),
    }


def _gdv_columns(stream: Stream) -> Row:
    label = "unknown" if stream.stats.get("last_unknown") else stream.text("label")
    return {
        "label": printable(label or NOTHING),
        "steady": printable(stream.text("steady_label") or NOTHING),
        **_counts(stream, "frames", "errors", "unknown"),
    }


def _counts(stream: Stream, *keys: str) -> Row:
    return {key: _show(stream.number(key), short) for key in keys}


def _per_second(rate: float) -> str:
    return f"{short(rate)}/s"


def _show(value: float | None, form: Callable[[float], str]) -> str:
    return NOTHING if value is None else form(value)
