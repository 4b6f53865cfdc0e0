"""`Demodulator.process` on one thread, with learning and P* on.

`python -m benchmarks.library memory` measures the channels with memory alone.
"""

import itertools
import sys
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.timing import Row, best_rate, show
from pfdemod import Demodulator
from pfdemod.core.decision.settings import Settings
from pfdemod.core.simulation.channels import CHANNELS
from pfdemod.core.simulation.memory_channels import MEMORY_CHANNELS
from pfdemod.core.simulation.pilots import pilot_labels, with_sync
from pfdemod.core.simulation.streams import Layout, SymbolStream

SYMBOLS = 1 << 22
SYNC = {"sync": "034776C7272895B0", "frame": 1024}
UNIT = "symbols/s"
SHORT_EQUALISER, LONG_EQUALISER = peers.Equaliser(8, 4, 5, 0.03), peers.Equaliser(64, 4, 12, 0.1)


def stream(channel="tone", pilots=64):
    samples, bits = CHANNELS[channel].draw(SYMBOLS, np.random.default_rng(1))
    return samples, pilot_labels(bits, train=peers.WINDOW, pilots=pilots), bits


def feed(demodulator, samples, labels, chunk=16_384):
    for start in range(0, len(samples), chunk):
        demodulator.process(
            samples[start : start + chunk], None if labels is None else labels[start:][:chunk]
        )


def steady(samples, labels, chunk=16_384, training=None, **settings):
    """Gives a function that measures the rate once the window is full."""
    demodulator = Demodulator(channels=samples.shape[1], **settings)
    feed(demodulator, samples, labels if training is None else training)
    return lambda: best_rate(lambda: feed(demodulator, samples, labels, chunk), len(samples), 2)


def from_start(samples, labels, **settings):
    """The same with every fit included."""
    return lambda: best_rate(lambda: feed(Demodulator(**settings), samples, labels), len(samples), 1)


def beside(what, ours, peer, theirs, rounds=5):
    """The two take turns, so that a slow spell of the machine falls on both."""
    rates = [(ours(), theirs()) for _ in range(rounds)]
    return Row(what, max(rate for rate, _ in rates), UNIT, peer, max(rate or 0 for _, rate in rates) or None)


def rows() -> Iterator[Row]:
    samples, labels, bits = stream()
    usual, every = steady(samples, labels), bits.view(np.int8)
    peer = peers.fastest_learner(samples, bits)
    yield beside("Channel `tone`, the usual case", usual, *peer)
    yield beside("The same", usual, "pykdtree k-NN", lambda: peers.tree_vote(samples, bits))
    yield beside("The same", usual, "GNU Radio LMS equaliser", lambda: peers.gnuradio_lms(samples), 3)
    yield beside(
        "The same", usual, "the literal sum, `exact`", lambda: _literal_rate(samples, labels, "exact")
    )
    yield beside("The same", usual, "a fixed linear slicer, the limit", lambda: peers.fixed_slicer(samples))
    for channel in ("gaussian", "jammer", "co-channel", "impulses", "ook"):
        yield beside(f"Channel `{channel}`", steady(*stream(channel)[:2]), *peer)
    yield beside("Every symbol known", steady(samples, every), *peer)
    yield beside("256 symbols a call", steady(samples, labels, 256), *peer)
    for channel in ("gaussian", "tone", "impulses"):
        opening = (each[:20_000] for each in stream(channel)[:2])
        yield beside(f"20,000 symbols of `{channel}` from a new start", from_start(*opening), *peer, 10)
    for what, ours in _bad_channels():
        yield beside(what, ours, *peer)
    for what, ours in _other_settings(samples, labels, bits):
        yield beside(what, ours, "the usual case", usual, 10)
    for method, name, decide in (
        ("exact", "scipy cdist", peers.cdist_sum),
        ("knn", "scipy cKDTree, rebuilt", peers.rebuilt_tree),
    ):
        ours = partial(_literal_rate, samples, labels, method)
        yield beside(
            f"`{method}`", ours, name, partial(peers.sliding, decide, samples[:14_096], labels[:14_096]), 2
        )
    yield from memory_rows()


def memory_rows() -> Iterator[Row]:
    """By processor time, and over enough symbols to include the fits that a calm channel still gets."""
    samples, bits = CHANNELS["tone"].draw(2 * peers.WINDOW, np.random.default_rng(1))
    peer = peers.fastest_learner(samples, bits)
    for name, lookahead in *((name, 0) for name in MEMORY_CHANNELS), ("smeared", 12):
        samples, bits = MEMORY_CHANNELS[name].draw(SYMBOLS // 4, np.random.default_rng(1))
        ours = _continuing(Demodulator(lookahead=lookahead), name)
        what = f"Channel `{name}`" + f", `lookahead={lookahead}`" * bool(lookahead)
        yield beside(what, ours, *_equaliser(samples, bits, SHORT_EQUALISER), 2)
        if name == "steady-tone":
            yield beside("The same", ours, *_equaliser(samples, bits, LONG_EQUALISER), 2)
        if name in ("steady-tone", "echo"):
            yield beside("The same", ours, *peer, 2)


def _continuing(demodulator, channel):
    """Gives a function that measures the rate on the stream's next symbols: a repeat would be a change."""
    source = SymbolStream(MEMORY_CHANNELS[channel], Layout(train=peers.WINDOW), 1)
    blocks = (source.read(start, SYMBOLS // 2) for start in itertools.count(0, SYMBOLS // 2))

    def rate():
        block = next(blocks)
        return peers.processor_rate(lambda: feed(demodulator, block.samples, block.labels), len(block.bits))

    rate()
    return rate


def _equaliser(samples, bits, equaliser):
    name = f"GNU Radio DFE, {equaliser.forward} taps"
    return name, lambda: peers.gnuradio_dfe(samples, bits[: peers.WINDOW], equaliser)[1]


def _bad_channels():
    samples, labels, _ = stream("gaussian")
    early = np.arange(SYMBOLS) < 20_000
    jumped = np.where(early[:, None], samples, 100 * samples)
    yield "40 dB jump, no pilots", from_start(jumped, np.where(early, labels, np.int8(-1)))
    turning = samples.view(np.complex64)[:, 0] * np.exp(0.5j * np.pi * np.arange(SYMBOLS) / 100_000)
    yield "Steady drift", from_start(turning.astype(np.complex64), labels)
    yield "A sync word that never comes", from_start(samples, None, **SYNC)


def _other_settings(samples, labels, bits):
    for window in (1000, 1_000_000):
        yield f"Window of {window:,}", steady(samples, labels, training=bits.view(np.int8), window=window)
    yield "Four channels", steady(*stream("two-antennas")[:2])
    framed = with_sync(bits, Settings(**SYNC).sync_bits, SYNC["frame"])
    framed = CHANNELS["tone"].transmit(framed, np.random.default_rng(2))
    yield "Locked to a sync word", steady(framed, None, **SYNC)
    yield "Blind", steady(stream("gaussian")[0], None, blind=True)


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
    show(memory_rows() if sys.argv[1:] == ["memory"] else rows())
