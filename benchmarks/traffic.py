"""The links and the troubles that `benchmarks.troubles` tries, and their samples."""

import base64
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pfdemod.core.simulation.troubles import KINDS
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import CALLSIGN, RIVAL_CALLSIGN, ui_frame

FRAMES, TEXT_BYTES = 25, 84  # with its header, a frame has 100 bytes
COLLISION_DB = 8

_iq = partial(Waveform, sample_rate=96_000, offset_hz=1100, clock_offset=5e-5)
_audio = partial(Waveform, audio=True, clock_offset=5e-5)

# Each has an Es/N0 at which the best peer gets about all frames on a calm channel.
LINKS = {
    "bpsk-1200": _iq(modulation="bpsk", baud=1200, snr_db=16),
    "bpsk-9600": _iq(modulation="bpsk", baud=9600, snr_db=14),
    "fsk-9600": _iq(modulation="fsk", baud=9600, deviation_hz=2400, snr_db=18),
    "afsk-1200": _iq(modulation="afsk", baud=1200, deviation_hz=3000, snr_db=22),
    "afsk-1200-audio": _audio(modulation="afsk", baud=1200, snr_db=15),
    "fsk-9600-audio": _audio(modulation="fsk", baud=9600, snr_db=16),
}

COLLISION = f"a collision, {COLLISION_DB} dB apart"
NARROW_UNDER_VOICE = "voice, 20 dB, on BPSK at 1200 baud"
CASES: dict[str, list[str]] = {
    "calm": [],
    **{f"{name}, {kind.default_db:g} dB": [name] for name, kind in KINDS.items() if name != "voice"},
    NARROW_UNDER_VOICE: ["voice"],
    "voice, 20 dB, on the other I/Q links": ["voice"],
    "tone and sparks": ["tone", "sparks"],
    "dc, hum, keyed-tone, crackle and neighbour": ["dc", "hum", "keyed-tone", "crackle", "neighbour"],
    COLLISION: [],
}


@dataclass(frozen=True)
class Traffic:
    wave: Waveform
    samples: np.ndarray  # 1-D: complex for I/Q
    frames: set[bytes]


def is_scrambled(wave: Waveform) -> bool:
    return wave.modulation != "afsk"


def applies(case: str, link: Waveform) -> bool:
    """Two carriers on one channel meet ahead of the discriminator, so audio has neither case."""
    if CASES[case] == ["voice"]:
        return link.channels > 1 and (link is LINKS["bpsk-1200"]) == (case == NARROW_UNDER_VOICE)
    return link.channels > 1 or case != COLLISION


def traffic(link: Waveform, case: str) -> Traffic:
    wave, callsigns = replace(link, troubles=CASES[case]), [CALLSIGN]
    if case == COLLISION:  # the weaker station has the link's Es/N0
        wave = replace(wave, collision_db=COLLISION_DB, snr_db=link.snr_db + COLLISION_DB)
        callsigns.append(RIVAL_CALLSIGN)
    rng = np.random.default_rng(0)
    # Printable, because multimon-ng shows nothing else.
    frames = [
        [ui_frame(base64.b64encode(rng.bytes(TEXT_BYTES * 3 // 4)), callsign) for callsign in callsigns]
        for _ in range(FRAMES)
    ]
    bits, *rival = np.concatenate(list(burst_bits(frames, scrambled=is_scrambled(wave)))).T
    samples = modulate(wave, bits, 0, *rival)
    flat = (samples.view(np.complex64) if wave.channels > 1 else samples).ravel()
    return Traffic(wave, flat, {frame for together in frames for frame in together})
