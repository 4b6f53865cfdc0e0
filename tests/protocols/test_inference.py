"""Working out a format from bits, and finding none where there is none."""

import numpy as np
import pytest

from pfdemod.core.coding import gf2
from pfdemod.core.coding.bits import bits_of, hex_bits, signs
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.protocols.inference.alignment import Heard
from pfdemod.protocols.inference.crc_search import _is_a_copy
from pfdemod.protocols.inference.description import description
from pfdemod.protocols.inference.findings import findings
from pfdemod.protocols.inference.format import work_out

SYNC = "packet:sync=AAAA2DD4,"
OWN_CRC = "crc-polynomial=2F15,crc-start=BEEF,crc-reflected=true,crc-final-xor=FFFF,crc-order=little"


def payloads(count=12, size=None):
    """An address, a counter, and random bytes. Unless they have one size, no two have the same."""
    rng = np.random.default_rng(count)
    sizes = [size] * count if size else 8 + rng.permutation(count)
    return [b"\x91\xc7" + bytes([n]) + rng.bytes(each - 3) for n, each in enumerate(sizes)]


def heard(*rows, flip=0):
    """Each between noise."""
    rng = np.random.default_rng(0)
    around = [[rng.normal(size=40), 20 * signs(row ^ flip), rng.normal(size=40)] for row in rows]
    return [Heard(np.concatenate(each, dtype=np.float32), 40, 40 + len(each[1])) for each in around]


def sent(framing, frames):
    return [
        framing.line.encode(np.r_[hex_bits("A" * 12), framing.frame_bits(each), hex_bits("0")])
        for each in frames
    ]


def bare(frames):
    return [bits_of(b"\xaa" * 6 + b"\x2d\xd4" + each) for each in frames]


def told(found):
    return {each.part: (each.value, each.sureness) for each in findings(found)}


def test_polynomials_modulo_two():
    def times(one, other):
        digits = (np.array(list(f"{each:b}"), int) for each in (one, other))
        return int("".join(map(str, np.convolve(*digits) % 2)), 2)

    product = times(0x11021, 0b1011)
    assert (gf2.quotient(product ^ 5, 0x11021), gf2.remainder(product ^ 5, 0x11021)) == (0b1011, 5)
    assert gf2.gcd(product, times(0x11021, 0b1101)) == 0x11021
    assert list(gf2.divisors(product, 16)) == [0x11021]
    span = gf2.Span([0b110, 0b011, 0b101])
    assert (span.rank, span.solve(0b101), span.solve(0b001)) == (2, 0b011, None)


@pytest.mark.parametrize(
    ("options", "size", "flip"),
    [
        (f"scrambler=pn9,length-offset=2,{OWN_CRC}", None, 1),
        ("bit-order=lsb,length-offset=4,crc=CRC-32/ISO-HDLC,crc-order=little,crc-skip=1", None, 0),
        ("scrambler=pn9,length=none,frame-size=14,crc=CRC-16/CMS", 12, 1),
        ("line-code=manchester,length-offset=1,crc=CRC-8/NRSC-5", None, 0),
        ("nrzi=true,length-offset=2,crc=CRC-16/XMODEM,crc-order=little", None, 1),
        ("scrambler=g3ruh,length-offset=2,crc=CRC-16/CMS", None, 0),
        ("scrambler=pn9-reversed,crc=SUM-8", None, 0),
    ],
)
def test_a_format_is_found_and_its_description_reads_other_packets(options, size, flip):
    framing = framing_of(SYNC + options)
    table = description(work_out(heard(*sent(framing, payloads(size=size)), flip=flip)).best, "fsk", 9600)
    described, others = framing_of(table), payloads(20, size)
    assert (described.check, described.sync[-8:]) == (framing.check, framing.sync)
    read = [described.reader().push(each.llr) for each in heard(*sent(framing, others), flip=flip)]
    assert [found.data for (found,) in read] == others


def test_a_length_that_follows_a_header():
    framing = framing_of(f"{SYNC}length-at=1,keep-length=true,length-offset=2,crc=CRC-16/CMS")
    frames = [bytes([n % 3 * 77, len(each)]) + each for n, each in enumerate(payloads())]
    assert told(work_out(heard(*sent(framing, frames))))["length"][0] == "byte 1 + 2 gives the bytes after it"


def test_damaged_packets_and_lost_last_bits_hide_no_crc():
    rows = sent(framing_of(f"{SYNC}length=none,frame-size=14,{OWN_CRC}"), payloads(size=12))
    rows[0][130] ^= 1
    rows[7][150] ^= 1
    rows[3][-5] ^= 1
    found = work_out(heard(*rows))
    assert told(found)["check"] == ("CRC-16, polynomial 2F15", "sure")
    assert [each.holds for each in found.packets()] == [n not in (0, 7) for n in range(12)]
    # With one size, each start has a final xor that makes it right.
    assert told(found)["its parameters"][1] != "sure"


def test_packets_that_follow_each_other_in_one_burst():
    framing, frames = framing_of(f"{SYNC}length-offset=2,crc=CRC-16/CMS"), payloads()
    found = work_out(heard(np.concatenate(sent(framing, frames))))
    assert [each.data[1:-2] for each in found.packets() if each.holds] == frames


def test_a_whitening_that_is_not_known_is_not_named():
    mask = np.random.default_rng(5).integers(0, 2, 8 * 14, np.uint8)
    rows = sent(framing_of(f"{SYNC}length=none,frame-size=14,crc=CRC-16/CMS"), payloads(size=12))
    for row in rows:
        row[-4 - len(mask) : -4] ^= mask
    assert told(work_out(heard(*rows)))["whitening"][0] == "one that is not known"


def test_random_bursts_have_no_format():
    assert work_out(heard(*np.random.default_rng(1).integers(0, 2, (60, 300), np.uint8))) is None


@pytest.mark.parametrize(
    "frames",
    [
        payloads(size=12),
        [each + each[-2:] for each in payloads(size=12)],
        [b"\x17" + bytes([n, 0, 0, 0, 0]) for n in range(30)],
        payloads(size=12)[:1] * 10,
    ],
    ids=["random", "a copy", "a counter", "all the same"],
)
def test_no_check_is_invented(frames):
    found = work_out(heard(*bare(frames)))
    assert found.check is None
    assert [part for part, (_, sureness) in told(found).items() if sureness == "sure"] == ["preamble"]
    with pytest.raises(DataError, match="no check"):
        description(found.best, "fsk", 9600)


@pytest.mark.parametrize("polynomial", [0x1FFFF, 0x1FFFFFF, 0x10001])
def test_a_long_polynomial_with_a_short_period_shows_a_repeated_field_and_no_crc(polynomial):
    assert _is_a_copy(polynomial)
    assert not _is_a_copy(0x11021)
