"""Prints the error rates in docs/methods/how-it-decides.md. With a file name, also draws the fields."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.peers import Equaliser, gnuradio_dfe
from pfdemod import Demodulator
from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.linear import LinearReceiver
from pfdemod.core.simulation.memory_channels import MEMORY_CHANNELS
from pfdemod.core.simulation.pilots import pilot_labels
from pfdemod.tools.figures import figure

SYMBOLS, TRAINING, SEEDS = 500_000, 10_000, range(8)
MEMORY_SEEDS, LOOKAHEAD, FRAME = range(4), 12, 1024
EQUALISERS = [
    *(
        Equaliser(taps, 4, delay, step)
        for taps, delay in ((1, 0), (8, 5), (32, 12))
        for step in (0.004, 0.03)
    ),
    *(Equaliser(64, 4, 12, step) for step in (0.1, 0.3)),  # strong tones slow LMS down
]


def errors(channel, seed):
    """Of Bayes, pfdemod, the linear receiver and k-NN on the same unlabelled symbols, and their count."""
    samples, bits = channel.draw(SYMBOLS, np.random.default_rng(seed))
    labels = pilot_labels(bits, train=TRAINING)
    data, known = labels < 0, (samples[:TRAINING], bits[:TRAINING])
    decisions = (
        channel.bayes(samples[data]),
        Demodulator(channels=samples.shape[1]).process(samples, labels).bits[data],
        LinearReceiver.fit(*known).decide(samples[data]),
        bits[cKDTree(known[0]).query(samples[data], 31, workers=-1)[1]].sum(1) > 15,
    )
    return [*(np.sum(decided != bits[data]) for decided in decisions), data.sum()]


def print_table():
    print("| Channel | Best possible error rate | pfdemod | Linear | k-NN |\n|---|--:|--:|--:|--:|")
    for name, channel in CHANNELS.items():
        best, ours, linear, vote, count = np.sum([errors(channel, seed) for seed in SEEDS], 0)
        ratios = " | ".join(f"{made / best:.2f}" for made in (ours, linear, vote))
        print(f"| `{name}` | {best / count:.1e} | {ratios} |", flush=True)


def errors_with_memory(channel, seed):
    """On the same unlabelled symbols, in the order of the table's columns; and first, their count."""
    samples, bits = channel.draw(SYMBOLS, np.random.default_rng(seed))
    labels, patient = pilot_labels(bits, train=TRAINING, frame=FRAME), Demodulator(lookahead=LOOKAHEAD)
    decisions = (
        channel.bayes(samples),
        Demodulator().process(samples, labels).bits,
        Demodulator(memory=False).process(samples, labels).bits,
        channel.bayes(samples, LOOKAHEAD),
        np.concatenate((patient.process(samples, labels).bits, patient.flush().bits)),
        *(equalised(samples, labels, equaliser) for equaliser in EQUALISERS),
    )
    data = labels < 0
    return [data.sum(), *(np.nan if each is None else np.sum((each != bits)[data]) for each in decisions)]


def equalised(samples, labels, equaliser):
    """GNU Radio's block takes one training sequence only, so the pilots serve to undo its flips of sign."""
    bits, _ = gnuradio_dfe(samples, labels[:TRAINING], equaliser)
    if bits is None:
        return None
    frames = np.arange(len(bits)) // FRAME
    flipped = np.bincount(frames, (labels >= 0) * np.where(bits == labels, -1, 1)) > 0
    return bits ^ flipped[frames]


def print_memory_table():
    print(
        f"| Channel | Best from the past | pfdemod | `memory=False` | Best with {LOOKAHEAD} ahead "
        f"| `lookahead={LOOKAHEAD}` | GNU Radio |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, channel in MEMORY_CHANNELS.items():
        count, past, ours, alone, ahead, patient, *theirs = np.sum(
            [errors_with_memory(channel, seed) for seed in MEMORY_SEEDS], 0
        )
        print(
            f"| `{name}` | {100 * past / count:.2g}% | {ours / past:.2f} | {alone / past:.2f} "
            f"| {100 * ahead / count:.2g}% | {patient / ahead:.2f} | {min(theirs) / ahead:.2f} |",
            flush=True,
        )


def draw_fields(path):
    with figure(path, 9, 2.6) as drawing:
        for axes, name in zip(drawing.subplots(1, 4), ("jammer", "co-channel", "tone", "ook"), strict=True):
            samples, bits = CHANNELS[name].draw(TRAINING, np.random.default_rng(0))
            demodulator = Demodulator()
            demodulator.process(samples, bits)
            picture = demodulator.picture()
            place = {"extent": picture.extent, "origin": "lower"}
            axes.imshow(
                picture.llr.clip(-8, 8), cmap="RdBu_r", vmin=-22, vmax=22, interpolation="bilinear", **place
            )
            axes.contour(np.ma.masked_equal(picture.llr, 0), [0], colors="k", linewidths=0.8, **place)
            axes.scatter(*picture.points.T, s=1.5, c=np.where(picture.bits, "#b2182b", "#2166ac"))
            axes.set(title=name, xlim=picture.extent[:2], ylim=picture.extent[2:], aspect="auto")
            axes.set_axis_off()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        draw_fields(Path(sys.argv[1]))
    print_table()
    print()
    print_memory_table()
