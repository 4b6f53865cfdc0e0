"""The Eb/N0 at which half of the frames come through in I/Q, beside gr-satellites, and what that costs.

gr-satellites is given the carrier and the deviation, and counts with the better of two arrangements: its own
I/Q input, and a channel filter and a discriminator ahead of its audio input. pfdemod is told neither.
"""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile

from benchmarks.peer_decoders import gr_satellites, peer_environment
from benchmarks.plain_filters import centred, channel, discriminated
from benchmarks.traffic import Traffic, is_scrambled, traffic
from pfdemod import Receiver
from pfdemod.core.modems.phase import rereading
from pfdemod.core.simulation.waveforms import Waveform

FIRST_DB, LAST_DB = 9, 24
ALL = 0.9  # of the frames: a peer may lose one or two at any level

_iq = partial(Waveform, sample_rate=48_000, offset_hz=1100, clock_offset=5e-5)
LINKS = {
    "GMSK 9600": _iq(modulation="fsk", baud=9600, deviation_hz=2400),
    "FSK 9600, 3.2 kHz": _iq(modulation="fsk", baud=9600, deviation_hz=3200),
    "FSK 4800, 2.4 kHz": _iq(modulation="fsk", baud=4800, deviation_hz=2400),
    "FSK 1200, 3 kHz": _iq(modulation="fsk", baud=1200, deviation_hz=3000),
    "AFSK 1200, 3 kHz": _iq(modulation="afsk", baud=1200, deviation_hz=3000),
}


def needed_db(link: Waveform, frames_from: Callable[[Traffic], int]) -> float:
    """The mean of the levels at which frames begin to come, in steps of 1 dB (Spearman and Kärber)."""
    shares = {}
    for levels in count(FIRST_DB, -1), range(FIRST_DB + 1, LAST_DB):
        for db in levels:
            sent = traffic(replace(link, snr_db=db), "calm")
            shares[db] = frames_from(sent) / len(sent.frames)
            if shares[db] >= ALL if db > FIRST_DB else not shares[db]:
                break
    return max(shares) + 0.5 - sum(shares.values())


def ours(sent: Traffic) -> int:
    wave = sent.wave
    receiver = Receiver(
        modulation=wave.modulation,
        baud=wave.baud,
        sample_rate=wave.sample_rate,
        framing="ax25",
        scrambler="g3ruh" if is_scrambled(wave) else None,
    )
    frames = receiver.process(sent.samples).frames + receiver.flush().frames
    return len(sent.frames & {frame.data for frame in frames})


def by_discriminator(sent: Traffic) -> int:
    with patch.object(rereading, "find_bursts", return_value=[]):
        return ours(sent)


def theirs(sent: Traffic) -> int:
    return max(sum(frame.hex() in dump for frame in sent.frames) for dump in _dumps(sent))


def _dumps(sent: Traffic) -> Iterator[str]:
    wave, iq = sent.wave, centred(sent.samples, sent.wave)
    with tempfile.TemporaryDirectory() as name:
        wav, raw = Path(name, "audio.wav"), Path(name, "iq.cf32")
        soundfile.write(wav, discriminated(channel(iq, wave)) / np.pi, round(wave.sample_rate))
        (iq / iq.std()).astype(np.complex64).tofile(raw)
        as_iq = ["--iq", f"--rawfile={raw}", f"--samp_rate={wave.sample_rate}"]
        deviation = [f"--deviation={wave.deviation_hz}"] * (wave.modulation == "fsk")
        for options in [f"--wavfile={wav}"], as_iq + deviation:
            command = gr_satellites(wave, Path(name)) + options
            done = subprocess.run(command, env=peer_environment(), capture_output=True, text=True, check=True)
            yield "".join(re.findall(r"(?m)^[0-9a-f]{4}: ([0-9a-f ]+)$", done.stdout)).replace(" ", "")


def core_share(link: Waveform, db: float) -> float:
    """Of the whole receiver, cleaning and framing included, in the quickest of three runs."""
    sent, seconds = traffic(replace(link, snr_db=db), "calm"), []
    for _ in range(3):
        start = time.process_time()
        ours(sent)
        seconds.append(time.process_time() - start)
    return min(seconds) * link.sample_rate / len(sent.samples)


def main() -> None:
    print("| Link | gr-satellites | pfdemod's discriminator | pfdemod | Share of a core |")
    print("|---|--:|--:|--:|--:|")
    for name, link in LINKS.items():
        peer = f"{needed_db(link, theirs):.1f}" if shutil.which("gr_satellites") else ""
        plain, best = needed_db(link, by_discriminator), needed_db(link, ours)
        print(f"| {name} | {peer} | {plain:.1f} | {best:.1f} | {core_share(link, best):.1%} |", flush=True)


if __name__ == "__main__":
    main()
