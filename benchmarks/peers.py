"""Other ways to decide the same symbols. Each returns its symbols a second, on one thread."""

import subprocess
import tempfile
import time
import timeit
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from KDEpy import FFTKDE
from pykdtree.kdtree import KDTree
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from benchmarks.timing import best_rate

WINDOW = 10_000
RELEARN = 4096  # symbols that a peer decides before it learns the window again


def processor_rate(run, items, repeats=1):
    """Items for each second of processor time, in the quickest run."""
    return items / min(timeit.repeat(run, number=1, repeat=repeats, timer=time.process_time))


def tree_vote(samples, bits):
    def decide():
        neighbours = KDTree(samples[:WINDOW]).query(samples[WINDOW:][:RELEARN], k=31)[1]
        return bits[neighbours].sum(1) > 15

    return processor_rate(decide, RELEARN, 20)


def fft_density(samples, bits, cells=128):
    known, queries = samples[:WINDOW].astype(float), samples[WINDOW:][:RELEARN]
    low, high = known.min(0) - 1, known.max(0) + 1
    mesh = np.stack(np.meshgrid(*np.linspace(low, high, cells).T, indexing="ij"), -1).reshape(-1, 2)

    def decide():
        zeros, ones = (FFTKDE(bw=0.3).fit(known[bits[:WINDOW] == bit]).evaluate(mesh) for bit in (0, 1))
        places = (queries - low) * ((cells - 1) / (high - low))
        return map_coordinates((ones - zeros).reshape(cells, cells), places.T, order=1) > 0

    return processor_rate(decide, RELEARN, 20)


def fastest_learner(samples, bits):
    """The name of the fastest library that learns the same window, and a function that times it."""
    learners = {"pykdtree k-NN": tree_vote, "KDEpy FFT density": fft_density}
    name = max(learners, key=lambda name: learners[name](samples, bits))
    return name, lambda: learners[name](samples, bits)


def sliding(decide, samples, labels):
    """The literal job: each run of symbols is decided by exactly the last known ones before it."""
    known = np.flatnonzero(labels >= 0)
    cuts = np.unique(np.r_[WINDOW, known[known >= WINDOW] + 1, len(labels)])

    def run():
        for start, end in pairwise(cuts):
            window = known[: np.searchsorted(known, start)][-WINDOW:]
            decide(samples[window], labels[window], samples[start:end])

    return best_rate(run, len(labels) - WINDOW)


def cdist_sum(known, bits, queries, alpha=8.0):
    return np.exp(-alpha * cdist(queries, known, "sqeuclidean")) @ (2.0 * bits - 1) > 0


def rebuilt_tree(known, bits, queries):
    tree = cKDTree(known, balanced_tree=False, compact_nodes=False)
    return bits[tree.query(queries, 31)[1]].sum(1) > 15


def fixed_slicer(samples, chunk=16_384):
    """The limit: a linear rule that learns nothing."""
    weights = np.ones(samples.shape[1], np.float32)

    def decide():
        for start in range(0, len(samples), chunk):
            np.greater(samples[start : start + chunk] @ weights, 0)

    return best_rate(decide, len(samples))


def gnuradio_lms(samples):
    """None where GNU Radio is not installed."""
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        script = Path(__file__).with_name("gnuradio_lms.py")
        done = subprocess.run(["/usr/bin/python3", script, file.name], capture_output=True, text=True)
    return len(samples) / float(done.stdout.split()[-1]) if done.returncode == 0 else None


class Equaliser(NamedTuple):
    forward: int  # taps
    feedback: int
    delay: int  # the symbols that it looks ahead
    step: float


def gnuradio_dfe(samples, training, equaliser):
    """Its bits too, and the rate by processor time. Both are None where GNU Radio is not installed."""
    forward, feedback, delay, step = equaliser
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("samples", "training", "bits")]
        np.roll(samples, -delay, 0).tofile(files[0])
        training.tofile(files[1])
        script = Path(__file__).with_name("gnuradio_dfe.py")
        command = ["/usr/bin/python3", script, *files, str(forward), str(feedback), str(step)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            return None, None
        return np.fromfile(files[2], np.uint8), len(samples) / float(done.stdout.split()[-1])
