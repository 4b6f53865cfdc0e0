"""Two radios as one: which rule should decide on their symbols together, and what that costs.

    python -m benchmarks.combining [RECORDING...]

The cost is measured on simulated links, and on each audio RECORDING with noise added.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
from scipy.signal import butter, sosfilt
from two_radios import BAUD, RATE, combined, frames_sent, on_air

from benchmarks.decoders import seconds
from pfdemod.core.combining.deciding import JointRule
from pfdemod.core.simulation.radios import Radio
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.receiver.combining import joins

FRAMES, SEEDS = 120, 3
FRAMINGS = {"AX.25": "ax25:scrambler=g3ruh", "Reed-Solomon": "ax100-golay"}
SPARKS_A_SECOND, SPARK_SAMPLES = 60, 4


class Sum(JointRule):
    def decide(self, llr: np.ndarray) -> np.ndarray:
        return llr.sum(1)


class Linear(JointRule):
    """Fisher's discriminant, learned from the same frames as the potential."""

    def __init__(self, radios: int) -> None:
        self._upright = np.empty((0, radios), np.float32)

    def decide(self, llr: np.ndarray) -> np.ndarray:
        if not len(self._upright):
            return llr.sum(1)
        weights = 2 * np.linalg.solve(np.cov(self._upright.T), self._upright.mean(0))
        return (llr @ weights).astype(np.float32)

    def learn(self, llr: np.ndarray, sent: np.ndarray) -> None:
        self._upright = np.r_[self._upright, llr * (2.0 * sent[:, None] - 1)][-10_000:]


def sparks(count: int, rng: np.random.Generator) -> np.ndarray:
    starts = rng.random(count) < SPARKS_A_SECOND / RATE
    return np.convolve(starts * rng.normal(0, 2.5, count), np.ones(SPARK_SAMPLES), "same")


def voice(count: int, rng: np.random.Generator) -> np.ndarray:
    """Noise in the band of speech, in syllables."""
    sound = sosfilt(butter(4, (300, 3000), "bandpass", fs=RATE, output="sos"), rng.standard_normal(count))
    return 0.5 * sound / sound.std() * np.abs(np.sin(2 * np.pi * 2 * np.arange(count) / RATE))


TROUBLES = {  # what each radio hears besides its Gaussian noise, and that noise for each of the framings
    "Gaussian noise alone": (lambda n, rng: (0, 0), (1.05, 1.75)),
    "Sparks, each its own": (lambda n, rng: (sparks(n, rng), sparks(n, rng)), (0.8, 1.75)),
    "Sparks that both hear": (lambda n, rng: np.outer([1, -0.6], sparks(n, rng)), (0.8, 1.75)),
    "A voice that both hear": (lambda n, rng: np.outer([1, 0.3], voice(n, rng)), (0.8, 1.75)),
}


def heard_twice(air: np.ndarray, troubles, noise: float, seed: int) -> list[np.ndarray]:
    radios = Radio(noise=noise), Radio(lead=0.4, clock=1.0001, noise=noise)
    return [radios[k].heard(air + troubles[k], RATE, 2 * seed + k) for k in range(2)]


def right_frames(framing: str, trouble, noise: float, seed: int) -> Iterator[int]:
    sent, rng = frames_sent(seed, FRAMES), np.random.default_rng(seed)
    bits = np.concatenate(
        [np.r_[rng.integers(0, 2, 200), framing_of(framing).encode([each])] for each in sent]
    )
    air = modulate(Waveform(modulation="fsk", baud=BAUD, audio=True), bits.astype(np.uint8))[:, 0]
    inputs = heard_twice(air / air.std(), trouble(len(air), rng), noise, seed)
    for rule in Sum, Linear, JointRule:
        with mock.patch.object(joins, "JointRule", rule):
            frames, _ = combined(inputs, modulation="fsk", baud=BAUD, framing=framing)
        if rule is Sum:
            yield len({frame.data for frame in frames if not frame.is_joint}.intersection(sent))
        yield len({frame.data for frame in frames}.intersection(sent))


def rules() -> None:
    print("| Trouble | Framing | Apart | Sum | Sum and linear | Sum and potential |\n|---|---|" + "--:|" * 4)
    for name, (trouble, noises) in TROUBLES.items():
        for (label, framing), noise in zip(FRAMINGS.items(), noises, strict=True):
            counts = np.mean([list(right_frames(framing, trouble, noise, seed)) for seed in range(SEEDS)], 0)
            print(
                f"| {name} | {label} |",
                " | ".join(f"{each / FRAMES:.0%}" for each in counts),
                "|",
                flush=True,
            )


def pairs(recordings: list[Path]) -> Iterator[tuple[str, list[np.ndarray]]]:
    """A minute of frames, with pauses between them."""
    iq = np.concatenate(
        [np.r_[on_air(frames_sent(k, 4)), np.zeros(RATE // 2, np.complex64)] for k in range(60)]
    )
    yield "FSK in I/Q, which each reads alone", heard_twice(iq, (0, 0), 0.2, 0)
    yield "FSK in I/Q, at the edge", heard_twice(iq, (0, 0), 0.62, 0)
    yield "noise alone, in I/Q", heard_twice(0 * iq, (0, 0), 0.2, 0)
    for path in recordings:
        air = np.resize(soundfile.read(path)[0], 60 * RATE)
        yield path.stem, heard_twice(air / air.std(), (0, 0), 0.1, 0)


def costs(recordings: list[Path]) -> None:
    print("\n| Signal | One input, s | Two, s | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.wav") for name in "ab"]
        decode = [sys.executable, "-m", "pfdemod", "decode"]
        for name, inputs in pairs(recordings):
            for path, samples in zip(paths, inputs, strict=True):
                soundfile.write(path, samples.view(np.float32).reshape(len(samples), -1) / 8, RATE)
            seconds([*decode, paths[0]], Path(folder), 1)  # writes the bytecode
            one = np.mean([seconds([*decode, path], Path(folder), 1) for path in paths])
            two = seconds([*decode, *paths, "--combine"], Path(folder), 1)
            print(f"| {name} | {one:.2f} | {two:.2f} | {two / one:.1f} |", flush=True)


if __name__ == "__main__":
    rules()
    costs(list(map(Path, sys.argv[1:])))
