"""The search for a sync word, apart from the lock that follows it."""

import numpy as np
import pytest

from pfdemod.core.decision.teachers.sync_search import FoldingSearch

WORD = np.unpackbits(np.frombuffer(bytes.fromhex("034776C7272895B0"), np.uint8))
FRAME, FRAMES = 500, 200


def framed(rng, start, word=WORD):
    bits = rng.integers(0, 2, (FRAMES, FRAME))
    bits[:, : len(word)] = word
    return np.roll(bits.ravel(), start)


def first_find(received):
    samples = np.c_[received.real, received.imag]
    search, position = FoldingSearch(WORD, FRAME, 2), 0
    while (end := position + search.awaited(position)) <= len(samples):
        if find := search.add(samples[position:end], np.zeros(end - position, np.float32)):
            return find
        position = end
    return None


def noise(rng):
    return rng.normal(size=2 * FRAMES * FRAME).view(complex)


@pytest.mark.parametrize("start", [0, 123, FRAME - 10])
@pytest.mark.parametrize(
    "channel",
    [
        lambda bits, rng: 0.4 * (2 * bits - 1) + noise(rng),
        lambda bits, rng: -2j * bits + 0.3 * noise(rng) + 100 * (1 + 1j) * noise(rng).real,
        lambda bits, rng: bits * np.exp(2j * np.pi * rng.random(len(bits))) + 0.2 * noise(rng),
    ],
    ids=["weak", "jammed", "power alone"],
)
def test_it_finds_where_the_word_starts(channel, start):
    rng = np.random.default_rng(0)
    assert first_find(channel(framed(rng, start), rng)).position % FRAME == start


def test_it_gives_the_samples_of_whole_words():
    rng = np.random.default_rng(1)
    find = first_find(2 * framed(rng, 77) - 1 + 0.1 * noise(rng))
    assert np.all((find.samples[:, 0] > 0).reshape(-1, len(WORD)) == WORD)


def test_neither_noise_nor_another_word_is_found():
    rng = np.random.default_rng(2)
    assert first_find(noise(rng)) is None
    assert first_find(2 * framed(rng, 9, rng.integers(0, 2, 64)) - 1 + 0.3 * noise(rng)) is None
