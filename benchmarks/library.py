"""`Demodulator.process` on one thread, with learning and P* on."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks import peers
from benchmarks.timing import Row, best_rate, show
from pfdemod import Demodulator
from pfdemod.core.settings import Settings
from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.pilots import pilot_labels, with_sync

SYMBOLS = 1 << 22
SYNC = {"sync": "034776C7272895B0", "frame": 1024}
UNIT = "symbols/s"


def stream(channel="tone", pilots=64):
    samples, bits = CHANNELS[channel].draw(SYMBOLS, np.random.default_rng(1))
    return samples, pilot_labels(bits, train=peers.WINDOW, pilots=pilots), bits


def feed(demodulator, samples, labels, chunk=16_384):
    for start in range(0, len(samples), chunk):
        demodulator.process(
            samples[start : start + chunk], None if labels is None else labels[start:][:chunk]
        )


def steady_rate(samples, labels, chunk=16_384, training=None, **settings):
    """Once the window is full."""
    demodulator = Demodulator(channels=samples.shape[1], **settings)
    feed(demodulator, samples, labels if training is None else training)
    return best_rate(lambda: feed(demodulator, samples, labels, chunk), len(samples), 15)


def rate_from_start(samples, labels, **settings):
    """Every fit included."""
    return best_rate(lambda: feed(Demodulator(**settings), samples, labels), len(samples))


def rows() -> Iterator[Row]:
    samples, labels, bits = stream()
    peer = peers.fastest_learner(samples, bits)
    usual = steady_rate(samples, labels)
    yield Row("Tone, 64 pilots in 1,024 (the usual case)", usual, UNIT, *peer)
    yield Row("The same", usual, UNIT, "pykdtree k-NN", peers.tree_vote(samples, bits))
    yield Row("The same", usual, UNIT, "GNU Radio LMS equaliser", peers.gnuradio_lms(samples))
    yield Row("The same", usual, UNIT, "the literal sum, `exact`", _literal_rate(samples, labels, "exact"))
    yield Row("The same", usual, UNIT, "a fixed linear slicer, the limit", peers.fixed_slicer(samples))
    for channel in ("gaussian", "jammer", "co-channel", "impulses", "ook"):
        yield Row(f"Channel `{channel}`", steady_rate(*stream(channel)[:2]), UNIT, *peer)
    yield Row("Every symbol known", steady_rate(samples, bits.view(np.int8)), UNIT, *peer)
    yield Row("256 symbols a call", steady_rate(samples, labels, 256), UNIT, *peer)
    yield Row(
        "20,000 symbols from a new start", rate_from_start(samples[:20_000], labels[:20_000]), UNIT, *peer
    )

    yield from _bad_channels(peer)
    yield from _other_settings(samples, labels, bits, usual)
    few = samples[:14_096], labels[:14_096]
    for method, name, decide in (
        ("exact", "scipy cdist", peers.cdist_sum),
        ("knn", "scipy cKDTree, rebuilt", peers.rebuilt_tree),
    ):
        yield Row(
            f"`{method}`", _literal_rate(samples, labels, method), UNIT, name, peers.sliding(decide, *few)
        )


def _bad_channels(peer):
    samples, labels, _ = stream("gaussian")
    early = np.arange(SYMBOLS) < 20_000
    jumped = np.where(early[:, None], samples, 100 * samples)
    yield Row(
        "40 dB jump, no pilots", rate_from_start(jumped, np.where(early, labels, np.int8(-1))), UNIT, *peer
    )
    turning = samples.view(np.complex64)[:, 0] * np.exp(0.5j * np.pi * np.arange(SYMBOLS) / 100_000)
    yield Row("Steady drift", rate_from_start(turning.astype(np.complex64), labels), UNIT, *peer)
    yield Row("A sync word that never comes", rate_from_start(samples, None, **SYNC), UNIT, *peer)


def _other_settings(samples, labels, bits, usual):
    baseline = "the usual case", usual
    for window in (1000, 1_000_000):
        rate = steady_rate(samples, labels, training=bits.view(np.int8), window=window)
        yield Row(f"Window of {window:,}", rate, UNIT, *baseline)
    yield Row("Four channels", steady_rate(*stream("two-antennas")[:2]), UNIT, *baseline)
    framed = with_sync(bits, Settings(**SYNC).sync_bits, SYNC["frame"])
    framed = CHANNELS["tone"].transmit(framed, np.random.default_rng(2))
    yield Row("Locked to a sync word", steady_rate(framed, None, **SYNC), UNIT, *baseline)
    yield Row("Blind", steady_rate(stream("gaussian")[0], None, blind=True), UNIT, *baseline)


def _literal_rate(samples, labels, method, count=4096):
    seconds = []
    for _ in range(3):
        demodulator = Demodulator(method=method, alpha=8.0)
        demodulator.learn(samples[: peers.WINDOW], labels[: peers.WINDOW])
        start = time.perf_counter()
        demodulator.process(samples[peers.WINDOW :][:count], labels[peers.WINDOW :][:count])
        seconds.append(time.perf_counter() - start)
    return count / min(seconds)


if __name__ == "__main__":
    show(rows())
