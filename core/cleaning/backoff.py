"""Backing off from searches that gain nothing, while the signal reads as well as it did in them.

Many real recordings hold clicks or faint whistles throughout, which cost far more to remove than to bear.
"""

from typing import NamedTuple

from pfdemod.core.cleaning.search import Trial

WORTHWHILE = 1.25  # a gain in merit that counts even if no frame shows for it
PATIENCE = 3  # fruitless searches in a row, before one is spared
LONGEST_REST = 32  # searches
GROWTH = 2  # by which a trouble may exceed the worst that did no harm


class _Troubles(NamedTuple):
    impulses: float = 0
    neighbours: float = 0
    envelope: float = 0
    strongest_line: float = 0  # in the input's units
    doubt: float = 0  # the share of the signal that may hold an error


class Backoff:
    def __init__(self) -> None:
        self._harmless, self._fruitless, self._rest = _Troubles(), 0, 0

    def spares(self, raw: Trial, scale: float) -> bool:
        """Never where no signal is heard, since the trouble may hide one."""
        if not (self._rest and raw.verdict.clear.any()):
            return False
        if any(
            now > GROWTH * before for now, before in zip(_troubles(raw, scale), self._harmless, strict=True)
        ):
            return False
        self._rest -= 1
        return True

    def learn(self, raw: Trial, best: Trial, scale: float) -> None:
        if not best.verdict.clear.any():
            return
        if best.merit > WORTHWHILE * raw.merit or sum(best.proof) > sum(raw.proof):
            self._harmless, self._fruitless, self._rest = _Troubles(), 0, 0
            return
        self._harmless = _Troubles(*map(max, self._harmless, _troubles(raw, scale)))
        self._fruitless += 1
        self._rest = min(2**self._fruitless >> PATIENCE, LONGEST_REST)
        self._fruitless -= self._rest == LONGEST_REST


def _troubles(raw: Trial, scale: float) -> _Troubles:
    signs, verdict = raw.signs, raw.verdict
    strongest = max((float(lines.max()) for lines in signs.lines.values()), default=0) * scale**2
    doubt = int(verdict.doubtful.sum()) / max(int(verdict.heard.sum()), 1)
    return _Troubles(signs.impulses, signs.neighbours, signs.envelope, strongest, doubt)
