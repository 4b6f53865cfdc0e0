"""The classifier study's tables and figures."""

import logging
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from pfdemod.core.arrays import Doubles
from pfdemod.core.classifiers.modulations import MODULATIONS, observe
from pfdemod.tools.studies.classifiers_trials import ROWS, SNRS_DB, Design, run_trial
from pfdemod.tools.studies.report import figure, prepare_folder, run_all, write_csv

log = logging.getLogger(__name__)

SCATTER_SNRS_DB = (0, 2, 10, 20)
SCATTER_SIGNALS = 100


def run_study(design: Design, out: Path, jobs: int) -> None:
    prepare_folder(out, ["features", "accuracy", "timing"])
    tasks = list(product(SNRS_DB, range(design.repeats)))
    outcomes = np.array(run_all(partial(run_trial, design), tasks, "Classifiers", jobs))
    # Each of the four is (classifier, SNR, repeat).
    one, several, fit_ms, decide_us = outcomes.T.reshape(4, len(ROWS), len(SNRS_DB), design.repeats)
    _report_features(out, design.seed)
    _report_accuracy(out, {1: one, design.observations: several})
    _report_timing(out, fit_ms, decide_us)
    log.info("wrote the figures and tables to %s", out)


def _report_features(out: Path, seed: int) -> None:
    rng, rows = np.random.default_rng(seed), []
    with figure(out / "features.png", 10, 2.9) as drawing:
        panels = drawing.subplots(1, len(SCATTER_SNRS_DB))
        for axes, snr_db in zip(panels, SCATTER_SNRS_DB, strict=True):
            for modulation, points in zip(MODULATIONS, observe(SCATTER_SIGNALS, snr_db, rng), strict=True):
                axes.plot(*points.T, ".", markersize=2.5, label=modulation)
                place = {"snr_db": snr_db, "modulation": modulation}
                rows += [place | {"shannon": x, "exponential": y} for x, y in points.tolist()]
            axes.set(title=f"{snr_db} dB", xlabel="Shannon entropy, bits")
        panels[0].set_ylabel("exponential entropy")
        panels[0].legend(markerscale=3, handletextpad=0)
    write_csv(out / "features.csv", rows)


def _report_accuracy(out: Path, accuracies: dict[int, Doubles]) -> None:
    """A table and a panel for each number of observations."""
    rows = []
    with figure(out / "accuracy.png", 10, 3.4) as drawing:
        panels = drawing.subplots(1, len(accuracies), sharey=True, squeeze=False)[0]
        for axes, (observations, accuracy) in zip(panels, accuracies.items(), strict=True):
            title = (
                "One observation" if observations == 1 else f"{observations} observations: interval or mean"
            )
            print(f"\n{title}, % right\n{'SNR, dB':14}", *(f"{snr_db:5}" for snr_db in SNRS_DB))
            for name, repeats in zip(ROWS, accuracy, strict=True):
                mean, low, high = _mean_and_interval(repeats)
                print(f"{name:14}", *(f"{100 * share:5.1f}" for share in mean))
                axes.plot(SNRS_DB, mean, "o-", label=name)
                axes.fill_between(SNRS_DB, low, high, alpha=0.15)
                place = {"classifier": name, "observations": observations}
                rows += [
                    place | {"snr_db": snr_db, "accuracy": mean[i], "low": low[i], "high": high[i]}
                    for i, snr_db in enumerate(SNRS_DB)
                ]
            axes.set(title=title, xlabel="SNR, dB", xticks=SNRS_DB)
        panels[0].set_ylabel("accuracy")
        panels[-1].legend(loc="lower right")
    write_csv(out / "accuracy.csv", rows)


def _mean_and_interval(repeats: Doubles) -> Doubles:
    """Student's 95% interval over the repeats, which covers the luck of the training set too."""
    mean, margin = repeats.mean(axis=1), stats.t.ppf(0.975, repeats.shape[1] - 1) * stats.sem(repeats, axis=1)
    figures: Doubles = np.array([mean, mean - margin, mean + margin]).clip(0, 1).round(5)
    return figures


def _report_timing(out: Path, fit_ms: Doubles, decide_us: Doubles) -> None:
    rows = [
        {"classifier": name, "fit_ms": np.median(fit).round(2), "decide_us": np.median(decide).round(2)}
        for name, fit, decide in zip(ROWS, fit_ms, decide_us, strict=True)
    ]
    print(f"\n{'CPU time':14}{'to train, ms':>14}{'to decide, µs':>15}")
    for row in rows:
        print("{classifier:14}{fit_ms:14.2f}{decide_us:15.2f}".format_map(row))
    write_csv(out / "timing.csv", rows)
