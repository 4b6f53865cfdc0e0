"""Real radiosondes and pages: the share that comes as noise is added.

    python -m benchmarks.sondes FOLDER

FOLDER has sound files and a manifest.json, which docs/methods/weak-signals.md describes.
"""

import json
import sys
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.frames import receive

SEEDS, MORE_DB = 8, (0, 1.5, 3)


def row(entry: dict, path: Path) -> list[str]:
    samples, rate = soundfile.read(path, always_2d=True)
    asked = {"framing": entry["flags"][-1]} if "flags" in entry else {}
    rng = np.random.default_rng(1)

    def frames_in(rms: float) -> set[bytes]:
        noisy = samples + rms * rng.standard_normal(samples.shape)
        frames = receive(noisy, sample_rate=rate, channels=samples.shape[1], **asked).frames
        return {frame.data for frame in frames}

    real, shares, false = frames_in(0), [], 0
    for db in MORE_DB:
        found = [frames_in(entry["hard_noise_rms"] * 10 ** (db / 20)) for _ in range(SEEDS)]
        shares.append(sum(len(each & real) for each in found) / SEEDS / len(real))
        false += sum(len(each - real) for each in found)
    return [path.stem, str(len(real)), *(f"{share:.0%}" for share in shares), str(false)]


def main(folder: Path) -> None:
    print("| Recording | Frames |", *(f"+{db} dB |" for db in MORE_DB), "Wrong frames |")
    print("|---|" + "--:|" * (len(MORE_DB) + 2))
    for entry in json.loads((folder / "manifest.json").read_text()):
        if "hard_noise_rms" in entry:
            print("|", *(f"{each} |" for each in row(entry, folder / entry["file"])), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
