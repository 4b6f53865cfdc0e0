"""Sensors and remotes: the SNR that pfdemod and rtl_433 need, and Rice's decision beside the potential.

python -m benchmarks.sensors            on simulated devices, and the two decisions
python -m benchmarks.sensors FILE...    on strong cu8 recordings at 250 k samples a second, with noise added
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from pfdemod import Receiver
from pfdemod.core.modems.pulses.on_off import read_on_off, rice_decision
from pfdemod.core.modems.pulses.slicing import rough_runs
from pfdemod.core.simulation.sensors import DEVICES, keyed, pulse_widths
from pfdemod.daemon.naming import naming_for
from pfdemod.protocols.rtl_433 import content

RATE = 250_000
NOISE = 6  # in steps of a byte, for each of I and Q
STEP_DB = 2
LEVELS_DB = np.arange(16, -17, -STEP_DB)  # of a pulse, over the noise in the whole band
TUNINGS = "", "-Y magest -Y minlevel=-40 -Y minsnr=4", "-Y minlevel=-40 -Y minsnr=6"


def theirs(data: np.ndarray, options: str = "") -> list[str]:
    command = f"rtl_433 -c 0 -F json {options} -r cu8:-".split()
    lines = subprocess.run(command, input=data.tobytes(), capture_output=True).stdout.splitlines()
    return [json.dumps(content(json.loads(line))) for line in lines]


def ours(data: np.ndarray) -> list[str]:
    receiver = Receiver(sample_rate=RATE, namer=naming_for(None))
    frames = receiver.process(data.reshape(-1, 2)).frames + receiver.flush().frames
    return [json.dumps(frame.fields) for frame in frames]


def noise(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal(2 * count, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def received(wave: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    padded = np.pad(wave, RATE // 2) * 10 ** (snr_db / 20)
    reals = (padded + noise(len(padded), rng)).astype(np.complex64).view(np.float32)
    return np.rint(127.5 + NOISE * 2**0.5 * reals).clip(0, 255).astype(np.uint8)


def recorded(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """As it is, and with pulses of unit power."""
    data = np.fromfile(path, np.uint8)
    wave = data.astype(np.float32).view(np.complex64)
    wave -= wave.mean()
    power = uniform_filter1d(np.abs(wave) ** 2, 25)
    return data, wave / np.median(power[power > np.quantile(power, 0.995) / 2]) ** 0.5


def simulated() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for device in DEVICES.values():
        wave = keyed(device.widths(0, 0), RATE, device.deviation)
        wave *= np.exp(2j * np.pi * 0.1 * np.arange(len(wave)))
        yield received(wave, 20, np.random.default_rng(0)), wave


def compare_receivers(devices: Iterator[tuple[np.ndarray, np.ndarray]]) -> None:
    print("| Device | rtl_433 | rtl_433, tuned | pfdemod | Gain |\n|---|--:|--:|--:|--:|")
    gains, right, false = [], 0, 0
    for data, wave in devices:
        if not (messages := theirs(data)):
            continue
        wanted, true = Counter(messages).most_common(1)[0][0], {*messages, *ours(data)}
        rng = np.random.default_rng(0)
        inputs = [received(wave, level, rng) for level in LEVELS_DB]
        runs = [[theirs(each, options) for each in inputs] for options in TUNINGS] + [list(map(ours, inputs))]
        *peers, own = (LEVELS_DB[0] + STEP_DB * (0.5 - sum(wanted in each for each in run)) for run in runs)
        heard = [message in true for each in runs[-1] for message in each]
        right, false = right + sum(heard), false + heard.count(False)
        gains.append(min(peers) - own)
        figures = " | ".join(f"{each:.0f}" for each in (peers[0], min(peers), own, gains[-1]))
        print(f"| {json.loads(wanted)['model']} | {figures} |", flush=True)
    print(f"\nMedian gain {np.median(gains):.0f} dB; {false} false messages beside {right} right ones.\n")


def potential_decision(sizes, levels):
    """Each class's density is the potential of the sizes that Rice's decision gave to it."""
    llr = rice_decision(sizes, levels)
    if not (runs := rough_runs(llr / 4)):
        return llr
    bins = np.minimum(50 * sizes / levels.on, 199).astype(int)
    width = 50 * 0.3 * levels.noise**0.5 / np.mean(levels.on)
    on, off = (
        np.bincount(bins, each, 200) / each.sum() for each in (runs.on.clip(0, 1), 1 - runs.on.clip(0, 1))
    )
    return np.log((gaussian_filter1d(on, width) + 1e-9) / (gaussian_filter1d(off, width) + 1e-9))[bins]


def compare_decisions(trials: int = 200, rate: int = 48_000, unit: float = 400e-6) -> None:
    """On single rows of 40 bits in one channel, with no blanker before them."""
    print("| Es/N0 | Sparks a second | Rice | Potential |\n|--:|--:|--:|--:|")
    for sparks, snr_db in (0, 12), (0, 14), (0, 16), (100, 14), (100, 16), (100, 20):
        rng, read = np.random.default_rng(0), Counter()
        for _ in range(trials):
            widths = pulse_widths("".join(rng.choice(["0", "1"], 40)), unit, 2 * unit, 0)[:-1]
            samples = np.pad(keyed(widths, rate), rate // 20) * (10 ** (snr_db / 10) / (unit * rate)) ** 0.5
            hits = rng.random(len(samples)) < sparks / rate
            samples += noise(len(samples), rng) * np.where(hits, 20, 1)
            for decision in rice_decision, potential_decision:
                train = read_on_off(samples, rate, 1, 2000, decision)
                if train and len(train.widths) == len(widths):
                    read[decision] += bool(np.abs(train.widths - widths).max() < unit / 2)
        shares = (f"{read[each] / trials:.0%}" for each in (rice_decision, potential_decision))
        print(f"| {snr_db} dB | {sparks} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    if paths := sys.argv[1:]:
        compare_receivers(recorded(Path(path)) for path in paths)
    else:
        compare_receivers(simulated())
        compare_decisions()
