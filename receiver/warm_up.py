"""Compiles, or loads from the cache, every kernel that a stream will call, so that it never waits for one."""

from dataclasses import replace

import numpy as np

from pfdemod.core.decision import demodulator
from pfdemod.core.dsp.clock import sample_at
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings

BAUD, RATE, SAMPLES = 9600, 120_000, 8192  # a rate that is decimated


def warm_up(settings: ReceiverSettings) -> None:
    if not settings.modulation:
        demodulator.warm_up(settings.for_decision(settings.channels))
        return
    receiver = Receiver(**vars(replace(settings, baud=BAUD, sample_rate=RATE, carrier=None)))
    demodulator.warm_up(receiver.demodulator.settings)
    # A keyed tone and some clicks take cleaning through all of its steps.
    n = np.arange(SAMPLES)[:, None]
    samples = np.random.default_rng(0).normal(size=(SAMPLES, settings.channels))
    samples += 30 * np.cos(0.1 * n - np.pi / 2 * np.arange(settings.channels)) * (n % 4096 < 2048)
    samples[::1000] += 300
    receiver.process(samples)
    receiver.flush()
    sample_at(np.zeros(4, np.complex64), np.zeros(1))  # which FSK needs only under a collision
