"""`pfdemod decode` beside direwolf's `atest` and gr-satellites, on long files, each held to one core.

The files are passes of AX.25 bursts, with noise between them for half of the time. Start-up is included.
A peer that is not installed is left out.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.peer_decoders import gr_satellites, peer_environment
from benchmarks.timing import Row, show
from pfdemod.core.coding import linecode
from pfdemod.core.simulation.waveforms import LEVEL, Waveform, modulate
from pfdemod.protocols.framings.ax25 import hdlc

MINUTES = 60
WIDE_SECONDS = 120
REPEATS = 3
ADDRESSES = bytes.fromhex("86a240404040609c60868298986f03f0")

# Each is strong enough for the peer to get most frames, but no stronger: clean signals cost us less.
WAVES = (
    Waveform(modulation="afsk", snr_db=13),
    Waveform(modulation="fsk", baud=9600, audio=True, snr_db=12),
    Waveform(modulation="bpsk", baud=9600, audio=True, offset_hz=12_000, snr_db=10),
    Waveform(modulation="bpsk", baud=1200, audio=True, offset_hz=1500, snr_db=10),
)
WIDE = Waveform(modulation="fsk", baud=9600, sample_rate=2.4e6, offset_hz=300_000, snr_db=15)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pass.wav")
        for wave in WAVES:
            piece = bursts(wave, count=20)
            with soundfile.SoundFile(path, "w", int(wave.sample_rate), 1, "PCM_16") as file:
                while file.frames < MINUTES * 60 * wave.sample_rate:
                    file.write(piece)
                samples = file.frames
            peer = theirs(wave, path)
            yield Row(
                f"decode, {MINUTES} minutes of {wave.modulation.upper()} at {wave.baud:.0f} baud",
                samples / seconds(ours(wave, path), path.parent),
                "samples/s",
                peer[0],
                samples / seconds(peer, path.parent) if shutil.which(peer[0]) else None,
            )

        path = Path(folder, "wide.cu8")
        piece = np.round(127.5 + 127.5 * bursts(WIDE, count=4)).clip(0, 255).astype(np.uint8)
        pieces = round(WIDE_SECONDS * WIDE.sample_rate / len(piece))
        with path.open("wb") as raw:
            raw.writelines([piece.data] * pieces)
        command = [*ours(WIDE, path), "--sample-rate", "2.4e6", "--carrier", "295e3"]
        share = seconds(command, path.parent) / (pieces * len(piece) / WIDE.sample_rate)
        yield Row("decode, FSK in cu8 at 2.4 M samples/s (less is better)", 100 * share, "% of a core")


def bursts(wave: Waveform, count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    parts = []
    for seed in range(count):
        bits = hdlc.encode([ADDRESSES + rng.bytes(100) for _ in range(3)], flags=30)
        burst = modulate(wave, linecode.encode(bits, scrambled=wave.modulation != "afsk"), seed)
        parts += [burst, rng.normal(0, LEVEL, burst.shape)]
    return np.concatenate(parts)


def ours(wave: Waveform, path: Path) -> list[str]:
    command = [sys.executable, "-m", "pfdemod", "decode", str(path), "--framing", "ax25"]
    command += ["--modulation", wave.modulation, "--baud", str(wave.baud)]
    return command + (["--scrambler", "g3ruh"] if wave.modulation != "afsk" else [])


def theirs(wave: Waveform, path: Path) -> list[str]:
    if wave.modulation != "bpsk":
        return ["atest", "-B", f"{wave.baud:.0f}", "-F", "0", str(path)]
    return [*gr_satellites(wave, path.parent), "--wavfile", str(path), f"--f_offset={wave.offset_hz}"]


def seconds(command: list[str], folder: Path, repeats: int = REPEATS) -> float:
    """The processor time of the quickest run."""
    core = {min(os.sched_getaffinity(0))}
    environment = peer_environment()
    # An installed program has its bytecode: the first run writes it, out of the way.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    times = []
    for _ in range(repeats):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(
            command,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: os.sched_setaffinity(0, core),
            check=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


if __name__ == "__main__":
    show(rows())
