"""Chooses a model for the newest symbols, and says whether it is worth having."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from pfdemod.core.arrays import Doubles, Floats, Labels
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.memory.history import Record
from pfdemod.core.decision.memory.model import Model, Units
from pfdemod.core.decision.memory.study import Study
from pfdemod.core.decision.memory.trellis import Trellis
from pfdemod.core.decision.memory.watch import is_outdone
from pfdemod.core.decision.teachers.clusters import best_split, whitened

FEWEST_SYMBOLS = 256
_FEWEST_FOR_BURSTS = 4096  # in fewer, the end of a transmission looks like one
_FEWEST_LABELS = 8  # of each kind, to begin from
_RUN_UP = 128  # symbols, after which every predictor has a past to go by
_SUREST = 7.0  # a label may be wrong
_MOST_ROUNDS = 8
_SETTLED = 0.003  # nats a symbol: a round that gains less is the last
_BETTER = 0.95  # unless it leaves no more than this of the loss on the labels
_LEAST_GAIN, _CHANCE = 0.005, 20.0  # that memory must bring: nats a symbol, and nats in all
_LEAST_SKILL = 0.1  # nats saved on a coin toss, for each symbol
_LEAST_SIGNAL = 0.02  # nats a symbol, without labels: two levels in noise give that at about 11% errors
_STEPS = 0.006, 0.02, 0.06
_FEWEST_LAGS_TO_ADAPT, _LAGS_TO_ADAPT = 3, 48
_NOISE = 3.0  # nats: a smaller difference in loss says little
_MERIT = attrgetter("merit")
_threads = cache(ThreadpoolController)


class Judged(NamedTuple):
    model: Model
    trellis: Trellis  # as the symbols have left it
    llr: Floats
    evidence: Floats
    merit: float  # the log likelihood of samples and labels, less what fitting gains by chance


class Choice(NamedTuple):
    best: Judged | None  # None if the field does as well
    symbols: int  # the newest, that belong to the channel as it is now


def choose(history: Record, calm: int, present: Model | None, turning: bool) -> Choice | None:
    """By the last `calm` symbols. None if they hold no signal: that often comes back as it was.

    `turning` says that a neighbour has been seen to turn, which these symbols may be too few to show.
    """
    try:
        # The matrices are small, so more threads would only spin, and on a busy machine for long.
        with _threads().limit(limits=1, user_api="blas"), np.errstate(invalid="raise", over="raise"):
            return _choose(history, calm, present, turning)
    except (np.linalg.LinAlgError, FloatingPointError):
        return None  # samples without spread, such as a dead input's, have no density


def _choose(history: Record, calm: int, present: Model | None, turning: bool) -> Choice | None:
    samples, labels, field = history.newest(calm)
    if np.count_nonzero(usable(samples)) < FEWEST_SYMBOLS:
        return None
    contest, lasting = _Contest(samples, labels, turning), None
    if present:
        holder = contest.judge(present, fitted=False)
        rivals = [holder, contest.refined(present), contest.afresh(holder.llr)]
        if len(labels) < len(history.labels):  # what seemed a change may be a slow tone, or a keyed one
            longer = _Contest(history.samples, history.labels, turning).refined(present)
            rivals.append(lasting := contest.judge(longer.trellis.adapted(), fitted=False))
    else:
        rivals = [contest.afresh(field)]
    best = max((each for each in rivals if each and contest.has_skill(each)), key=_MERIT, default=None)
    if not (best or contest.reads_the_labels(field)):
        return None
    if not (best and contest.matches(best, field) and contest.needs_memory(best)):
        return Choice(None, len(labels))
    return Choice(best, len(history.labels if best is lasting else labels))


class _Contest:
    def __init__(self, samples: Doubles, labels: Labels, turning: bool) -> None:
        self._turning = turning
        self._samples, self._labels = samples, np.where(usable(samples), labels, np.int8(-1))
        self._labelled = min(int(np.count_nonzero(self._labels == bit)) for bit in (0, 1)) >= _FEWEST_LABELS
        self._start = min(_RUN_UP, len(labels) // 4)
        self._tested = np.flatnonzero(self._labels[self._start :] >= 0) + self._start

    def loss(self, llr: Floats) -> float:
        """The log loss on the labels."""
        margins = llr[self._tested].clip(-_SUREST, _SUREST) * (2 * self._labels[self._tested] - 1)
        return float(np.logaddexp(0, -margins).sum())

    def judge(self, model: Model, fitted: bool = True) -> Judged:
        trellis = Trellis(model)
        llr, evidence = trellis.run(self._samples)
        settled = evidence[self._start :]
        logs = np.log(settled[~np.isnan(settled)], dtype=np.float64)
        likelihood = logs.sum() + len(logs) * model.log_volume
        merit = likelihood - self.loss(llr) - fitted * model.parameters
        return Judged(model, trellis, llr, evidence, float(merit))

    def refined(self, model: Model) -> Judged:
        return self._converged(self._study(model.units), model)

    def afresh(self, rough: Floats) -> Judged | None:
        """From the labels; or else from two clusters, of which the `rough` llr values say which is 1."""
        if not (self._labelled or rough.any()):
            return None
        study = self._study(Units.of(self._samples))
        predictor, innovations = study.unexplained()
        signs = np.where(self._labels < 0, 0.0, 2.0 * self._labels - 1)
        if not self._labelled:
            along = best_split(whitened(np.ascontiguousarray(innovations.T)), (rough > 0).view(np.uint8))
            if along is None:
                return None
            signs = np.where(along > 0, 1.0, -1.0) * math.copysign(1, np.sign(along) @ np.tanh(rough))
        return self._converged(study, study.begin(signs, predictor))

    def reads_the_labels(self, llr: Floats) -> bool:
        return self._labelled and self.loss(llr) < len(self._tested) * (math.log(2) - _LEAST_SKILL)

    def has_skill(self, judged: Judged) -> bool:
        if self._labelled and len(self._tested):
            return self.reads_the_labels(judged.llr)
        # Confidence would prove nothing: a rich enough model reads bits into any noise.
        nothing = self.judge(self._study(judged.model.units).without_signal())
        return judged.merit - nothing.merit > _LEAST_SIGNAL * len(self._labels) + _CHANCE

    def matches(self, judged: Judged, field: Floats) -> bool:
        ours, theirs, labels = judged.llr[self._start :], field[self._start :], self._labels[self._start :]
        return self.loss(judged.llr) < self.loss(field) + _NOISE and not is_outdone(ours, theirs, labels)

    def needs_memory(self, judged: Judged) -> bool:
        summary = judged.model.summary()
        if self._turning and summary["neighbour"]:
            return True
        bursts = summary["bursts"] and len(self._labels) >= _FEWEST_FOR_BURSTS
        if not (summary["bits"] or summary["samples"] or bursts):
            return False
        alone = self.judge(self._study(judged.model.units).without_memory(judged.model))
        return judged.merit - alone.merit > _LEAST_GAIN * len(self._labels) + _CHANCE

    def _study(self, units: Units) -> Study:
        return Study(self._samples, self._labels, units, self._labelled, self._turning)

    def _converged(self, study: Study, model: Model) -> Judged:
        best = judged = self.judge(model := study.improve(model))
        for _ in range(_MOST_ROUNDS):
            before, loss = best.merit, self.loss(judged.llr)
            judged = self.judge(model := study.improve(model))
            best = max(best, judged, key=_MERIT)
            # On the way to a better account of the samples, the labels may gain first.
            reads_better = self.loss(judged.llr) < _BETTER * loss - _NOISE
            if best.merit - before < _SETTLED * len(self._labels) and not reads_better:
                break
        # Wrong draws look like outliers, and a loud layer lets draws be wrong: EM is slow to end that.
        if calm := best.model.noise.calmed():
            judged = self.judge(replace(best.model, noise=calm))
            if judged.merit > best.merit:
                best = max(judged, self.judge(study.improve(judged.model)), key=_MERIT)
        if adapting := max(map(self.judge, _adapting(best.model)), key=_MERIT, default=None):
            best = max(best, self.judge(study.around_adaptation(adapting.model)), key=_MERIT)
        return best


def _adapting(model: Model) -> Iterator[Model]:
    """A fit over a drifting tone keeps few lags, since many go stale. With adaptation they do not."""
    if len(model.predictor) >= _FEWEST_LAGS_TO_ADAPT:
        longer = np.pad(model.predictor, ((0, max(_LAGS_TO_ADAPT - len(model.predictor), 0)), (0, 0), (0, 0)))
        yield from (replace(model, predictor=longer, exact_lags=0, step=step) for step in _STEPS)
