"""Real I/Q from an RTL-SDR, told nothing: the frames that come as noise is added.

    python -m benchmarks.air FOLDER

FOLDER has SigMF recordings of `cu8` and a manifest.json, which docs/methods/weak-signals.md describes.
"""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.frames import receive
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.sources import open_recording

SEEDS, MORE_DB = 4, (0, 2, 4)


def counts(entry: dict, path: Path) -> list[int]:
    """The listed frames of all seeds; those that came at each noise; and the false ones."""
    with open_recording(str(path), ReadOptions()) as recording:
        samples = np.concatenate([block.samples for block in recording.blocks]) - np.float32(127.5)
    rng = np.random.default_rng(1)

    def frames_in(rms: float) -> set[str]:
        noisy = samples + rms * 0.5**0.5 * rng.standard_normal(samples.shape, np.float32)
        frames = receive(noisy, sample_rate=recording.sample_rate, channels=2).frames
        return {frame.data.hex() for frame in frames}

    listed = set(entry["frames"])
    real, came, false = listed | frames_in(0), [], 0
    for db in MORE_DB:
        found = [frames_in(entry["hard_noise_rms"] * 10 ** (db / 20)) for _ in range(SEEDS)]
        came.append(sum(len(each & listed) for each in found))
        false += sum(len(each - real) for each in found)
    return [SEEDS * len(listed), *came, false]


def main(folder: Path) -> None:
    print("| Recording | Frames |", *(f"+{db} dB |" for db in MORE_DB), "False frames |")
    print("|---|" + "--:|" * (len(MORE_DB) + 2))
    rows = []
    for entry in json.loads((folder / "manifest.json").read_text()):
        if "hard_noise_rms" in entry:
            rows.append(row := counts(entry, folder / entry["file"]))
            print(f"| {Path(entry['file']).stem} |", *(f"{each} |" for each in row), flush=True)
    print("| all |", *(f"{each} |" for each in np.sum(rows, axis=0)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
