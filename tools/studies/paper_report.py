"""Runs the published experiments and writes each figure as a plot and a table."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from rich.console import Console
from rich.table import Table

from pfdemod.tools.studies.paper_trials import (
    COMPARISONS,
    FIGURES,
    RULES,
    Design,
    Row,
    channels_of,
    compare_rules,
    vary_tuning,
)
from pfdemod.tools.studies.report import COLOURS, figure, prepare_folder, run_all, write_csv

R_TICKS = (-1, 0, 1)
TUNING_POINTS = 5  # values of r on each curve at which α and k are varied


def run_study(design: Design, out: Path, jobs: int) -> None:
    prepare_folder(out, [*(f"figure-{number}" for number in FIGURES), "tuning"])
    channels = {number: channels_of(number, design) for number in FIGURES}
    distinct = list(dict.fromkeys(channel for group in channels.values() for channel in group))
    results = run_all(partial(compare_rules, design), distinct, "Figures 1-8", jobs)
    measured = dict(zip(distinct, results, strict=True))
    tables = {number: [measured[channel] for channel in group] for number, group in channels.items()}
    for number, rows in tables.items():
        write_csv(out / f"figure-{number}.csv", rows)
        draw = _draw_comparison if number in COMPARISONS else _draw_family
        draw(out / f"figure-{number}.png", number, rows)

    stride = max(1, design.r_steps // (TUNING_POINTS - 1))
    sampled = [channel for number in COMPARISONS for channel in channels[number][::stride]]
    tuning = [row for rows in run_all(partial(vary_tuning, design), sampled, "α and k", jobs) for row in rows]
    write_csv(out / "tuning.csv", tuning)
    _draw_tuning(out / "tuning.png", tuning, [measured[channel] for channel in sampled])
    Console().print(_summary(tables))


def _summary(tables: dict[int, list[Row]]) -> Table:
    table = Table("Figure", "best", *RULES, "literal − knn", title="Mean P* over each figure", box=None)
    for number, rows in tables.items():
        means = (f"{fmean(_column(rows, name)):.4f}" for name in ("best", *RULES))
        # Each point has its own test set, so their margins add in squares.
        margin = math.hypot(*(row["lead_high"] - row["lead"] for row in rows)) / len(rows)
        table.add_row(str(number), *means, f"{fmean(_column(rows, 'lead')):+.4f} ± {margin:.4f}")
    return table


def _draw_family(path: Path, number: int, rows: Sequence[Row]) -> None:
    family = FIGURES[number]
    with figure(path, 2.1 * len(family.values), 2.9) as drawing:
        panels = drawing.subplots(1, len(family.values), sharey=True)
        for axes, value in zip(panels, family.values, strict=True):
            _draw_curves(axes, _where(rows, **{family.parameter: value}))
            axes.set_title(f"{family.parameter} = {value:g}")
        panels[0].set_ylabel("P*")
        drawing.suptitle(f"Figure {number}. {family.title}")
        drawing.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _draw_comparison(path: Path, number: int, rows: Sequence[Row]) -> None:
    with figure(path, 8.4, 2.9) as drawing:
        curves, lead = drawing.subplots(1, 2)
        _draw_curves(curves, rows)
        curves.set_ylabel("P*")
        _draw_band(lead, rows, "lead", COLOURS[0])
        lead.axhline(0, color="black", linewidth=0.8)
        lead.set(xlabel="r", xticks=R_TICKS, ylabel="literal potential − k-NN")
        drawing.suptitle(f"Figure {number}. {FIGURES[number].title}")
        drawing.legend(*curves.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _draw_tuning(path: Path, tuning: Sequence[Row], untuned: Sequence[Row]) -> None:
    with figure(path, 8.4, 2.9) as drawing:
        panels = drawing.subplots(1, 2, sharey=True)
        for axes, rule, name in zip(panels, ("literal", "knn"), ("α", "k"), strict=True):
            settings = sorted(set(_column(_where(tuning, rule=rule), "setting")))
            means = [fmean(_column(_where(tuning, rule=rule, setting=s), "p_star")) for s in settings]
            axes.semilogx(settings, means, "o-", color=_colour(rule), label=RULES[rule])
            axes.axhline(fmean(_column(untuned, "default")), color=_colour("default"), label=RULES["default"])
            axes.axhline(fmean(_column(untuned, "best")), color="black", ls="--", lw=1, label="best possible")
            axes.set_xlabel(name)
            axes.legend(loc="lower right")
        panels[0].set_ylabel("mean P*")
        drawing.suptitle("The channels of Figures 6-8 at other settings")


def _draw_curves(axes: Axes, rows: Sequence[Row]) -> None:
    for rule, label in RULES.items():
        _draw_band(axes, rows, rule, _colour(rule), label)
    axes.plot(_column(rows, "r"), _column(rows, "best"), "k--", linewidth=1, label="best possible")
    axes.set(xlabel="r", xticks=R_TICKS)


def _draw_band(axes: Axes, rows: Sequence[Row], name: str, colour: str, label: str | None = None) -> None:
    r, low, high = (_column(rows, column) for column in ("r", f"{name}_low", f"{name}_high"))
    axes.fill_between(r, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.plot(r, _column(rows, name), color=colour, label=label)


def _colour(rule: str) -> str:
    return COLOURS[list(RULES).index(rule)]


def _column(rows: Sequence[Row], name: str) -> list[Any]:
    return [row[name] for row in rows]


def _where(rows: Sequence[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]
