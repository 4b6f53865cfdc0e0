import komm
import numpy as np
import pytest
import reedsolo
from numpy.testing import assert_allclose, assert_array_equal

from pfdemod.core.coding import soft_reed_solomon, whitening
from pfdemod.core.coding.bits import bytes_of, hard, hex_bits, signs
from pfdemod.core.coding.convolutional import CC11XX, K7, KNOWN
from pfdemod.core.coding.differential import nrzi_llr
from pfdemod.core.coding.interleaving import cc11xx
from pfdemod.core.coding.linecode import DIFFERENTIAL, G3RUH, NRZI, PLAIN
from pfdemod.core.coding.reed_solomon import CCSDS, ReedSolomon
from pfdemod.core.coding.short_codes import GOLAY
from pfdemod.core.coding.sync import SyncSearch


def heard(bits, sigma, rng):
    return (2 / sigma**2 * (signs(bits) + sigma * rng.normal(size=len(bits)))).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("ccsds", "FF480EC09A0D70BC"),
        ("pn9", "FFE11D9AED853324"),
        ("mobitex", "FF83DF1732"),
        ("ao40-sync", "FE1DE592"),
    ],
)
def test_sequences_open_as_published(name, opening):
    assert bytes_of(whitening.sequence(name, 4 * len(opening))).hex().upper() == opening


def test_golay_and_the_cc11xx_interleaver_are_as_published():
    assert_array_equal(GOLAY.words[0x6F8], hex_bits("1C96F8"))
    assert GOLAY.costs(signs(hex_bits("9C86F9"))).argmin() == 0x6F8
    assert (cc11xx(np.arange(32))[::2] // 2).tolist() == [
        15,
        11,
        7,
        3,
        14,
        10,
        6,
        2,
        13,
        9,
        5,
        1,
        12,
        8,
        4,
        0,
    ]


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        (CCSDS["conventional"], {"nsym": 32, "fcr": 112, "prim": 0x187, "generator": 0xAD}),  # α¹¹
        (ReedSolomon(0x11D, 0, 1, 16), {"nsym": 16, "fcr": 0}),
        (ReedSolomon(0x11D, 1, 1, 64), {"nsym": 64, "fcr": 1}),
    ],
)
def test_reed_solomon_matches_a_library_up_to_its_limit(code, reference):
    rng, library = np.random.default_rng(0), reedsolo.RSCodec(**reference)
    for erased in range(0, code.parity + 1, 2):
        data = rng.integers(0, 256, rng.integers(9, 256 - code.parity), np.uint8)
        word = code.encode(data)
        assert word.tobytes() == library.encode(data.tobytes())
        places = rng.permutation(len(word))[: erased + (code.parity - erased) // 2]
        damaged = word.copy()
        damaged[places] ^= rng.integers(1, 256, len(places), np.uint8)
        assert_array_equal(code.correct(damaged, places[:erased]), word)


def test_no_correction_falls_in_the_unsent_zeros():
    code = CCSDS["dual"]
    assert code.correct(code.encode(np.arange(1, 101, dtype=np.uint8))[3:]) is None


def test_soft_decoding_goes_far_beyond_sixteen_bytes_and_is_never_wrong():
    rng, code = np.random.default_rng(1), CCSDS["dual"]
    word = code.encode(rng.integers(0, 256, 96, np.uint8))

    def outcomes(sigma):
        readings = [heard(np.unpackbits(word), sigma, rng) for _ in range(40)]
        soft = [soft_reed_solomon.decode(code, llr, 1e-8) for llr in readings]
        assert all(each is None or (each.word == word).all() for each in soft)
        plain = [code.correct(np.packbits(hard(llr))) for llr in readings]
        return [sum(each is not None for each in found) for found in (plain, soft)]

    plain, soft = outcomes(0.54)
    assert plain <= 2
    assert soft >= 30
    assert outcomes(0.75) == [0, 0]


@pytest.mark.parametrize(
    ("code", "polynomials"), [(K7["ccsds-uninverted"], [0o117, 0o155]), (CC11XX, [0o15, 0o17])]
)
def test_the_convolutional_decoder_decides_as_a_library_s_viterbi(code, polynomials):
    rng, count = np.random.default_rng(2), 150
    library = komm.TerminatedConvolutionalCode(
        komm.ConvolutionalCode([polynomials]), count, "zero-termination"
    )
    bits = np.pad(rng.integers(0, 2, count, np.uint8), (0, code.memory))
    assert_array_equal(code.encode(bits), library.encode(bits[:count]))
    llr = np.round(32 * heard(code.encode(bits), 1.15, rng)) / 32
    prior = np.where(np.arange(len(bits)) < count, 0, -KNOWN).astype(np.float32)
    decided = hard(code.decode(llr, prior))
    assert (decided != bits).any()
    assert_array_equal(decided[:count], komm.ViterbiDecoder(library, input_type="soft").decode(-llr))


def test_nrzi_llr_is_the_sum_over_all_sequences():
    rng = np.random.default_rng(3)
    symbols, prior = rng.normal(0, 2, 7).astype(np.float32), rng.normal(0, 2, 6).astype(np.float32)
    every = np.arange(128)[:, None] >> np.arange(7) & 1
    alike = every[:, 1:] == every[:, :-1]
    weights = np.exp(every @ symbols + alike @ prior)
    assert_allclose(nrzi_llr(symbols, prior), np.log(weights @ alike / (weights @ ~alike)) - prior, atol=1e-4)


@pytest.mark.parametrize("line", [PLAIN, NRZI, DIFFERENTIAL, G3RUH, NRZI * G3RUH])
@pytest.mark.parametrize("stride", [1, 51])
def test_the_sync_search_matches_a_plain_correlation(line, stride):
    rng = np.random.default_rng(4)
    search = SyncSearch((0x1ACFFC1D, 0x930B51DE), 32, 1e-6, line, stride)
    bits = rng.integers(0, 2, 9000, np.uint8)
    for start, word, inverted in (1010, 0, 0), (4000, 1, 1):
        bits[start : start + search.span : stride] = search.bits(word) ^ inverted
    llr = heard(line.encode(bits), 0.35, rng)
    soft = np.pad(line.soften(llr), (line.memory, 0))
    hits = {hit.start: hit for hit in search.find(llr)}
    assert (hits[1010].word, hits[4000].word) == (0, 1)
    for start, hit in hits.items():
        seen = soft[start : start + search.span : stride]
        assert hit.correlation == pytest.approx(
            seen @ signs(search.bits(hit.word)) / np.sqrt(32 * seen @ seen), 1e-4
        )
    assert hits[1010].correlation > 0 > hits[4000].correlation
