"""Stations in a simulated band, and random scenes of one station among junk."""

from typing import NamedTuple

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt
from transmissions import ADDRESSES

from pfdemod import Receiver
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import ui_frame

G3RUH = "ax25:scrambler=g3ruh"
FRAMINGS = {
    "afsk": ["ax25", "il2p"],
    "bpsk": [G3RUH, "ccsds-rs:frame-size=100"],
    "fsk": [G3RUH, "ax25", "ax100-golay", "ax100-rs", "endurosat"],
}
BAUDS = {
    "afsk": [1200],
    "bpsk": [300, 1200, 2400, 7777, 9600, 38_400],
    "fsk": [300, 1200, 2400, 4800, 7416, 9600, 19_200, 50_000, 115_200, 250_000],
}


def send(scene, hertz, count=4, start=0, pause=600, **wave):
    """FSK at 9600 baud unless said otherwise. Returns the frames, which name their frequency."""
    frames = [ui_frame(b"frame %d from %d Hz, after %g s" % (n, hertz, start)) for n in range(count)]
    bits = np.concatenate(list(burst_bits([[each] for each in frames], scrambled=True, pause=pause)))[:, 0]
    wave = {"modulation": "fsk", "baud": 9600, "snr_db": 20} | wave
    scene.add_station(Waveform(**wave, sample_rate=scene.sample_rate, offset_hz=hertz), bits, start)
    return frames


def decoded(receiver, samples):
    return receiver.process(samples).frames + receiver.flush().frames


def received(samples, rate, **settings):
    """The frames, and the receiver."""
    receiver = Receiver(sample_rate=rate, channels=1 + np.iscomplexobj(samples), **settings)
    return decoded(receiver, samples), receiver


def fm(sound, rate, deviation):
    return np.exp(2j * np.pi * deviation / rate * np.cumsum(sound))


def junk(kind, seconds, rng, rate=48_000):
    """I/Q of unit power that no framing reads."""
    count = round(seconds * rate)
    if kind == "voice":
        sound = sosfilt(butter(4, (300, 2500), "band", fs=rate, output="sos"), rng.normal(size=count))
        return fm(sound / sound.std(), rate, 1500)
    baud = rng.choice([512, 1200, 1600, 3200, 4800, 6400, 9600])
    levels = {"2fsk": [-1, 1], "4fsk": [-1, -1 / 3, 1 / 3, 1], "ook": [0, 1], "qpsk": [1, 1j, -1, -1j]}[kind]
    held = rng.choice(levels, count)[np.arange(count) * baud // rate]
    smooth = np.convolve(held, np.ones(width := max(rate // baud // 2, 1)) / width, "same")
    return fm(smooth, rate, rng.choice([1200, 2400])) if kind.endswith("fsk") else smooth.astype(complex)


def add_junk(scene, kind, hertz, start, seconds, db, rng):
    """`db` is its power over the noise in 10 kHz."""
    wide = resample_poly(junk(kind, seconds, rng), int(scene.sample_rate) // 48_000, 1, window=("kaiser", 10))
    scene.add(wide * np.sqrt(10 ** (db / 10) * 10_000 / scene.sample_rate), hertz, start=start)


class Case(NamedTuple):
    samples: np.ndarray
    rate: float
    told: dict
    sent: list[bytes]


def random_case(seed):
    """A few bursts of any mode, after and beside junk, in a band or in an FM receiver's audio."""
    rng, kinds = np.random.default_rng(seed), ["voice", "2fsk", "4fsk", "ook", "qpsk"]
    modulation = str(rng.choice(["fsk", "fsk", "bpsk", "afsk"]))
    baud, framing = float(rng.choice(BAUDS[modulation])), str(rng.choice(FRAMINGS[modulation]))
    wave = {"modulation": modulation, "baud": baud, "snr_db": rng.uniform(9, 16) + rng.choice([0, 8, 25])}
    if modulation != "bpsk":
        indices = [0.5, 0.67, 1] + [2, 5] * (baud <= 2400)
        wave["deviation_hz"] = 3000 if modulation == "afsk" else baud * rng.choice(indices) / 2
    is_audio = modulation != "bpsk" and baud <= 9600 and rng.random() < 0.3
    rate = 48_000 * (1 if is_audio else max(int(rng.choice([1, 2, 5])), int(baud / 6000)))
    hertz = 0 if is_audio else rng.uniform(-0.15, 0.15) * rate

    coder = framing_of(framing)
    sent = [coder.carrying(ADDRESSES + rng.bytes(rng.integers(10, 60))) for _ in range(rng.integers(1, 4))]
    bursts = [coder.encode([frame]) for frame in sent]
    history = rng.choice([0, 1, 4]) if baud < 40_000 else 0
    starts = history + np.cumsum([0.02] + [len(bits) / baud + rng.uniform(0.02, 0.7) for bits in bursts])
    scene = Scene(rate, starts[-1], seed)
    for second in range(history):
        add_junk(scene, rng.choice(kinds), hertz, second, rng.uniform(0.3, 0.9), rng.uniform(10, 35), rng)
    for side in (-1, 1) if rate > 96_000 else ():
        place = hertz + side * max(30_000, 2 * baud)
        add_junk(scene, rng.choice(kinds[:3]), place, 0, starts[-1], rng.uniform(5, 25), rng)
    for bits, start in zip(bursts, starts, strict=False):
        scene.add_station(Waveform(**wave, sample_rate=rate, offset_hz=hertz), bits, start)

    told = {"modulation": modulation, "baud": baud, "framing": framing}
    if not is_audio:
        return Case(scene.samples, rate, told | {"carrier": hertz}, sent)
    heard = sosfilt(butter(6, 8000, fs=rate, output="sos"), scene.samples)
    return Case(np.angle(heard[1:] * heard[:-1].conj()), rate, told, sent)


def troubled_case(seed):
    """One link under one kind of interference."""
    rng = np.random.default_rng(seed)
    modulation, baud = [("fsk", 9600), ("fsk", 4800), ("bpsk", 1200), ("bpsk", 9600), ("afsk", 1200)][
        seed % 5
    ]
    kinds = ["dc", "hum", "tone", "keyed-tone", "wandering-tone", "comb", "sparks", "crackle"]
    wave = {"modulation": modulation, "baud": baud, "snr_db": 24, "troubles": [str(rng.choice(kinds))]}
    if not (is_audio := rng.random() < 0.4):
        wave |= {
            "offset_hz": 1300,
            "sample_rate": 96_000,
            "deviation_hz": 3000 if modulation == "afsk" else None,
        }
    elif modulation == "bpsk":
        wave["offset_hz"] = 1.25 * baud
    sent = [ADDRESSES + rng.bytes(60) for _ in range(6)]
    bits = np.concatenate(list(burst_bits([[each] for each in sent], scrambled=modulation != "afsk")))[:, 0]
    samples = modulate(waveform := Waveform(**wave, audio=is_audio), bits, seed)
    told = {"modulation": modulation, "baud": baud, "framing": "ax25" if modulation == "afsk" else G3RUH}
    return Case(
        samples[:, 0] if is_audio else samples.view(np.complex64)[:, 0], waveform.sample_rate, told, sent
    )
