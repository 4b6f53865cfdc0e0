"""What the band's soak sends: ten seconds at a time, each with new stations, ships, a sensor and junk."""

import math
from typing import NamedTuple

import numpy as np
from scenes import add_junk

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.simulation import sensors
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import ui_frame

SECONDS, RATE, AUDIO_RATE = 10, 288_000, 48_000
ON_AIR = 2  # seconds, of each station
PLACES, WANDER = (-115_000, -70_000, 70_000, 115_000), 8000  # Hz, so that no frequency comes twice
SHIP_CHANNELS, SHIPS, SLOT_SECONDS = (-25_000, 25_000), 3, 60 / 2250
STATIONS = [
    {"modulation": "fsk", "baud": 9600, "deviation_hz": 2400, "snr_db": 20, "drift_hz_per_s": -150},
    {"modulation": "bpsk", "baud": 1200, "snr_db": 15, "drift_hz_per_s": 100},
    {"modulation": "afsk", "baud": 1200, "deviation_hz": 3000, "snr_db": 24},
    {"modulation": "fsk", "baud": 4800, "snr_db": 20},
    {"modulation": "bpsk", "baud": 9600, "snr_db": 15},
]
JUNK = "voice", "2fsk", "4fsk", "ook", "qpsk"
THERMOMETERS = {"thermometer": 101, "fsk-thermometer": 1}  # and the id of the first of each
SATELLITE = """{name: Bird, norad: 99999,
transmitters: {down: {modulation: FSK, baudrate: 9600, framing: AX.25 G3RUH}}}"""

Content = bytes | tuple[int, float]  # a frame; or a thermometer's id and reading


class Air(NamedTuple):
    band: IQ
    audio: Floats  # from a radio that is tuned to the satellite
    sent: dict[Content, str]  # and by what kind of sender


def air(turn: int) -> Air:
    scene, rng = Scene(RATE, SECONDS, turn), np.random.default_rng(turn)
    *stations, sensor, junk = rng.permutation(PLACES) + rng.uniform(-WANDER, WANDER, len(PLACES))
    sent: dict[Content, str] = {}
    for hertz, wave in zip(stations, rng.choice(STATIONS, len(stations), replace=False), strict=True):
        frames, bits = _bursts(min(4, ON_AIR * wave["baud"] // 1200), wave["modulation"] != "afsk", rng)
        scene.add_station(Waveform(**wave, sample_rate=RATE, offset_hz=hertz), bits, rng.uniform(0, 7))
        sent |= dict.fromkeys(frames, "station")
    for hertz in SHIP_CHANNELS:
        for slot in rng.choice(int(SECONDS / SLOT_SECONDS) // 2 - 1, SHIPS, replace=False):
            sent[_add_ship(scene, hertz, 2 * slot * SLOT_SECONDS, rng)] = "ship"
    kind = str(rng.choice(list(THERMOMETERS)))
    sent[_add_thermometer(scene, kind, sensor, turn, rng)] = kind
    add_junk(scene, rng.choice(JUNK), junk, rng.uniform(0, 7), rng.uniform(0.2, 3), rng.uniform(10, 25), rng)
    beacons, audio = _pass(turn, rng)
    return Air(scene.samples, audio, sent | dict.fromkeys(beacons, "satellite"))


def _bursts(count: int, scrambled: bool, rng: np.random.Generator) -> tuple[list[bytes], np.ndarray]:
    frames = [ui_frame(rng.bytes(40), f"N{rng.integers(100_000)}") for _ in range(count)]
    return frames, np.concatenate(list(burst_bits([[each] for each in frames], scrambled=scrambled)))[:, 0]


def _add_ship(scene: Scene, channel: float, start: float, rng: np.random.Generator) -> bytes:
    report = bytes([4]) + rng.bytes(20)  # of a position
    hertz, snr_db = channel + rng.uniform(-400, 400), rng.uniform(20, 40)
    wave = Waveform(
        modulation="fsk", baud=9600, deviation_hz=2400, sample_rate=RATE, offset_hz=hertz, snr_db=snr_db
    )
    scene.add_station(wave, framing_of("ais").encode([report])[24:], start)
    return report


def _add_thermometer(scene: Scene, kind: str, hertz: float, turn: int, rng: np.random.Generator) -> Content:
    device, number = sensors.DEVICES[kind], int(rng.integers(20))
    widths = device.widths(number, turn)
    size = math.sqrt(10 ** (25 / 10) / (min(widths) * RATE))
    scene.add(size * sensors.keyed(widths, RATE, device.deviation), hertz, start=rng.uniform(0.2, 8.5))
    return THERMOMETERS[kind] + number, sensors.tenths(number, turn) / 10


def _pass(turn: int, rng: np.random.Generator) -> tuple[list[bytes], Floats]:
    """Beacons, and then the hiss of an open squelch."""
    beacons, bits = _bursts(2, True, rng)
    heard = modulate(Waveform(modulation="fsk", baud=9600, audio=True, snr_db=20), bits, turn)
    audio = heard.std() * rng.standard_normal((SECONDS * AUDIO_RATE, 1), np.float32)
    audio[AUDIO_RATE : AUDIO_RATE + len(heard)] = heard
    return beacons, audio
