"""`pfdemod decode` as users call it, beside a script that loads the same file whole and slices it.

The script learns nothing: it is the floor that reading the file sets.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import Row, best_rate, show

SYNC, FRAME = "1ACFFC1D", 512
SMALL, LARGE, TABLE = 1 << 13, 1 << 25, 1 << 21  # symbols
HUGE_BYTES = 4 << 30

# For each file's suffix: the peer's name, and how it loads `path`.
PEERS = {
    ".cf32": ("numpy.fromfile", "np.fromfile(path, '<f4').reshape(-1, 2)"),
    ".cu8": ("numpy.fromfile", "np.fromfile(path, 'u1').reshape(-1, 2) - np.float32(127.5)"),
    ".npy": ("numpy.load", "np.load(path)"),
    ".wav": ("soundfile.read", "__import__('soundfile').read(path, dtype='float32')[0]"),
    ".flac": ("soundfile.read", "__import__('soundfile').read(path, dtype='float32')[0]"),
    ".sigmf-meta": (
        "sigmf",
        "__import__('sigmf').fromfile(path, True).read_samples().view('f4').reshape(-1, 2)",
    ),
    ".csv": ("numpy.loadtxt", "np.loadtxt(path, delimiter=',')"),
}
# A child's peak memory starts from its parent's, so a small process in between takes the measure.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, count in (".npy", SMALL), *((each, TABLE if each == ".csv" else LARGE) for each in PEERS):
            path = write(Path(folder, "symbols" + suffix), count)
            commands, peer = (ours(path), theirs(path)), PEERS[suffix][0] + " and a slicer"
            our_rate, their_rate = (best_rate(partial(run, command), count) for command in commands)
            yield Row(f"decode, {count:,} symbols of {suffix}", our_rate, "symbols/s", peer, their_rate)
            if suffix in (".cf32", ".csv"):
                our_peak, their_peak = map(peak_megabytes, commands)
                yield Row("... peak memory (less is better)", our_peak, "MB", peer, their_peak)
        huge = Path(folder, "huge.cf32")
        with huge.open("wb") as file:
            piece = symbols(SMALL * 64)
            file.writelines([piece.data] * (HUGE_BYTES // piece.nbytes))
        yield Row("decode, 4 GB of .cf32: peak memory", peak_megabytes(ours(huge)), "MB")


def symbols(count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (count // FRAME, FRAME), np.uint8)
    bits[:, :32] = np.unpackbits(np.frombuffer(bytes.fromhex(SYNC), np.uint8))
    return rng.standard_normal((count, 2), np.float32) / 10 + (bits.reshape(-1, 1) - np.float32(0.5)) / 2


def write(path: Path, count: int) -> Path:
    samples = symbols(count)
    match path.suffix:
        case ".cf32":
            samples.tofile(path)
        case ".cu8":
            (128 + 127 * samples).astype(np.uint8).tofile(path)
        case ".npy":
            np.save(path, samples)
        case ".wav" | ".flac":
            soundfile.write(path, samples, 48_000)
        case ".sigmf-meta":
            (32_767 * samples).astype("<i2").tofile(path.with_suffix(".sigmf-data"))
            fields = '"core:datatype": "ci16_le", "core:version": "1.0.0"'
            path.write_text(f'{{"global": {{{fields}}}, "captures": [], "annotations": []}}')
        case ".csv":
            np.savetxt(path, samples, "%.6f", ",")
    return path


def ours(path: Path) -> list[str]:
    flags = ["--sync", SYNC, "--frame", str(FRAME), "--out", os.devnull]
    return [sys.executable, "-m", "pfdemod", "decode", str(path), *flags]


def theirs(path: Path) -> list[str]:
    script = f"import numpy as np; path = {str(path)!r}; x = {PEERS[path.suffix][1]};"
    return [sys.executable, "-c", script + f"(x[:, 0] + x[:, 1] > 0).tofile({os.devnull!r})"]


def run(command: list[str]) -> bytes:
    return subprocess.run(command, check=True, capture_output=True).stdout


def peak_megabytes(command: list[str]) -> float:
    return int(run([sys.executable, "-c", MEASURE, *command])) / 1024


if __name__ == "__main__":
    show(rows())
