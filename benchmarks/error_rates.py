"""Prints the table of error rates in docs/how-it-decides.md. With a file name, also draws the fields."""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from pfdemod import Demodulator
from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.linear import LinearReceiver
from pfdemod.core.simulation.pilots import pilot_labels
from pfdemod.tools.studies.report import figure

SYMBOLS, TRAINING, SEEDS = 500_000, 10_000, range(8)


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
