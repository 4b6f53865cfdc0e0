import numpy as np
import pytest

from pfdemod.core.coding.bits import hard, signs
from pfdemod.core.coding.short_codes import MOBITEX_HAMMING
from pfdemod.core.coding.sync import word_of
from pfdemod.core.coding.syndrome_trellis import likeliest
from pfdemod.protocols.framings.pocsag import text
from pfdemod.protocols.framings.pocsag.codewords import IDLE, SYNC, data_of, encoded
from pfdemod.protocols.framings.pocsag.page import Page
from pfdemod.protocols.framings.registry import candidates, framing_of, private_framing_in
from pfdemod.protocols.framings.several import any_of

POCSAG = framing_of("pocsag")
PREAMBLE, BATCH = 576, 544


def page(address, words, function=3):
    return Page(address, function, text.chunks_of(words))


def sent(*pages):
    return POCSAG.encode([each.frame for each in pages])


def read(llr, framing=POCSAG):
    reader = framing.reader()
    return reader.push(llr.astype(np.float32)) + reader.flush()


def test_the_list_decoder_agrees_with_trying_every_word():
    code = MOBITEX_HAMMING
    checks = np.array([word_of(code.words[128 >> k][8:]) for k in range(8)] + [8, 4, 2, 1])
    for llr in np.random.default_rng(0).normal(0, 3, (20, 12)).astype(np.float32):
        likelihoods = np.exp(-((code.words != hard(llr)) @ np.abs(llr)))
        best = np.argsort(-likelihoods)[:6]
        words, total = likeliest(checks, llr, 6, 0)
        assert list(words) == [word_of(code.words[k]) for k in best]
        assert [*words.values(), total] == pytest.approx([*likelihoods[best], likelihoods.sum()], rel=1e-4)


def test_the_standard_s_own_words_are_codewords():
    assert [encoded(data_of(word)) for word in (SYNC, IDLE)] == [SYNC, IDLE]


def test_text_digits_and_bare_calls():
    digits = Page(8, 0, (0b0000_1000_0100_1011_1001, 0b1110_0011_0011_0011_0011))
    pages = [page(2**21 - 9, b"Bed 4\r\nnow\4"), digits, Page(77, 2), page(5, b"Text on function 0", 0)]
    pages += [digits._replace(function=1, chunks=digits.chunks[:1] * 4), page(15, b"long " * 200)]
    assert [tuple(each.fields.values()) for each in read(9 * signs(sent(*pages)))] == [
        (2**21 - 9, 3, "Bed 4\r\nnow"),
        (8, 0, "012-97"),
        (77, 2, ""),
        (5, 0, "Text on function 0"),
        (8, 1, "012-9" * 4),
        (15, 3, "long " * 200),
    ]


def test_a_page_is_whole_or_not_given():
    long, rng = page(8, b"A page of more than two batches. " * 3), np.random.default_rng(0)
    llr = 9 * signs(sent(long))
    no_sync, wrecked = llr.copy(), llr.copy()
    no_sync[PREAMBLE + BATCH :][:32] = 0
    wrecked[PREAMBLE + 200 :][:80] = rng.normal(0, 9, 80)
    assert [each.data for each in read(no_sync)] == [long.frame]
    cuts = PREAMBLE + 300, PREAMBLE + BATCH, PREAMBLE + BATCH + 64
    for damaged in wrecked, np.delete(llr, PREAMBLE + 500), *(llr[:cut] for cut in cuts):
        assert read(damaged) == []


def test_a_transmission_may_end_with_a_page_s_last_word():
    full = page(8, b"x" * 41)
    llr = np.r_[9 * signs(sent(full))[: PREAMBLE + BATCH], np.random.default_rng(0).normal(0, 2, 600)]
    assert [each.data for each in read(llr)] == [full.frame]


def test_weak_pages_come_and_are_right():
    rng, words = np.random.default_rng(0), b"Call ward 7 ROOM 1123 at 10:45, unit B-2 is ready".split()
    pages = [page(int(rng.integers(8, 2**20)), b" ".join(rng.choice(words, 6))) for _ in range(60)]
    symbols, variance = signs(sent(*pages)), 0.3  # 3.4% of the bits are wrong
    found = [
        each.data for each in read(2 / variance * (symbols + rng.normal(0, variance**0.5, len(symbols))))
    ]
    assert len(found) > 48
    assert set(found) <= {each.frame for each in pages}


def test_slips_and_other_stations_make_up_no_page():
    """The code is cyclic, so a word that has slipped is a codeword, or nearly."""
    rng, pages = np.random.default_rng(0), [page(1000 + 3 * k, b"Bed %d, at once" % k) for k in range(4)]
    symbols, found = 9 * signs(sent(*pages)), []
    for place in rng.integers(PREAMBLE, len(symbols), 12):
        found += read(np.delete(symbols, place)) + read(np.insert(symbols, place, [9, -9]))
        found += read(np.r_[symbols[:place], symbols[PREAMBLE + (place + 7) % 32 :]])
    assert {each.data for each in found} == {each.frame for each in pages}


def test_unasked_the_batches_are_found_and_hold_nothing():
    bits = sent(page(8, b"secret " * 12))
    found = read(9 * signs(bits), any_of(candidates("fsk", 1200)))
    assert [(each.data, each.fields, str(each.framing)) for each in found] == [(b"", None, "pocsag")] * 2
    assert private_framing_in(1 - bits[PREAMBLE + 50 :][:130]) == POCSAG
    for other in (
        np.random.default_rng(0).integers(0, 2, 30_000, np.uint8),
        bits[:PREAMBLE],
        bits * 0,
        bits[:9],
    ):
        assert private_framing_in(other) is None
