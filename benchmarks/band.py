"""What a whole band costs when told nothing, beside scipy only tuning to its stations; and its memory."""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np
from scipy.signal import resample_poly
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, show
from pfdemod import Receiver
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.waveforms import Waveform
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import ui_frame

SECONDS, BLOCK = 4, 1 << 16
MINUTES, LONG_RATE = 9, 240_000
STATIONS = [  # each has its frequency as a share of the sample rate
    (-0.36, {"modulation": "fsk", "baud": 9600, "deviation_hz": 2400, "snr_db": 18, "drift_hz_per_s": -150}),
    (-0.27, {"modulation": "bpsk", "baud": 1200, "snr_db": 13, "drift_hz_per_s": 100}),
    (-0.11, {"modulation": "afsk", "baud": 1200, "deviation_hz": 3000, "snr_db": 24}),
    (0.0, {"modulation": "fsk", "baud": 4800, "snr_db": 18}),
    (0.07, {"modulation": "fsk", "baud": 9600, "snr_db": 50}),
    (0.16, {"modulation": "bpsk", "baud": 9600, "snr_db": 14}),
    (0.23, {"modulation": "fsk", "baud": 38_400, "deviation_hz": 9600, "snr_db": 18}),
    (0.38, {"modulation": "fsk", "baud": 2400, "deviation_hz": 3000, "snr_db": 18}),
]


def rows() -> Iterator[Row]:
    with threadpool_limits(1):  # as in the `pfdemod` program
        for rate in 2.4e6, 10e6:
            name, scene = f"{rate / 1e6:g} M samples a second", Scene(rate, SECONDS)
            scene.samples += 0.5
            yield Row(f"{name}, empty", share_of_a_core(scene)[0], "% of a core")
            sent = sum(add_station(scene, share * rate, wave) for share, wave in STATIONS)
            share, frames = share_of_a_core(scene)
            what = f"{name}, eight stations: {frames} of {sent} frames"
            yield Row(what, share, "% of a core", "scipy, tuning only", tuning_only(scene))
        early, late = memory()
        yield Row(f"Memory after {MINUTES} minutes", late, "MB", f"after {MINUTES // 3}", early)


def add_station(scene: Scene, hertz: float, wave: dict, seconds: float = SECONDS) -> int:
    """Returns the number of its frames."""
    rng = np.random.default_rng(abs(round(hertz)))
    frames = [[ui_frame(rng.bytes(84))] for _ in range(int(seconds * wave["baud"] / 2000))]
    bits = np.concatenate(list(burst_bits(frames, scrambled=wave["modulation"] != "afsk")))[:, 0]
    scene.add_station(Waveform(**wave, sample_rate=scene.sample_rate, offset_hz=hertz), bits)
    return len(frames)


def receive(receiver: Receiver, scene: Scene) -> int:
    starts = range(0, len(scene.samples), BLOCK)
    return sum(len(receiver.process(scene.samples[start : start + BLOCK]).frames) for start in starts)


def share_of_a_core(scene: Scene) -> tuple[float, int]:
    """Of all threads together, in the better of two runs; and the frames."""
    seconds = []
    for _ in range(2):
        start, receiver = (
            time.process_time(),
            Receiver(sample_rate=scene.sample_rate, channels=2, modulation="auto"),
        )
        frames = receive(receiver, scene) + len(receiver.flush().frames)
        seconds.append(time.process_time() - start)
    return 100 * min(seconds) / SECONDS, frames


def tuning_only(scene: Scene) -> float:
    """On a quarter of a second, since it is slow."""
    samples, start = scene.samples[: round(scene.sample_rate / 4)], time.process_time()
    for share, _ in STATIONS:
        mixer = np.exp(-2j * np.pi * share * np.arange(len(samples))).astype(np.complex64)
        resample_poly(samples * mixer, 1, round(scene.sample_rate / 48_000))
    return 400 * (time.process_time() - start)


def memory() -> tuple[float, float]:
    """In MB, held by Python and numpy. Every few seconds a station comes at a new frequency, and goes."""
    receiver, rng = Receiver(sample_rate=LONG_RATE, channels=2, modulation="auto"), np.random.default_rng(0)
    held = []
    tracemalloc.start()
    for turn in range(MINUTES * 60 // SECONDS):
        scene = Scene(LONG_RATE, SECONDS, turn)
        add_station(scene, rng.uniform(-0.4, 0.4) * LONG_RATE, STATIONS[turn % 3 * 2 + 3][1], seconds=1)
        receive(receiver, scene)
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    third, minute = len(held) // 3, 60 // SECONDS
    return max(held[third - minute : third]), max(held[-minute:])


if __name__ == "__main__":
    show(rows())
