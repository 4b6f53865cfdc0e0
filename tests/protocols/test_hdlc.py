import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pfdemod.core.coding import linecode
from pfdemod.protocols.framings.ax25 import hdlc

quick = settings(derandomize=True, deadline=None, max_examples=50)


def reference_bits(frame):
    """ISO 13239, a bit at a time."""
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x8408 if crc & 1 else 0)
    bits, ones = [], 0
    for byte in frame + (crc ^ 0xFFFF).to_bytes(2, "little"):
        for place in range(8):
            bits.append(byte >> place & 1)
            ones = ones + 1 if bits[-1] else 0
            if ones == 5:
                bits.append(0)
                ones = 0
    return bits


@quick
@given(st.binary(min_size=15, max_size=80) | st.just(b"\xff" * 20))
def test_stuffing_follows_the_standard_and_comes_undone(frame):
    assert hdlc.stuff(frame).tolist() == reference_bits(frame)
    assert hdlc.unstuff(hdlc.stuff(frame)) == frame


def test_any_wrong_bit_spoils_a_frame():
    bits = hdlc.stuff(bytes(range(240, 256)))
    assert not any(hdlc.unstuff(bits ^ flip) for flip in np.eye(len(bits), dtype=np.uint8))


@quick
@given(st.lists(st.sampled_from(["0", "1", "111111", "01111110"]), max_size=20).map("".join))
def test_every_flag_is_found(text):
    expected = [at for at in range(len(text)) if text.startswith("01111110", at)]
    assert hdlc.find_flags(np.array(list(text), np.uint8)).tolist() == expected


def test_nrzi_changes_level_on_a_zero():
    assert linecode.encode(np.array([0, 1, 1, 0, 0, 1])).tolist() == [1, 1, 1, 0, 1, 1]


def test_the_scrambler_has_the_g3ruh_taps():
    one_high_level = np.r_[0, 0, np.ones(28, int)]
    assert np.flatnonzero(linecode.encode(one_high_level, scrambled=True)).tolist() == [0, 12, 17, 24]


@pytest.mark.parametrize("scrambled", [False, True])
def test_line_coding_comes_undone_in_either_polarity(scrambled):
    bits = np.random.default_rng(0).integers(0, 2, 200, np.uint8)
    symbols = linecode.encode(bits, scrambled)
    assert (linecode.decode(symbols, scrambled) == bits).all()
    assert (linecode.decode(symbols ^ 1, scrambled) == bits)[linecode.MEMORY :].all()
