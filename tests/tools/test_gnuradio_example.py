"""The flowgraph in examples/gnuradio against a real daemon."""

import re
import subprocess
from pathlib import Path

import pytest
import soundfile
from processes import PATIENCE, free_endpoint, start
from transmissions import FRAMES, transmit

ROOT = Path(__file__).parents[2]
OFF_AIR = ROOT.parent / "shared" / "recordings" / "picsat_9k6.wav"
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="module", autouse=True)
def _needs_gnuradio():
    if (
        not Path(SYSTEM_PYTHON).exists()
        or subprocess.run([SYSTEM_PYTHON, "-c", "import gnuradio"]).returncode
    ):
        pytest.skip("needs Debian's gnuradio")


def count_frames(recording, carrier):
    symbols, bits = free_endpoint(), free_endpoint()
    flags = ["--blind", "--input-format", "gnuradio", "--dtype", "complex", "--bits-output", bits]
    flowgraph = [SYSTEM_PYTHON, ROOT / "examples" / "gnuradio" / "bpsk_ax25.py", recording, "--speed", "4"]
    flowgraph += [
        "--baud",
        "9600",
        "--carrier",
        str(carrier),
        "--g3ruh",
        "--symbols",
        symbols,
        "--bits",
        bits,
    ]
    with start("run", *flags, "--input", symbols, "--output", free_endpoint()) as daemon:
        daemon.wait_for_log("ready")
        report = subprocess.run(
            flowgraph, capture_output=True, text=True, timeout=PATIENCE, check=True
        ).stdout
    return {name: int(count) for name, count in re.findall(r"(\w+): (\d+) frames", report)}


def test_on_a_simulated_recording(tmp_path):
    audio = transmit(
        FRAMES * 3, modulation="bpsk", audio=True, offset_hz=12_030, clock_offset=0.002, snr_db=13
    )
    soundfile.write(tmp_path / "pass.wav", audio, 48_000)
    frames = count_frames(tmp_path / "pass.wav", 12_000)
    assert frames["slicer"] >= 28
    assert frames["pfdemod"] >= 0.9 * frames["slicer"]


@pytest.mark.skipif(not OFF_AIR.exists(), reason="needs the off-air recordings in ../shared/recordings")
def test_on_an_off_air_recording():
    frames = count_frames(OFF_AIR, 12_190)
    assert frames["slicer"] >= 50
    assert frames["pfdemod"] >= 0.9 * frames["slicer"]
