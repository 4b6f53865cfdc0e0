"""The demodulator: symbols in, bits out, learning as it goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import cKDTree

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.core.errors import DataError
from pfdemod.core.settings import Settings

HOP = 1024


@dataclass(frozen=True, slots=True)
class Decisions:
    bits: Bits
    llr: Floats
    frame_starts: Indices  # where in this call each sync word begins, while locked


@dataclass(frozen=True)
class Picture:
    """The decision field and recent symbols, in the plane where decisions are made."""

    llr: Floats  # (rows, columns), row 0 at the bottom
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    points: Floats  # (n, 2)
    bits: Bits  # (n,), how each point is decided


class Demodulator:
    """So far a k-NN vote, whatever the method."""

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self._x = np.empty((0, self.settings.channels), np.float32)
        self._y = np.empty(0, np.int8)
        self._tree: Any = None
        self._votes = self._y
        self._hits = np.empty(0, bool)
        self._symbols = self._known = self._invalid = 0
        self._stale = False

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Decisions:
        x = self._reals(samples)
        y = np.full(len(x), -1, np.int8) if labels is None else np.asarray(labels)
        if y.shape != (len(x),) or np.any((y < -1) | (y > 1)):
            raise DataError("labels must be -1, 0 or 1, one for each symbol")
        llr = np.zeros(len(x), np.float32)
        for rows in np.split(np.arange(len(x)), range(HOP - self._symbols % HOP, len(x) + 1, HOP)):
            finite = rows[np.isfinite(x[rows]).all(1)]
            known = finite[y[finite] >= 0]
            if self.settings.blind:
                llr[finite] = 4 * x[finite, 0]
            elif self._tree is not None:
                llr[finite] = 8 * self._votes[self._tree.query(x[finite], 7)[1]].mean(1) - 4
                self._hits = np.r_[self._hits, (llr[known] > 0) == y[known]][-10_000:]
            self.learn(x[known], y[known])
            self._symbols += len(rows)
            self._invalid += len(rows) - len(finite)
            if self._symbols % HOP == 0 and self._stale and len(self._y) >= 7:
                self._tree, self._votes, self._stale = cKDTree(self._x), self._y, False
        return Decisions((llr > 0).view(np.uint8), llr, np.empty(0, np.int64))

    def learn(self, samples: ArrayLike, bits: ArrayLike) -> None:
        """Learn symbols that were decided earlier and have since become known. They never count in P*."""
        x = self._reals(samples)
        self._x = np.r_[self._x, x][-self.settings.window :]
        self._y = np.r_[self._y, np.asarray(bits, np.int8)][-self.settings.window :]
        self._known += len(x)
        self._stale |= len(x) > 0

    def skip(self, n: int) -> None:
        """n symbols were lost."""

    def restart(self) -> None:
        """The sender began again: the place in the frame is unknown, the training stands."""

    @property
    def state(self) -> str:
        return "locked" if self._tree is not None or self.settings.blind else "untrained"

    @property
    def p_star(self) -> float | None:
        return float(self._hits.mean()) if len(self._hits) else None

    def stats(self) -> dict[str, Any]:
        return {
            "state": self.state,
            "symbols": self._symbols,
            "known": self._known,
            "invalid": self._invalid,
            "p_star": self.p_star,
            "p_star_n": len(self._hits),
        }

    def picture(self) -> Picture | None:
        """None while untrained."""
        return None

    def training(self) -> dict[str, NDArray[Any]]:
        """A copy of the window, oldest first: `samples` (n, channels) float32 and `bits` (n,) uint8."""
        return {"samples": self._x.copy(), "bits": self._y.astype(np.uint8)}

    def restore(self, training: Mapping[str, NDArray[Any]]) -> None:
        """Take up what `training` gave, perhaps in another process."""
        self.learn(training["samples"], training["bits"])
        if len(self._y) >= 7:
            self._tree, self._votes = cKDTree(self._x), self._y

    def _reals(self, samples: ArrayLike) -> Floats:
        x = np.asarray(samples)
        if x.dtype.kind == "c":
            x = np.ascontiguousarray(x, np.complex64).view(np.float32)
        return x.astype(np.float32).reshape(-1, self.settings.channels)
