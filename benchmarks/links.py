"""Coded links beside gr-satellites: how much more noise `pfdemod decode` bears, and how quick it is.

    python -m benchmarks.links FOLDER [SEEDS]

FOLDER has WAV files and a manifest.json, which docs/methods/weak-signals.md describes.
"""

import json
import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
import yaml

from benchmarks.decoders import seconds
from benchmarks.frames import receive
from pfdemod.protocols import satyaml

LOWEST_DB = -1
MINUTES = 60

# Debian 12's gr-satellites uses names that GNU Radio 3.10 has moved, so they are put back first.
WITH_OLD_NAMES = """
import runpy, sys
from gnuradio import blocks, gr, pdu
for name in "byte_t", "float_t", "complex_t":
    setattr(blocks, name, getattr(gr.types, name))
for name in "pdu_to_tagged_stream", "tagged_stream_to_pdu":
    setattr(blocks, name, getattr(pdu, name))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def described(entry: dict, folder: Path) -> Path:
    """The one SatYAML file that both programs are given."""
    transmitters = {"downlink": entry["transmitter"] | {"data": ["frames"]}}
    satellite = {"name": "benchmark", "norad": 99999, "data": {"frames": "unknown"}}
    (path := folder / "satellite.yml").write_text(yaml.safe_dump(satellite | {"transmitters": transmitters}))
    return path


def margin(entry: dict, recording: Path, seeds: int, scratch: Path) -> tuple[float, int]:
    """The dB beyond the manifest's noise at which half of the frames are lost, and the false frames.

    The first is the area under the share of frames, in steps of 1 dB until none is left.
    """
    samples, rate = soundfile.read(recording, always_2d=True)
    (link,) = satyaml.parse(described(entry, scratch).read_bytes()).transmitters
    settings = {"modulation": link.modulation, "baud": link.baud, "framing": str(link.framing)}
    rng = np.random.default_rng(0)

    def frames_in(rms: float) -> set[str]:
        noisy = samples + rms * rng.standard_normal(samples.shape)
        return {frame.data.hex() for frame in receive(noisy, sample_rate=rate, channels=1, **settings).frames}

    listed = set(entry["frames"])
    real = listed.union(entry.get("unlisted_frames", []), frames_in(0))
    margin, false = LOWEST_DB - 0.5, 0
    for db in count(LOWEST_DB):
        found = [frames_in(entry["hard_noise_rms"] * 10 ** (db / 20)) for _ in range(seeds)]
        margin += sum(len(each & listed) for each in found) / (seeds * len(listed))
        false += sum(len(each - real) for each in found)
        if not any(found):
            break
    return margin, false


def margins(folder: Path, entries: list[dict], seeds: int, scratch: Path) -> None:
    print("| Recording | Link | More noise, dB | False frames |\n|---|---|--:|--:|")
    results = []
    for entry in entries:
        results.append(result := margin(entry, folder / entry["file"], seeds, scratch))
        print(
            f"| {Path(entry['file']).stem} | {link_of(entry)} | {result[0]:.1f} | {result[1]} |", flush=True
        )
    decibels, false = zip(*results, strict=True)
    print(f"| the median | | {np.median(decibels):.1f} | {sum(false)} in all |\n")


def speeds(folder: Path, entries: list[dict], scratch: Path) -> None:
    """Processor time on each recording, repeated for an hour."""
    print("| Recording | Link | gr-satellites, s | pfdemod, s | Ratio | Told nothing, s | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for entry in entries:
        samples, rate = soundfile.read(folder / entry["file"], dtype="int16")
        samples = np.tile(samples, round(MINUTES * 60 * rate / len(samples)))
        soundfile.write(path := scratch / "long.wav", samples, rate)
        satellite, theirs = str(described(entry, scratch)), None
        if program := shutil.which("gr_satellites"):
            peer = ["/usr/bin/python3", "-c", WITH_OLD_NAMES, program, satellite, "--wavfile", str(path)]
            theirs = seconds([*peer, "--hexdump", *entry["gr_satellites_args"].split()], scratch, 1)
        cells = [Path(entry["file"]).stem, link_of(entry), f"{theirs:.1f}" if theirs else ""]
        for told in ["--satellite", satellite], []:
            ours = seconds([sys.executable, "-m", "pfdemod", "decode", str(path), *told], scratch, 1)
            cells += [f"{ours:.1f}", f"{ours / theirs:.1f}" if theirs else ""]
        print("|", " | ".join(cells), "|", flush=True)


def link_of(entry: dict) -> str:
    return "{framing}, {modulation} {baudrate}".format_map(entry["transmitter"])


def main(folder: Path, seeds: int = 4) -> None:
    entries = [each for each in json.loads((folder / "manifest.json").read_text()) if each["hard_noise_rms"]]
    with tempfile.TemporaryDirectory() as scratch:
        margins(folder, entries, seeds, Path(scratch))
        speeds(folder, entries, Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
