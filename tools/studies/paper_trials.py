"""The experiments of Troickiy and Yakubov (CEUR-WS Vol-2081, paper 27): what is run, and how it is scored."""

import math
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.stats import binomtest

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.settings import Settings
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.channels import Published

Row = dict[str, Any]

RULES = {"literal": "potential, literal", "default": "potential, default", "knn": "k-NN"}
TUNING_ALPHAS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
TUNING_KS = (1, 3, 11, 31, 101, 301)
Z_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Design:
    """What the publication fixes (train, r_steps) and what it leaves open (the rest)."""

    train: int
    test: int
    r_steps: int
    sigma: float
    alpha: float
    k: int
    seed: int

    def __post_init__(self) -> None:
        Settings(alpha=self.alpha, k=self.k)  # refused here, rather than in every worker
        if self.k > self.train:
            raise SettingsError(f"k = {self.k} is more than the {self.train} training symbols")

    @property
    def correlations(self) -> list[float]:
        return [round(float(r), 6) + 0.0 for r in np.linspace(-1, 1, self.r_steps + 1)]


@dataclass(frozen=True)
class Family:
    """One figure: a curve of P* against r for each value of one parameter."""

    title: str
    channel: Published
    parameter: str
    values: tuple[float, ...]

    def curve(self, value: float, design: Design) -> list[Published]:
        channel = replace(self.channel, sigma=design.sigma, **{self.parameter: value})
        return [replace(channel, r=r) for r in design.correlations]


_RISING, _FALLING = (0.0, 0.5, 1.0, 1.5, 5.0), (0.0, -0.5, -1.0, -1.5, -5.0)
FIGURES = {
    1: Family("No common noise, a = 1", Published(a=1.0, h=0.0, zeta=0.0), "b", (0.0, 1.0, 3.0, 5.0)),
    2: Family("a = 1, b = 1, h ≥ 0", Published(a=1.0, b=1.0), "h", _RISING),
    3: Family("a = 1, b = 1, h ≤ 0", Published(a=1.0, b=1.0), "h", _FALLING),
    4: Family("a = 1, b = 2, h ≥ 0", Published(a=1.0, b=2.0), "h", _RISING),
    5: Family("a = 1, b = 2, h ≤ 0", Published(a=1.0, b=2.0), "h", _FALLING),
    6: Family("a = 1, b = 2, h = 0", Published(a=1.0, b=2.0), "h", (0.0,)),
    7: Family("a = 1, b = 2, h = 1", Published(a=1.0, b=2.0), "h", (1.0,)),
    8: Family("a = 1, b = 2, h = 5", Published(a=1.0, b=2.0), "h", (5.0,)),
}
COMPARISONS = (6, 7, 8)


def channels_of(number: int, design: Design) -> list[Published]:
    family = FIGURES[number]
    return [channel for value in family.values for channel in family.curve(value, design)]


def compare_rules(design: Design, channel: Published) -> Row:
    """Every rule's P* with its 95% Wilson interval, and the literal potential's lead over k-NN."""
    trial = Trial(design, channel)
    hits = {
        "literal": trial.potential_hits(design.alpha),
        "default": trial.potential_hits(None),
        "knn": trial.vote_hits(design.k),
    }
    row: Row = {"a": channel.a, "b": channel.b, "h": channel.h, "r": channel.r, "best": channel.best_accuracy}
    for rule in RULES:
        interval = binomtest(int(hits[rule].sum()), design.test).proportion_ci(method="wilson")
        row |= {rule: hits[rule].mean(), f"{rule}_low": interval.low, f"{rule}_high": interval.high}
    # Both rules met the same symbols, so the difference is paired.
    lead = hits["literal"].astype(int) - hits["knn"]
    margin = Z_95 * lead.std() / math.sqrt(design.test)
    row |= {"lead": lead.mean(), "lead_low": lead.mean() - margin, "lead_high": lead.mean() + margin}
    return {name: round(float(value), 6) for name, value in row.items()}


def vary_tuning(design: Design, channel: Published) -> list[Row]:
    """P* at other values of α and k, which the publication does not give."""
    trial = Trial(design, channel)
    scores = [("literal", alpha, trial.potential_hits(alpha).mean()) for alpha in TUNING_ALPHAS]
    scores += [("knn", k, trial.vote_hits(k).mean()) for k in TUNING_KS if k <= design.train]
    return [
        {"h": channel.h, "r": channel.r, "rule": rule, "setting": setting, "p_star": round(float(score), 6)}
        for rule, setting, score in scores
    ]


class Trial:
    """One training set and one test set, which depend on the seed and the channel alone."""

    def __init__(self, design: Design, channel: Published) -> None:
        rng = np.random.default_rng([design.seed, zlib.crc32(repr(channel).encode())])
        samples, bits = channel.draw(design.train, rng)
        self.training: Row = {"samples": samples, "bits": bits}
        self.samples, self.bits = channel.draw(design.test, rng)

    def potential_hits(self, alpha: float | None) -> NDArray[np.bool_]:
        demodulator = Demodulator(window=len(self.training["bits"]), alpha=alpha)
        demodulator.restore(self.training)
        return np.asarray(demodulator.process(self.samples).bits == self.bits)

    def vote_hits(self, k: int) -> NDArray[np.bool_]:
        """The training set stands still here, so a tree serves, and the rival owes nothing to our code."""
        _, nearest = KDTree(self.training["samples"]).query(self.samples, range(1, k + 1))
        return np.asarray((self.training["bits"][nearest].mean(axis=1) > 0.5) == self.bits)
