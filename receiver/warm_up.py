"""Compiles, or loads from the cache, every kernel that a stream will call, so that it never waits for one."""

from typing import Any

import numpy as np

from pfdemod.core.cleaning import versions
from pfdemod.core.decision import demodulator
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.modems.registry import MODEMS
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings

BAUD, RATE, SAMPLES = 9600, 120_000, 8192  # a rate that is decimated


def warm_up(settings: ReceiverSettings) -> None:
    for framing in *settings.framings, *(each for mode in settings.modes for each in mode.framings):
        framing.warm_up()
    if not settings.takes_signal:
        demodulator.warm_up(settings.for_decision(settings.channels))
    for modulation, sought in {mode.modulation: mode.framing for mode in settings.modes}.items():
        link: dict[str, Any] = {
            "modulation": modulation,
            "baud": BAUD,
            "framing": sought,
            "scrambler": None,
            "satellite": None,
            "sample_rate": RATE,
            "carrier": None,
        }
        _warm_up_link(Receiver(**vars(settings) | link))


def _warm_up_link(receiver: Receiver) -> None:
    settings = receiver.settings
    demodulator.warm_up(receiver.demodulator.settings)
    noise = np.random.default_rng(0).standard_normal((SAMPLES, settings.channels), np.float32)
    receiver.process(noise)
    receiver.flush()
    MODEMS[settings.modes[0].modulation].warm_up()

    # A keyed tone and some clicks take cleaning through all of its kernels.
    n, is_audio = np.arange(SAMPLES), settings.channels == 1
    troubles = 30 * np.exp(0.1j * n) * (n % 4096 < 2048) + 300 * (n % 1000 == 0)
    samples = noise[:, 0] + (troubles.real.astype(np.float32) if is_audio else troubles.astype(np.complex64))
    for step in versions.without_impulses, versions.without_tones:
        list(step(versions.Version(samples[None]), RATE / BAUD))
    sample_at(np.zeros(4, np.complex64), np.zeros(1))  # which FSK needs only under a collision
