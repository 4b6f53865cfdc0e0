"""Which steps of cleaning to take. The screen says what is worth trying, and the modem's eye is the judge.

So cleaning cannot eat the signal's own carrier, flags or envelope: the version without them reads worse.
Where it reads as well, but wrongly, it has lost the frames and flags that the framing found before.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning import versions
from pfdemod.core.cleaning.screen import Signs
from pfdemod.core.cleaning.versions import IMPULSES, Version
from pfdemod.core.dsp.verdict import judge, merit
from pfdemod.core.modems.modem import Symbols

CHANCE = 3.0  # a merit that noise does not reach
CONVINCING = 50.0  # one that a short frame does
GAIN = 1.03  # in merit, that counts as one
ROUNDS, MOST_TRIALS = 8, 32
PATIENCE = 2  # rounds without a gain, once there is a signal
KEPT = 0.7  # of the symbols that were proven in the raw samples


class Proof(NamedTuple):
    """Symbols that a framing vouches for."""

    certain: int = 0  # idle ones, and those of frames that were whole
    repaired: int = 0  # these never help a version win, or each would add its chances of a false frame


@dataclass
class Trial:
    version: Version
    symbols: Symbols
    signs: Signs  # of what still disturbs it
    prove: Callable[[Floats], Proof]

    @cached_property
    def proof(self) -> Proof:
        return self.prove(self.symbols.soft)

    @cached_property
    def merit(self) -> float:
        judged = merit(self.symbols.soft)
        return judged + self.proof.certain if judged > CHANCE else judged

    @cached_property
    def is_final(self) -> bool:
        """Nothing is left to remove, and the signal reads well."""
        verdict = judge(self.symbols.soft)
        return not self.signs and verdict.is_mostly_clear and not verdict.doubtful.any()


def improves(trial: Trial, on: Trial) -> bool:
    return trial.merit > GAIN * on.merit + CHANCE


class Search:
    """For the version of one segment that reads best."""

    def __init__(self, raw: Trial, read: Callable[[Version], Trial], period: float) -> None:
        self._raw = self._best = raw
        self._read, self._period = read, period
        self._trials_left = MOST_TRIALS

    def run(self) -> Trial:
        """Impulses go first, since they can be found under anything else, and would hide it."""
        mended = self._go_through(versions.without_impulses(self._raw.version, self._period))
        plainest = self._peel(mended or self._raw)
        # The edges of a keyed tone, or a neighbour's splatter, are better left for their own steps.
        if mended and mended.signs and not self._best.is_final:
            self._peel(self._raw)
        # With no signal to judge by, whatever was found is taken out.
        return self._best if self._best.merit > CHANCE else plainest

    def _peel(self, current: Trial) -> Trial:
        """Other signals and tones, in turns. Returns the version without the tones."""
        fruitless = 0
        for _ in range(ROUNDS):
            if current.signs.envelope:
                self._go_through(versions.without_envelope(current.version, self._period))
            if current.signs.neighbours:
                self._go_through(versions.without_neighbours(current.version, self._period))
            if not current.signs.lines or fruitless == PATIENCE:
                break
            before, current = (
                current,
                self._go_through(versions.without_tones(current.version, self._period)) or current,
            )
            if current is before or _loses_the_signal(current, before):
                break  # nothing was found, or only the signal's own lines
            fruitless = 0 if improves(current, before) or current.merit < CONVINCING else fruitless + 1
        if current.version.tones and current.version.doubt is not None:
            self._go_through(versions.mended_again(current.version, self._raw.version, self._period))
        if self._best.merit < 2 * current.merit or self._best.signs.lines:
            self._go_through(versions.with_tones_again(current.version))
        if (
            self._best.signs.impulses
            and IMPULSES not in self._best.version.removed
            and self._best is not self._raw
        ):
            self._go_through(versions.without_impulses(self._best.version, self._period))
        return current

    def _go_through(self, offered: Iterator[Version]) -> Trial | None:
        """Returns the last, or the one before that which lost the signal."""
        kept = None
        while self._trials_left and not self._best.is_final and (version := next(offered, None)):
            self._trials_left -= 1
            trial = self._read(version)
            if trial.merit > self._best.merit and sum(trial.proof) >= KEPT * sum(self._raw.proof):
                self._best = trial
            if not (kept and _loses_the_signal(trial, kept)):
                kept = trial
        return kept


def _loses_the_signal(trial: Trial, before: Trial) -> bool:
    return before.merit > CONVINCING and trial.merit < before.merit / 2
