"""Compiles, or loads from the cache, every kernel that a stream will call, so that it never waits for one."""

from dataclasses import replace
from typing import Any

import numpy as np

from pfdemod.core.cleaning import versions
from pfdemod.core.decision import demodulator
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.modems.pulses.runs import any_widths, decide
from pfdemod.protocols.framings.registry import candidates
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.families.survey import survey
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings

BAUD, RATE, SAMPLES = 9600, 120_000, 8192  # a rate that is decimated
SLOW_BAUD = 1200  # at which two tones are read apart, and not as MSK


def warm_up(settings: ReceiverSettings) -> None:
    modes = (*_all_modes(settings), *settings.modes) if settings.searches else settings.modes
    for framing in dict.fromkeys((*settings.framings, *(each for mode in modes for each in mode.framings))):
        framing.warm_up()
    if not settings.takes_signal:
        demodulator.warm_up(settings.for_decision(settings.channels))
    for modulation, sought in {mode.modulation: mode.framing for mode in modes}.items():
        link: dict[str, Any] = {"modulation": modulation, "baud": BAUD, "framing": sought, "scrambler": None}
        _warm_up_link(Receiver.of(replace(settings, **link, satellite=None, sample_rate=RATE, carrier=None)))


def _all_modes(settings: ReceiverSettings) -> tuple[Mode, ...]:
    """And the search's own kernels are called."""
    samples = np.random.default_rng(0).standard_normal((8 * SAMPLES, settings.channels), np.float32)
    if settings.channels == 2:  # a burst of FM by noise, strong enough for its key clicks to be sought
        wave = turn_back(
            np.ones(4 * SAMPLES, np.complex64), samples[: 4 * SAMPLES, 0].cumsum(dtype=float) / 200
        )
        samples[2 * SAMPLES : 6 * SAMPLES] += 30 * wave.view(np.float32).reshape(-1, 2)
        decide(np.zeros(4), any_widths(1)).doubts()  # as for a sensor
    search = replace(settings, modulation="auto", satellite=None, sample_rate=2 * RATE, carrier=None)
    (receiver := Receiver.of(search)).process(samples)
    receiver.flush()
    return tuple(Mode(name, BAUD, settings.framings_to_try or candidates(name)) for name in FAMILIES)


def _warm_up_link(receiver: Receiver) -> None:
    settings = receiver.settings
    demodulator.warm_up(receiver.demodulator.settings)
    noise = np.random.default_rng(0).standard_normal((SAMPLES, settings.channels), np.float32)
    receiver.process(noise)
    receiver.flush()
    modem = FAMILIES[settings.modes[0].modulation].modem
    modem.warm_up()
    heard = noise[:, 0].copy() if settings.channels == 1 else noise.view(np.complex64)[:, 0].copy()
    survey(heard, RATE, Emission(0, SAMPLES), [])  # for its hints
    modem(SLOW_BAUD, RATE / 8).recover(noise[:, 0].copy())

    # A keyed tone and some clicks take cleaning through all of its kernels.
    n, is_audio = np.arange(SAMPLES), settings.channels == 1
    troubles = 30 * np.exp(0.1j * n) * (n % 4096 < 2048) + 300 * (n % 1000 == 0)
    samples = noise[:, 0] + (troubles.real.astype(np.float32) if is_audio else troubles.astype(np.complex64))
    for step in versions.without_impulses, versions.without_tones:
        list(step(versions.Version(samples[None]), RATE / BAUD))
    sample_at(np.zeros(4, np.complex64), np.zeros(1))  # which FSK needs only under a collision
