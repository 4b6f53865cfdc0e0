"""Which of the project's classifiers names a signal best from its cyclic lines.

    python -m benchmarks.modulations            prints the table
    python -m benchmarks.modulations --write    also stores the network, in core/survey/weights.py

The signals are simulated: bursts of any length and baud, with and without a preamble, in white or coloured
noise that may be louder between them, as behind an FM receiver.
"""

import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np
from scipy.signal import butter, lfilter

from pfdemod.core.classifiers.estimators import ESTIMATORS, NetworkClassifier
from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.core.survey import guess, weights
from pfdemod.core.survey.views import look

RATE, LENGTH = 48_000, 65_536
TRAINING, TESTING = 6000, 1000
PREAMBLES = [0, 1], [0] * 7 + [1], [0, 0, 1, 1]


def waveform(rng):
    modulation = rng.choice(guess.CLASSES[:3])
    usual = rng.choice([300, 1200, 1200, 1200, 2400, 4800, 4800, 9600, 9600, 9600, 19_200])
    baud = usual * rng.uniform(0.998, 1.002) if rng.random() < 0.75 else np.exp(rng.uniform(5.8, 9.8))
    settings = {"audio": rng.random() < 0.6, "offset_hz": rng.uniform(-3000, 3000)}
    if modulation == "bpsk":
        settings["rolloff"] = rng.uniform(0.25, 1)
        if settings["audio"]:
            settings["offset_hz"] = rng.uniform(0.9, 1.3) * max(baud * 1.25, 1500)
    elif modulation == "fsk":
        # At a multiple of half the baud, FSK has lines, and its band edges beat as BPSK's do.
        shares = 1 / 4, 1 / 3, 1 / 2, 1, rng.uniform(0.25, 2), max(3000 / baud, 1 / 4)
        settings["deviation_hz"] = baud * rng.choice(shares)
    else:
        baud = baud if baud < 5000 else 1200
        low = rng.uniform(0.5, 2) * max(baud, 1000)
        others = (baud / 2, baud), (baud, 1.5 * baud), (low, low + rng.uniform(0.5, 1.2) * baud)
        settings["tones"] = (1200, 2200) if 1100 < baud < 1300 and rng.random() < 0.8 else rng.choice(others)
        settings["tones"] = tuple(settings["tones"])
        settings |= {"offset_hz": 0} if settings["audio"] else {"deviation_hz": rng.uniform(2000, 5000)}
    return Waveform(modulation=str(modulation), baud=baud, sample_rate=RATE, **settings)


def no_data(length, channels, rng):
    """A voice or a keyed tone; in I/Q, on an FM carrier."""
    band = butter(2, sorted(rng.uniform(200, 3500, 2) + np.array([0, 1])), "band", fs=RATE)
    voice = lfilter(*band, rng.standard_normal(length))
    keyed = (
        np.cos(rng.uniform(0.05, 0.3) * np.arange(length)) * rng.integers(0, 2, length).repeat(3000)[:length]
    )
    sound = voice / voice.std() if rng.random() < 0.8 else keyed + 1e-3 * voice
    if channels == 1:
        return sound[:, None]
    return np.exp(2j * np.pi * rng.uniform(300, 3000) / RATE * sound.cumsum())[:, None].view(float)


def example(rng):
    """Samples, and the waveform in them; or None, if they hold no data."""
    wave = None
    while wave is None:
        with suppress(SettingsError):
            wave = waveform(rng)
    most = int(LENGTH / wave.samples_per_symbol)
    bits = rng.integers(0, 2, min(most, int(np.exp(rng.uniform(6, 9.5)))))
    lead = int(len(bits) * rng.choice([0, 0.1, 0.5]))
    bits[:lead] = np.resize(PREAMBLES[rng.integers(3)], lead)
    signal = modulate(wave, bits)[:LENGTH]
    is_there = rng.random() < 0.75
    signal = signal if is_there else no_data(len(signal), wave.channels, rng)
    signal *= 1 / np.sqrt(np.mean(signal**2) * wave.channels)
    samples = rng.standard_normal((LENGTH, wave.channels))
    if wave.channels == 1 and rng.random() < 0.5:
        samples = lfilter([1, rng.uniform(-1, 1)], [1, -rng.uniform(0, 0.7)], samples, axis=0)
        samples /= samples.std()
    burst = slice(start := rng.integers(0, LENGTH - len(signal) + 1), start + len(signal))
    between = rng.choice([1, 4]) if wave.channels == 1 else 1
    noise, samples = samples[burst].copy(), samples * between
    snr_db = rng.choice([rng.uniform(0, 12), rng.uniform(8, 35)])
    samples[burst] = noise + signal * 10 ** (snr_db / 20) * np.sqrt(2 / wave.samples_per_symbol)
    samples = samples.astype(np.float32)
    return (samples if wave.channels == 1 else samples.view(np.complex64))[:, 0], wave if is_there else None


def measured(count, seed):
    """For each example, its candidates' features and their classes."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        samples, wave = example(rng)
        bauds, rows = guess.candidates(look(samples, RATE), RATE)
        right = [wave and guess.is_near(baud, wave.baud, 0.03) for baud in bauds]
        yield rows, np.array([guess.CLASSES.index(wave.modulation) if each else 3 for each in right]), wave


def write(rule):
    lines = [
        '"""The network that `guess` asks. `python -m benchmarks.modulations --write` makes this file."""\n',
        "import numpy as np\n\nfrom pfdemod.core.classifiers.network import NetworkRule\n\n# fmt: off",
        "RULE = NetworkRule(",
    ]
    for field in fields(rule):
        array = getattr(rule, field.name)
        numbers = [f"{value:.4f}," for value in array.ravel()]
        rows = [" " * 8 + " ".join(numbers[start : start + 10]) for start in range(0, len(numbers), 10)]
        lines += ["    np.array([", *rows, f"    ]).reshape{array.shape},"]
    Path(weights.__file__).write_text("\n".join([*lines, ")\n"]))


def main():
    training, testing = list(measured(TRAINING, 0)), [each for each in measured(TESTING, 1) if each[2]]
    rows, classes = (np.concatenate([each[k] for each in training if len(each[1])]) for k in (0, 1))
    seen = [each for each in testing if (each[1] < 3).any()]
    print(f"The baud is among the candidates for {len(seen)} of {len(testing)} signals. Of those:\n")
    print("| Classifier | Right at the first try | Within three |\n|---|--:|--:|")
    estimators = {name: kind() for name, kind in ESTIMATORS.items()} | {"network": NetworkClassifier(16, 5.0)}
    for name, estimator in estimators.items():
        estimator.fit(rows, classes)
        ranks = []
        for features, truth, _ in seen:
            scores = estimator.class_scores(features)[:, :3]
            ranks.append(np.sum(scores > scores[truth < 3, truth[truth < 3]].max()))
        print(f"| {name} | {np.mean(np.less(ranks, 1)):.1%} | {np.mean(np.less(ranks, 3)):.1%} |")
    if "--write" in sys.argv:
        write(estimators["network"].rule_)


if __name__ == "__main__":
    main()
