"""How much a receiver gets right: under a jammer, and from a folder of recordings.

    python -m benchmarks.frames [FOLDER [SEEDS]]

FOLDER has WAV files and a manifest.json that gives, for each, the settings, the frames, a level of noise,
and how many frames other decoders get at that noise over five seeds.
docs/methods/weak-signals.md describes it.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import Row, show
from pfdemod.core.decision.settings import Settings
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.output import Reception, joined
from pfdemod.receiver.receiver import Receiver

PEERS = {
    "direwolf": ("direwolf", "direwolf_best"),
    "gr-satellites": ("gr_satellites",),
    "multimon-ng": ("multimon",),
}
PEER_SEEDS = 5
OURS = "pfdemod, without repair", "pfdemod"
SYNC, FRAME, FRAMES, SETTLING_FRAMES = "1ACFFC1D", 512, 2000, 20


def rows() -> Iterator[Row]:
    wave = Waveform(baud=9600, antennas=2, jammer_db=30, snr_db=5.3, offset_hz=1300, clock_offset=0.002)
    settings = {"modulation": "bpsk", "baud": 9600, "sample_rate": 48e3, "channels": 4}
    word = Settings(sync=SYNC, frame=FRAME).sync_bits
    sent = np.random.default_rng(0).integers(0, 2, (FRAMES, FRAME))
    sent[:, : len(word)] = word
    reception = receive(modulate(wave, sent.ravel()), **settings, sync=SYNC, frame=FRAME)
    first = reception.frame_starts[SETTLING_FRAMES]
    expected = sent[round(first / FRAME) : -1].ravel()
    errors = np.mean(reception.bits[first:][: len(expected)] != expected)
    what = "BPSK on two antennas, jammer 30 dB up: errors (less is better)"
    yield Row(what, float(errors), "a bit", "the best possible", wave.best_error_rate)


def receive(samples: np.ndarray, **settings: object) -> Reception:
    receiver = Receiver(**settings)
    return joined([receiver.process(samples), receiver.flush()])


def decode(entry: dict, samples: np.ndarray) -> dict[str, set[str]]:
    """The distinct frames that each of `OURS` finds."""
    signal = {name: entry[name] for name in ("modulation", "baud", "sample_rate")} | {"channels": 1}
    scrambler = "g3ruh" if entry["scrambler"] == "g3ruh" else None
    frames = receive(samples, **signal, framing="ax25", scrambler=scrambler).frames
    found = [frame for frame in frames if not frame.repaired], frames
    return {name: {frame.data.hex() for frame in each} for name, each in zip(OURS, found, strict=True)}


def with_noise(samples: np.ndarray, rms: float, seed: int) -> np.ndarray:
    noise = rms * np.random.default_rng(seed).standard_normal(samples.shape)
    return np.round(32767 * 0.25 * (samples + noise)).clip(-32768, 32767).astype(np.int16)


def compare(folder: Path, seeds: int) -> None:
    entries = json.loads((folder / "manifest.json").read_text())
    clean: Counter[str] = Counter()
    noisy: Counter[str] = Counter()  # sums of each file's share, so that all files weigh the same
    false: Counter[str] = Counter()
    for entry in entries:
        samples, listed = soundfile.read(folder / entry["file"], always_2d=True)[0], set(entry["frames"])
        for name, keys in (PEERS | {"the best of these for each file": entry["peers"]}).items():
            clean[name] += max(entry["peers"][key] or 0 for key in keys)
            noisy[name] += max(entry["peers_hard"][key] or 0 for key in keys) / (PEER_SEEDS * len(listed))
        original = decode(entry, samples)
        for name, found in original.items():
            clean[name] += len(found & listed)
        for seed in range(seeds):
            for name, found in decode(entry, with_noise(samples, entry["hard_noise_rms"], seed)).items():
                noisy[name] += len(found & listed) / (seeds * len(listed))
                false[name] += len(found - listed - original[OURS[-1]])

    total, best = sum(len(entry["frames"]) for entry in entries), noisy["the best of these for each file"]
    print(f"| Decoder | Clean, of {total} | In noise | Against the best | False |\n|---|--:|--:|--:|--:|")
    for name, share in noisy.items():
        cells = name, clean[name], f"{share / len(entries):.1%}", f"{share / best:.2f}", false.get(name, "")
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(Path(sys.argv[1]), seeds=int(sys.argv[2]) if len(sys.argv) > 2 else 40)
    else:
        show(rows())
