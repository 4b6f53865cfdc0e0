"""Sensors and remotes, in formats that rtl_433 knows. Widths are in seconds: a pulse, a gap, and so on."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.scene import Scene

ROUND_SECONDS = 2  # in which each device sends once
STAGGER = 0.5  # seconds, over which their starts are spread
FILL = 0.8  # of the band
LEAST_SPACING = 25_000  # Hz


def pulse_positions(bits: str, pulse: float, gaps: tuple[float, float], pause: float) -> list[float]:
    return [width for gap in (*(gaps[int(bit)] for bit in bits), pause) for width in (pulse, gap)]


def pulse_widths(bits: str, short: float, long: float, pause: float) -> list[float]:
    """A short pulse is a one."""
    widths = [width for bit in bits for width in ((short, long) if bit == "1" else (long, short))]
    return [*widths[:-1], pause]


def plain(bits: str, unit: float) -> list[float]:
    """They start with a one."""
    return [unit * len(list(run)) for _, run in groupby(bits)]


def keyed(widths: Sequence[float] | Doubles, rate: float, deviation: float = 0) -> IQ:
    """At 0 Hz and unit power. With a `deviation` it is FSK, and a pulse is the upper tone."""
    lengths = np.diff(np.rint(np.cumsum(widths) * rate).astype(int), prepend=0)
    is_on = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
    wave = np.exp(2j * np.pi * deviation / rate * np.cumsum(2 * is_on - 1)) if deviation else is_on
    return np.asarray(wave, np.complex64)


def tenths(number: int, turn: int) -> int:
    """The temperature that a thermometer sends, in tenths of a degree."""
    return 180 + 10 * number + turn % 10


def _thermometer(number: int, turn: int) -> list[float]:
    """Nexus: an id, the battery and channel, the temperature, four ones and the humidity."""
    bits = f"{101 + number:08b}1000{tenths(number, turn):012b}1111{45:08b}"
    return pulse_positions(bits, 500e-6, (1000e-6, 2000e-6), 4000e-6) * 10


def _remote(number: int, turn: int) -> list[float]:
    """An address and a command, with ones as long pulses, and a last short pulse."""
    bits = f"{0xFFFF ^ (0x5A00 + number):016b}{0xFF ^ (1 + turn % 15):08b}1"
    return pulse_widths(bits, 460e-6, 1400e-6, 16e-3) * 6


def _fsk_thermometer(number: int, turn: int) -> list[float]:
    """LaCrosse TX35: a preamble and sync word, an id, the temperature in BCD, the humidity and a CRC-8."""
    body = 9 << 28 | (1 + number) << 22 | int(str(400 + tenths(number, turn)), 16) << 8 | 45
    check = body << 8
    for shift in range(31, -1, -1):
        check ^= (check >> shift + 8 & 1) * 0x131 << shift
    return plain(f"{0xAAAAAA2DD4:040b}{body:032b}{check:08b}0110", 1 / 9579)


class Device(NamedTuple):
    widths: Callable[[int, int], list[float]]  # by its number, and that of its message
    deviation: float = 0


DEVICES = {
    "thermometer": Device(_thermometer),
    "remote": Device(_remote),
    "fsk-thermometer": Device(_fsk_thermometer, 15_000),
}


def places(count: int, rate: float) -> Doubles:
    """Evenly across the band, in Hz."""
    spacing = FILL * rate / count
    if spacing < LEAST_SPACING:
        least = math.ceil(count * LEAST_SPACING / FILL)
        raise SettingsError(f"sample_rate = {rate:g} has no room for these sensors: give at least {least}")
    return (np.arange(count) - count / 2 + 0.6) * spacing


def one_round(kinds: Sequence[str], turn: int, rate: float, snr_db: float, seed: int = 0) -> IQ:
    """They overlap in time. `snr_db` is the Es/N0 of the shortest pulse or gap, over noise of unit power."""
    scene = Scene(rate, ROUND_SECONDS, seed << 32 | turn)
    for number, (kind, hertz) in enumerate(zip(kinds, places(len(kinds), rate), strict=True)):
        widths = DEVICES[kind].widths(number, turn)
        size = math.sqrt(10 ** (snr_db / 10) / (min(widths) * rate))
        start = 0.2 + STAGGER * number / len(kinds)
        scene.add(size * keyed(widths, rate, DEVICES[kind].deviation), hertz, start=start)
    return scene.samples
