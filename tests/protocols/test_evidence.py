"""How far a reading is to be believed, and which of several is given."""

import numpy as np
import pytest

from pfdemod.core.coding import linecode, whitening
from pfdemod.core.coding.bits import bits_of, bytes_of, hex_bits, signs
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.ax25 import hdlc
from pfdemod.protocols.framings.registry import candidates, framing_of
from pfdemod.protocols.framings.several import any_of
from pfdemod.tools.generator.frames import numbered_frame

ANY_CCSDS = "ccsds-rs:frame-size=auto,scrambler=auto"
SHIP = b"\x04" + np.random.default_rng(0).bytes(20)
TRAINING, FLAGS = hex_bits("555555"), np.tile(hdlc.FLAG, 8)


def sure(*bits):
    return 8 * signs(np.concatenate(bits))


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(0, 2, count, np.uint8)


def burst(frame, lead_in=TRAINING[:0], scrambled=False):
    bits = np.concatenate((noise(100), lead_in, hdlc.encode([frame], flags=1), noise(50, 1)))
    return sure(linecode.encode(bits, scrambled))


def read(llr, *framings):
    """Whatever the order of the framings, and however the symbols are cut."""
    members, results = [framing_of(each) for each in framings] or candidates("fsk"), []
    for order, count in (members, 1), (members[::-1], len(llr) // 13):
        reader = any_of(order).reader(2.0**-16 * len(members))
        frames = [
            found for part in np.array_split(llr, count) for found in reader.push(part)
        ] + reader.flush()
        results.append([(each.data, each.framing, each.evidence, others(each)) for each in frames])
    assert results[0] == results[1]
    return frames


def others(found):
    return [(each.data, str(each.framing)) for each in found.alternatives]


def frame_with(framing, holds, size):
    """A random one, whose bits on the air satisfy a condition."""
    rng = np.random.default_rng(size)
    return next(frame for frame in iter(lambda: rng.bytes(size), None) if holds(framing.frame_bits(frame)))


def ending_in_zero(size):
    framing = framing_of(f"ccsds-rs:frame-size={size}")
    last = bytes_of(whitening.sequence("ccsds", 8 * (size + 32)))[-1:]
    return framing, frame_with(framing, lambda bits: bytes_of(bits).endswith(last), size)


def test_random_bits_reach_some_evidence_no_more_often_than_it_says():
    rows = np.random.default_rng(0).normal(0, 3, (4000, 16)).astype(np.float32)
    known = np.array([evidence.of_known_bits(row, FLAGS[:16]) for row in rows])
    lead_in = np.array([evidence.of_lead_in(row, hdlc.FLAG) for row in rows])
    for bits in 2, 4, 6:
        assert 0 < np.mean(known >= bits) <= 2.0**-bits
        assert 0 < np.mean(lead_in >= bits) <= 2.0**-bits


@pytest.mark.parametrize(
    ("llr", "name", "bits"),
    [
        (burst(b"\xc0" * 20), "hdlc", 28),
        (burst(b"\xc0" * 20, FLAGS[:16]), "hdlc", 44),
        (burst(b"\xc0" * 6, np.ones(32, np.uint8), scrambled=True), "hdlc:scrambler=g3ruh", 60),
        (burst(b"\xc0" * 20, np.ones(64, np.uint8)), "hdlc", 28),  # after a plain carrier
        (burst(numbered_frame(1)), "ax25", 59),
        (burst(SHIP, TRAINING), "ais", 56),
        (burst(SHIP, 1 - TRAINING), "ais", 56),
        (burst(SHIP + b"12345", TRAINING), "ais", 51),
        (burst(SHIP + b"12345"), "hdlc", 28),
        (burst(SHIP, FLAGS), "hdlc", 90),
        (sure(framing_of("reaktor").encode([SHIP])), "reaktor", 47),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_frame_is_named_by_what_vouches_for_it(llr, name, bits):
    (found,) = read(llr)
    assert (str(found.framing), found.alternatives) == (name, ())
    assert found.evidence == pytest.approx(bits, abs=3)


@pytest.mark.parametrize("lead_in", [FLAGS, FLAGS[:0]])
@pytest.mark.parametrize("callsign", ["4X4ZZ ", "5B4ZZ ", "48SQ2V"])
def test_a_call_sign_that_could_open_a_ships_message_is_ax25(callsign, lead_in):
    frame = bytes(2 * ord(letter) for letter in callsign) + numbered_frame(1)[6:]
    assert [(found.data, found.framing.name) for found in read(burst(frame, lead_in))] == [(frame, "ax25")]


def test_a_repair_costs_evidence():
    llr = burst(numbered_frame(1))
    (whole,) = read(llr)
    llr[200] *= -0.1
    (repaired,) = read(llr)
    assert repaired.repaired
    assert repaired.evidence == pytest.approx(whole.evidence - 1)


@pytest.mark.parametrize("size", [223, 114])
def test_parity_that_ends_in_zero_leaves_a_frame_its_size(size):
    framing, frame = ending_in_zero(size)
    plain = np.random.default_rng(0).bytes(size)
    before = read(sure(framing.encode([frame, plain])), ANY_CCSDS)
    after = read(sure(framing.encode([plain]), framing.encode([frame])), ANY_CCSDS)
    assert [found.data for found in before + after] == [frame, plain, plain, frame]
    assert all(len(each.data) == size for found in before + after for each in found.alternatives)


def test_a_lone_frame_whose_size_cannot_be_known_carries_both():
    framing, frame = ending_in_zero(114)
    (found,) = read(sure(framing.encode([frame])), ANY_CCSDS)
    assert {found.data, *(each.data for each in found.alternatives)} == {frame, frame[:-1]}


def test_zeros_after_a_frame_are_not_taken_for_more_of_it():
    frame = np.random.default_rng(0).bytes(200)
    sent = framing_of("ccsds-rs:frame-size=200,scrambler=none").frame_bits(frame)
    assert [found.data for found in read(sure(sent, bits_of(bytes(60))), ANY_CCSDS)] == [frame]


@pytest.mark.parametrize(
    ("name", "auto"), [("ccsds-rs", ANY_CCSDS), ("ax100-golay", "ax100-golay:scrambler=auto")]
)
@pytest.mark.parametrize("scrambler", ["ccsds", "none"])
def test_a_full_frames_scrambler_is_in_doubt_until_orderly_data_show_it(name, auto, scrambler):
    compressed, orderly = np.random.default_rng(0).bytes(223), numbered_frame(1).ljust(223)
    llr = sure(framing_of(f"{name}:scrambler={scrambler}").encode([compressed, orderly, compressed]))
    first, *later = read(llr, auto)
    assert len(first.alternatives) == 1
    assert compressed in (first.data, first.alternatives[0].data)
    assert [(found.data, found.alternatives) for found in later] == [(orderly, ()), (compressed, ())]


@pytest.mark.parametrize("excess", [0, 1])
def test_a_packet_that_two_framings_can_read_comes_once(excess):
    """Its first byte could be a length. If that is one too many, it takes a zero after the CRC."""
    geoscan, rng = framing_of("geoscan"), np.random.default_rng(0)
    doubtful, plain = bytes([63 + excess]) + rng.bytes(63), b"\1" + rng.bytes(63)
    sent = geoscan.frame_bits(doubtful), whitening.sequence("pn9", 8 * 67)[-8:]
    first, *later = read(sure(*sent, geoscan.frame_bits(plain), *sent, noise(100)))
    readings = {str(each.framing): each.data for each in (first, *first.alternatives)}
    assert (readings.keys(), readings["geoscan"]) == ({"geoscan", "light-1"}, doubtful)
    assert [(found.data, found.alternatives) for found in later] == [(plain, ()), (doubtful, ())]


@pytest.mark.parametrize("name", ["ax25", "ais", "geoscan", "light-1"])
def test_a_frame_with_no_possible_rival_is_given_at_its_end(name):
    framing = framing_of(name)
    llr = sure(framing.encode([framing.carrying(numbered_frame(1))]))
    (found,) = read(llr)
    closing_flag = 8 * (name in ("ax25", "ais"))
    assert len(any_of(candidates("fsk")).reader().push(llr[: found.stop + closing_flag])) == 1
