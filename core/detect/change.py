"""Finds emissions in audio, where power says nothing: a signal quietens an FM receiver.

The floor is here a set of spectra in which nothing was found, and an emission is whatever is unlike them all.
"""

from collections import deque
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.smoothing import TINY
from pfdemod.core.identify.relief import slices

SIZE, FRAMES = 256, 16  # of a slice: the samples in a transform, and how many transforms
SLICE = SIZE * FRAMES
WIDTHS = 2, 8, 32  # bins that are summed: for a narrow signal, and for a weak wide one
DEVIATIONS, WANDER = 4.5, 0.1  # by which the logarithms of two slices of one noise may differ
DEPTH = 1e-4  # of the mean power: what lies in a filter's stop band is of no interest
LOOKS = 4  # in vain, after which a spectrum belongs to the floor: a faint line shows only now and then
LIFETIME = 256  # slices, after which it needs one more
MOST_KNOWN = 64


class ChangeDetector:
    def __init__(self) -> None:
        self._known: list[tuple[Floats, int]] = []  # and how often each was looked at in vain
        self._recent: deque[tuple[int, Floats]] = deque(maxlen=LIFETIME)  # by their first samples
        self._age = 0

    def __deepcopy__(self, memo: object) -> "ChangeDetector":
        twin = copy(self)
        twin._recent = self._recent.copy()
        return twin

    def see(self, samples: NDArray[Any], index: int) -> list[Emission]:
        """From the first slice that is new to the last, and one more each way. A scrap counts as new."""
        count = len(samples) // SLICE
        signatures = _signatures(samples[: count * SLICE]) if count else []
        self._recent.extend(zip(range(index, index + count * SLICE, SLICE), signatures, strict=True))
        self._age += count
        if self._age >= LIFETIME:
            self._known, self._age = [(each, min(looks, LOOKS - 1)) for each, looks in self._known], 0
        floor = np.array([each for each, looks in self._known if looks >= LOOKS])
        new = [k for k, each in enumerate(signatures) if not _like(each, floor).any()]
        new += [count] * (len(samples) > count * SLICE)
        if not new:
            return []
        return [
            Emission(index + max(new[0] - 1, 0) * SLICE, index + min((new[-1] + 2) * SLICE, len(samples)))
        ]

    def dismiss(self, start: int, stop: int) -> None:
        known, met = list(self._known), set[int]()
        for signature in (each for first, each in self._recent if start <= first <= stop - SLICE):
            alike = np.flatnonzero(_like(signature, np.array([each for each, _ in known]))).tolist()
            met.update(alike or [len(known)])
            known += [] if alike else [(signature, 0)]
        self._known = [(each, looks + (k in met)) for k, (each, looks) in enumerate(known)][-MOST_KNOWN:]


def _signatures(samples: NDArray[Any]) -> list[Floats]:
    """Each slice's spectrum in logarithms, in units of what chance can change."""
    power = slices(samples / (level := np.abs(samples).max() + np.float32(1e-30)), SIZE, FRAMES)
    power = power[:, : power.shape[1] // WIDTHS[-1] * WIDTHS[-1]] + DEPTH * power.mean(1, keepdims=True)
    bands = (
        (np.log(power.reshape(len(power), -1, width).sum(2) + TINY) + 2 * np.log(level))
        / (WANDER + DEVIATIONS / (FRAMES * width / 2) ** 0.5)
        for width in WIDTHS
    )
    return list(np.hstack(tuple(bands)))


def _like(signature: Floats, others: Floats) -> NDArray[np.bool_]:
    alike: NDArray[np.bool_] = np.abs(others.reshape(-1, len(signature)) - signature).max(1) <= 1
    return alike
