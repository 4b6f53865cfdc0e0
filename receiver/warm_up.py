"""Compiles, or loads from the cache, every kernel that a stream will call, so that it never waits for one.

The stages need nothing of each other, so that they can also run side by side.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pfdemod.core.arrays import IQ, Floats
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
    for stage in search, decision, links, cleaning, modems, framings:
        stage(settings)


def search(settings: ReceiverSettings) -> None:
    if not settings.searches:
        return
    samples = _noise(settings, 8 * SAMPLES)
    if settings.channels == 2:  # a burst of FM by noise, strong enough for its key clicks to be sought
        wave = turn_back(
            np.ones(4 * SAMPLES, np.complex64), samples[: 4 * SAMPLES, 0].cumsum(dtype=float) / 200
        )
        samples[2 * SAMPLES : 6 * SAMPLES] += 30 * wave.view(np.float32).reshape(-1, 2)
        decide(np.zeros(4), any_widths(1)).doubts()  # as for a sensor
    blind = replace(settings, modulation="auto", satellite=None, sample_rate=2 * RATE, carrier=None)
    (receiver := Receiver.of(blind)).process(samples)
    receiver.flush()


def decision(settings: ReceiverSettings) -> None:
    if not settings.takes_signal:
        demodulator.warm_up(settings.for_decision(settings.channels))
    for each in dict.fromkeys(receiver.demodulator.settings for receiver in _told_receivers(settings)):
        demodulator.warm_up(each)


def links(settings: ReceiverSettings) -> None:
    for receiver in _told_receivers(settings):
        receiver.process(_noise(settings))
        receiver.flush()
        modem = FAMILIES[receiver.settings.modes[0].modulation].modem
        modem(SLOW_BAUD, RATE / 8).recover(_noise(settings)[:, 0].copy())
    if settings.takes_signal:
        survey(_first_antenna(_noise(settings)), RATE, Emission(0, SAMPLES), [])  # for their hints


def cleaning(settings: ReceiverSettings) -> None:
    """A keyed tone and some clicks take it through all of its kernels."""
    if not settings.takes_signal:
        return
    n, noise = np.arange(SAMPLES), _noise(settings)[:, 0]
    troubles = 30 * np.exp(0.1j * n) * (n % 4096 < 2048) + 300 * (n % 1000 == 0)
    is_audio = settings.channels == 1
    samples = noise + (troubles.real.astype(np.float32) if is_audio else troubles.astype(np.complex64))
    for step in versions.without_impulses, versions.without_tones:
        list(step(versions.Version(samples[None]), RATE / BAUD))
    sample_at(np.zeros(4, np.complex64), np.zeros(1))  # which FSK needs only under a collision


def modems(settings: ReceiverSettings) -> None:
    for name in dict.fromkeys(mode.modulation for mode in _modes(settings)):
        FAMILIES[name].modem.warm_up()


def framings(settings: ReceiverSettings) -> None:
    of_modes = (each for mode in _modes(settings) for each in mode.framings)
    for framing in dict.fromkeys((*settings.framings, *of_modes)):
        framing.warm_up()


def _modes(settings: ReceiverSettings) -> tuple[Mode, ...]:
    sought = FAMILIES if settings.searches else ()
    return *(
        Mode(name, BAUD, settings.framings_to_try or candidates(name)) for name in sought
    ), *settings.modes


def _told_receivers(settings: ReceiverSettings) -> Iterator[Receiver]:
    """One for each modulation."""
    for modulation, sought in {mode.modulation: mode.framing for mode in _modes(settings)}.items():
        link: dict[str, Any] = {"modulation": modulation, "baud": BAUD, "framing": sought, "scrambler": None}
        yield Receiver.of(replace(settings, **link, satellite=None, sample_rate=RATE, carrier=None))


def _noise(settings: ReceiverSettings, count: int = SAMPLES) -> Floats:
    return np.random.default_rng(0).standard_normal((count, settings.channels), np.float32)


def _first_antenna(samples: Floats) -> Floats | IQ:
    return (samples if samples.shape[1] == 1 else samples.view(np.complex64))[:, 0].copy()
