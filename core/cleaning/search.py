"""Which steps of cleaning to take. The screen says what is worth trying, and the modem's eye is the judge.

So cleaning cannot eat the signal's own carrier, flags or envelope: the version without them reads worse.
Where it reads as well, but wrongly, it has lost the frames and flags that the framing found before.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning import versions
from pfdemod.core.cleaning.screen import Signs
from pfdemod.core.cleaning.versions import Version
from pfdemod.core.dsp.verdict import BLOCK, Verdict, merit
from pfdemod.core.modems.modem import Symbols

CHANCE = 3.0  # a merit that noise does not reach
CONVINCING = 50.0  # one that a short frame does
GAIN = 1.03  # in merit, that counts as one
ROUNDS, MOST_TRIALS, TRIALS_AFTER_A_GAIN = 8, 40, 12
PATIENCE = 2  # rounds without a gain, once there is a signal
FAINT = 0.01  # of the power of a signal that reads well: a line that is not worth removing
SWAMPING = 0.2  # of all the power, in lines
KEPT = 0.7  # of the symbols that were proven in the raw samples


class Proof(NamedTuple):
    """Symbols that a framing vouches for."""

    certain: int = 0  # idle ones, and those of frames that were whole
    repaired: int = 0  # these never help a version win, or each would add its chances of a false frame


@dataclass
class Trial:
    version: Version
    symbols: Symbols
    verdict: Verdict
    signs: Signs  # of what still disturbs it
    prove: Callable[[Floats], Proof]
    worth: float = 1  # less for a signal that is not the one sought

    @cached_property
    def proof(self) -> Proof:
        return self.prove(self.symbols.soft)

    @cached_property
    def merit(self) -> float:
        judged = merit(self.symbols.soft)
        return self.worth * (judged + self.proof.certain if judged > CHANCE else judged)

    @cached_property
    def signal_power(self) -> float:
        times, verdict = self.symbols.times, self.verdict
        blocks = verdict.clear if verdict.clear.any() else verdict.heard
        heard = times[np.flatnonzero(blocks.repeat(BLOCK)[: len(times)])]
        samples = self.version.samples.take(heard.astype(np.intp), axis=1, mode="clip")
        return float(np.vdot(samples, samples).real) / max(len(heard), 1)

    @property
    def is_swamped(self) -> bool:
        samples = self.version.samples
        return self.signs.in_lines > SWAMPING * float(np.vdot(samples, samples).real) / samples.size

    @property
    def is_proven(self) -> bool:
        """The signal that was sought reads well, and a framing knows it."""
        return self.worth == 1 and self.verdict.is_mostly_clear and self.proof.certain > 0

    @cached_property
    def is_final(self) -> bool:
        """The signal reads well, and what is left could hide no other. The end blocks are only a margin."""
        if not self.verdict.is_mostly_clear or self.verdict.doubtful[1:-1].any():
            return False
        lines, impulses, neighbours, envelope, _ = self.signs
        if impulses or any(each.max() > FAINT * self.signal_power for each in lines.values()):
            return False
        # What is no stronger than the signal may be its own sidebands. But a neighbour reads well too.
        others = max(neighbours, envelope)
        return not others or (others <= self.signal_power and self.is_proven)


def improves(trial: Trial, on: Trial) -> bool:
    return trial.merit > GAIN * on.merit + CHANCE


class Search:
    """For the version of one segment that reads best."""

    def __init__(self, raw: Trial, read: Callable[[Version], Trial], period: float) -> None:
        self._raw = self._best = raw
        self._read, self._period = read, period
        self._trials, self._most_trials = 0, MOST_TRIALS

    def run(self) -> Trial:
        """Impulses go first, since they can be found under anything else, and would hide it."""
        mended = self._read_all(versions.without_impulses(self._raw.version, self._period))
        plainest = self._peel(mended[0] if mended else self._raw)
        # The edges of a keyed tone, or a neighbour's splatter, are better left for their own steps.
        if mended and mended[0].signs and self._best.merit > CONVINCING and not self._best.is_proven:
            self._peel(self._raw)
        # With no signal to judge by, whatever was found is taken out.
        least = CHANCE if self._best.verdict.heard.any() else CONVINCING  # a carrier in noise can seem faint
        return self._best if self._best.merit > least else plainest

    def _peel(self, start: Trial) -> Trial:
        """Tones may lie beside a neighbour, or the highest hump may be the signal's own: both are tried."""
        toneless = self._without_tones(start) if start.signs.are_mostly_lines else None
        for pressed in self._without_signals(start)[:1]:
            if (reached := self._without_tones(pressed)).is_proven and improves(reached, start):
                return reached
        return toneless or self._without_tones(start)

    def _without_signals(self, trial: Trial) -> list[Trial]:
        """Returns the versions without neighbours."""
        if trial.signs.envelope:
            self._read_all(versions.without_envelope(trial.version, self._period))
        return (
            self._read_all(versions.without_neighbours(trial.version, self._period))
            if trial.signs.neighbours
            else []
        )

    def _without_tones(self, start: Trial) -> Trial:
        current, fruitless = start, 0
        for _ in range(ROUNDS):
            if not current.signs.lines or fruitless == PATIENCE:
                break
            before = current
            for trial in self._read_all(versions.without_tones(before.version, self._period)):
                if not _loses_the_signal(trial, current):
                    current = trial
            if current is before:
                break  # nothing was found, or only the signal's own lines
            fruitless = 0 if improves(current, before) or current.merit < CONVINCING else fruitless + 1
        if current is not start:
            self._without_signals(current)
        self._think_again(current.version)
        return current

    def _think_again(self, toneless: Version) -> None:
        """An early step was taken without knowing what the later ones would find."""
        for refitted in self._read_all(versions.with_tones_refitted(toneless)):
            toneless = refitted.version
        if toneless.tones and toneless.doubt is not None:
            self._read_all(versions.mended_again(toneless, self._raw.version, self._period))
        if not self._best.is_proven:
            self._read_all(versions.with_tones_again(toneless))
        best = self._best
        if best.signs.impulses and best.version.is_a_difference and best.version.doubt is None:
            self._read_all(versions.without_impulses(best.version, self._period))

    def _keeps_what_was_proven(self, trial: Trial) -> bool:
        return sum(trial.proof) >= KEPT * self._raw.worth * sum(self._raw.proof)

    def _read_all(self, offered: Iterator[Version]) -> list[Trial]:
        """Until the search is over. What is offered is made only when it is asked for."""
        trials = []
        while (
            self._trials < self._most_trials and not self._best.is_final and (version := next(offered, None))
        ):
            self._trials += 1
            trials.append(trial := self._read(version))
            if trial.merit > self._best.merit and self._keeps_what_was_proven(trial):
                if improves(trial, self._best) and trial.merit > CONVINCING:
                    self._most_trials = min(MOST_TRIALS, self._trials + TRIALS_AFTER_A_GAIN)
                self._best = trial
        return trials


def _loses_the_signal(trial: Trial, before: Trial) -> bool:
    return before.merit > CONVINCING and trial.merit < before.merit / 2
