"""Runs direwolf's `atest`, multimon-ng and gr-satellites on AX.25 traffic, each told all that it can use."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from benchmarks.plain_filters import channel, discriminated
from pfdemod.core.simulation.waveforms import Waveform

PROGRAMS = "atest", "multimon-ng", "gr_satellites"
AUDIO_RATE, MULTIMON_RATE = 48_000, 22_050

SATELLITE = """\
name: benchmark
norad: 99999
data:
  frames: unknown
transmitters:
  downlink:
    frequency: 435.0e+6
    modulation: {modulation}
    baudrate: {baud:.0f}
    data: [frames]
"""
AFSK = "    framing: AX.25\n    af_carrier: 1700\n    deviation: 500\n"
SCRAMBLED = "    framing: AX.25 G3RUH\n"

# It is given the carrier, so it may do better without its frequency loop.
BPSK_OPTIONS = (["--disable_fll", "--clk_bw=0.02"], ["--disable_fll"], [])


def peer_environment() -> dict[str, str]:
    # Unless told not to, gr-satellites uploads what it decodes.
    return os.environ | {"GR_SATELLITES_SUBMIT_TLM": "0"}


def gr_satellites(wave: Waveform, folder: Path) -> list[str]:
    """The command, but for its input. All but AFSK is taken to be scrambled."""
    satellite = folder / "satellite.yml"
    described = SATELLITE.format(modulation=wave.modulation.upper(), baud=wave.baud)
    satellite.write_text(described + (AFSK if wave.modulation == "afsk" else SCRAMBLED))
    return ["gr_satellites", str(satellite), "--hexdump"]


def attempts(samples: np.ndarray, wave: Waveform) -> Iterator[bytes]:
    """The text that each peer decodes, with each set of options, the quickest first. I/Q must be centred."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if wave.modulation != "bpsk":
            audio = discriminated(channel(samples, wave)) if np.iscomplexobj(samples) else samples
            yield from _audio_attempts(audio, wave, folder)
        if np.iscomplexobj(samples) and wave.modulation != "afsk":  # for AFSK it has no channel filter
            yield from _iq_attempts(samples, wave, folder)


def _audio_attempts(audio: np.ndarray, wave: Waveform, folder: Path) -> Iterator[bytes]:
    wav, raw = folder / "audio.wav", folder / "audio.raw"
    soundfile.write(wav, _as_int16(audio, wave.sample_rate, AUDIO_RATE), AUDIO_RATE)
    _as_int16(audio, wave.sample_rate, MULTIMON_RATE).tofile(raw)
    for options in ["-P", "E+" if wave.modulation == "afsk" else "+"], []:
        yield _output("atest", "-B", f"{wave.baud:.0f}", "-F", "0", *options, wav)
    mode = f"{wave.modulation.upper()}{wave.baud:.0f}"
    yield _output("multimon-ng", "-q", "-t", "raw", "-a", mode, raw)
    yield _from_hex(_output(*gr_satellites(wave, folder), "--wavfile", wav))


def _iq_attempts(iq: np.ndarray, wave: Waveform, folder: Path) -> Iterator[bytes]:
    path = folder / "iq.cf32"
    (iq / iq.std()).astype(np.complex64).tofile(path)
    command = [*gr_satellites(wave, folder), "--iq", "--rawfile", path, f"--samp_rate={wave.sample_rate}"]
    for options in BPSK_OPTIONS if wave.modulation == "bpsk" else [[f"--deviation={wave.deviation_hz}"]]:
        yield _from_hex(_output(*command, *options))


def _as_int16(audio: np.ndarray, rate: float, new_rate: int) -> np.ndarray:
    audio = resample_poly(audio, new_rate, round(rate))
    return np.rint(30_000 / np.abs(audio).max() * audio).astype(np.int16)


def _output(*command: object) -> bytes:
    words = list(map(str, command))
    return subprocess.run(words, env=peer_environment(), capture_output=True, check=True).stdout


def _from_hex(dump: bytes) -> bytes:
    return bytes.fromhex(b"".join(re.findall(rb"(?m)^[0-9a-f]{4}: ([0-9a-f ]+)$", dump)).decode())
