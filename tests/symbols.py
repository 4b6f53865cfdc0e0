"""Simulated symbol streams for the demodulator's tests."""

import numpy as np

from pfdemod.core.decision.settings import Settings
from pfdemod.core.simulation.channels import CHANNELS, random_bits
from pfdemod.core.simulation.pilots import pilot_labels, with_sync

SYNC = {"sync": "034776C7272895B0", "frame": 1024}


def piloted(channel, n, seed=0, **pilots):
    """Samples, the bits that were sent, and labels: 10,000, then 64 in 1,024, unless told otherwise."""
    samples, bits = CHANNELS.get(channel, channel).draw(n, np.random.default_rng(seed))
    return samples, bits, pilot_labels(bits, **{"train": 10_000, **pilots})


def framed(channel, n, seed=0, sync=SYNC["sync"], frame=SYNC["frame"]):
    """Samples and bits of a stream whose first frame starts at 0."""
    rng = np.random.default_rng(seed)
    bits = with_sync(random_bits(n, rng), Settings(sync=sync, frame=frame).sync_bits, frame)
    return CHANNELS[channel].transmit(bits, rng), bits


def noise(n, seed=0, channels=2):
    return np.random.default_rng(seed).standard_normal((n, channels), np.float32)


def turned(samples, radians):
    return (samples.view(np.complex64)[:, 0] * np.exp(1j * radians)).view(np.float64).reshape(-1, 2)


def errors(decided, sent, start=0):
    return float(np.mean(decided[start:] != sent[start:]))
