"""One transmitter, and radios that share no clock."""

from functools import cache

import numpy as np

from pfdemod import Combiner
from pfdemod.core.simulation.radios import Radio
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import ui_frame

RATE, BAUD, COUNT = 48_000, 9600, 12
FSK = {"modulation": "fsk", "baud": BAUD, "framing": "ax25", "scrambler": "g3ruh"}


def frames_sent(seed=0, count=COUNT):
    rng = np.random.default_rng(seed)
    return [ui_frame(rng.bytes(84)) for _ in range(count)]


def on_air(frames, **waveform):
    """Each frame in a burst of its own, at a power of about 1. It is (n,), and complex for I/Q."""
    bits = np.concatenate(list(burst_bits([[each] for each in frames], scrambled=True)))[:, 0]
    samples = modulate(Waveform(**{"modulation": "fsk", "baud": BAUD} | waveform), bits)
    flat = (samples.view(np.complex64) if samples.shape[1] > 1 else samples).ravel()
    return flat / np.sqrt(np.mean(np.abs(flat[np.abs(flat) > 1e-3 * np.abs(flat).max()]) ** 2))


@cache
def fading_in_turn():
    """The audio of two FM receivers, each of which loses a part of every frame."""
    air = on_air(frames_sent(), audio=True)
    angle = np.pi * np.arange(len(air)) * BAUD / RATE / 700
    first = Radio(noise=0.3).heard(air * np.abs(np.sin(angle)), RATE, 1)
    return first, Radio(lead=0.4, clock=1.0001, noise=0.3).heard(-air * np.abs(np.cos(angle)), RATE, 2)


def combined(inputs, rates=None, **settings):
    """The frames and the stats of these recordings, which are named a, b and so on."""
    combiner, turns = Combiner((frames := []).extend), {}
    for name, samples, rate in zip("abcdefgh", inputs, rates or [RATE] * len(inputs), strict=False):
        receiver = combiner.add(name, sample_rate=rate, channels=1 + (samples.dtype.kind == "c"), **settings)
        turns[name] = receiver, np.split(samples, range(rate // 2, len(samples), rate // 2))
    while turns:
        receiver, blocks = turns[name := combiner.furthest_behind(turns)]
        receiver.process(blocks.pop(0))
        if not blocks:
            turns.pop(name)[0].flush()
    return frames, combiner.stats()
