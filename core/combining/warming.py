"""Calls every kernel that combining may."""

import numpy as np

from pfdemod.core.combining.aligning import Joint, aligned
from pfdemod.core.combining.cancelling import cancelled
from pfdemod.core.combining.locking import Lock, outline
from pfdemod.core.decision import demodulator
from pfdemod.core.decision.settings import Settings

COUNT, RATE = 2048, 48_000


def warm_up() -> None:
    noise = np.random.default_rng(0).standard_normal((COUNT, 2), np.float32)
    times, samples = np.arange(COUNT, dtype=np.float64), noise.view(np.complex64).ravel()
    aligned(Joint(times, noise), times, noise[:, 0].copy())
    outline(samples, RATE)
    cancelled(samples, samples, COUNT // 8)
    Lock(0, 1, 0).applied(samples, 0, COUNT // 2)
    for radios in 2, 3:  # more take no other kernels
        demodulator.warm_up(Settings(channels=radios, memory=False))
