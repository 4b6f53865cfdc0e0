"""Whether a stretch holds a spectrum that has not been looked at in vain. It spares most looks at noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.survey.relief import slices

SIZE, FRAMES = 256, 16  # of a slice: the samples in a transform, and how many transforms
SLICE = SIZE * FRAMES
WIDTHS = 2, 8, 32  # bins that are summed: for a narrow signal, and for a weak wide one
DEVIATIONS, WANDER = 4.5, 0.1  # by which the logarithms of two slices of one noise may differ
DEPTH = 1e-4  # of the mean power: what lies in a filter's stop band is of no interest
MOST_KNOWN = 64
LOOKS = 4  # in vain, after which a spectrum is known: a faint line shows only now and then


class Novelty:
    def __init__(self) -> None:
        self._seen: list[tuple[Floats, int]] = []  # and how often

    def unknown(self, samples: NDArray[Any], wanted: NDArray[np.bool_]) -> list[Floats]:
        """The signatures of those slices that are `wanted`, and like none that is known."""
        if not wanted.any():
            return []
        rows = samples[: len(wanted) * SLICE].reshape(-1, SLICE)[wanted]
        power = slices(rows.ravel(), SIZE, FRAMES)
        power = power[:, : power.shape[1] // WIDTHS[-1] * WIDTHS[-1]] + DEPTH * power.mean(1, keepdims=True)
        bands = [power.reshape(len(power), -1, width).sum(2) for width in WIDTHS]
        limits = np.concatenate(
            [
                np.full(band.shape[1], WANDER + DEVIATIONS / np.sqrt(FRAMES * width / 2))
                for band, width in zip(bands, WIDTHS, strict=True)
            ]
        )
        signatures = (np.log(np.hstack(bands) + TINY) / limits).astype(np.float32)
        known = [each for each, looks in self._seen if looks >= LOOKS]
        if not known:
            return list(signatures)
        return list(signatures[np.abs(signatures[:, None] - np.array(known)).max(2).min(1) > 1])

    def learn(self, signatures: list[Floats]) -> None:
        """These were looked at in vain, once more."""
        met: set[int] = set()
        for signature in signatures:
            apart = np.abs(
                np.array([each for each, _ in self._seen] or [signature + np.inf]) - signature
            ).max(1)
            if apart.min() > 1:
                self._seen.append((signature, 0))
            met |= set(np.flatnonzero(apart <= 1).tolist()) or {len(self._seen) - 1}
        self._seen = [(each, looks + (k in met)) for k, (each, looks) in enumerate(self._seen)][-MOST_KNOWN:]
