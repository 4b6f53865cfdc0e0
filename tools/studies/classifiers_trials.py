"""One trial of the classifier study: train all six at one SNR, and test them on the same signals."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pfdemod.core.classifiers.estimators import ESTIMATORS, IntervalGreyClassifier
from pfdemod.core.classifiers.modulations import MODULATIONS, observe

SNRS_DB = tuple(range(0, 21, 2))
# The publication's order, and then this project's.
ROWS = ("network", "ordinary-grey", "mean-grey", "adaptive-grey", "interval-grey", "potential")


@dataclass(frozen=True)
class Design:
    train: int
    trials: int
    observations: int
    repeats: int
    seed: int


class Outcome(NamedTuple):
    one: float  # accuracy on one observation
    several: float  # on the interval of several, or else on their mean
    fit_ms: float
    decide_us: float  # for one observation


def run_trial(design: Design, snr_and_repeat: tuple[int, int]) -> list[Outcome]:
    """An outcome for each of ROWS."""
    snr_db, repeat = snr_and_repeat
    rng, classes = np.random.default_rng([design.seed, snr_db, repeat]), np.arange(len(MODULATIONS))
    training = observe(design.train, snr_db, rng).reshape(-1, 2)
    tests = observe(design.trials * design.observations, snr_db, rng).reshape(-1, design.observations, 2)
    truth = classes.repeat(design.trials)

    outcomes = []
    for name in ROWS:
        estimator = ESTIMATORS[name]()
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=repeat)
        began = time.process_time()
        estimator.fit(training, classes.repeat(design.train))
        fitted = time.process_time()
        one = estimator.predict(tests.reshape(-1, 2))
        decided = time.process_time()
        if isinstance(estimator, IntervalGreyClassifier):
            several = estimator.predict_intervals(tests)
        else:
            several = estimator.predict(tests.mean(axis=1))
        outcomes.append(
            Outcome(
                one=float(np.mean(one == truth.repeat(design.observations))),
                several=float(np.mean(several == truth)),
                fit_ms=1e3 * (fitted - began),
                decide_us=1e6 * (decided - fitted) / one.size,
            )
        )
    return outcomes
