"""Packets that a description defines, against bytes that are put together here."""

import binascii
import tomllib
from pathlib import Path

import numpy as np
import pytest

from pfdemod import SettingsError
from pfdemod.core.coding.bits import bits_of, hex_bits, signs
from pfdemod.protocols.framings.checks import Crc, Sum, catalogue
from pfdemod.protocols.framings.registry import framing_of

SYNC = "packet:sync=AAAA2DD4,"
PN9 = bytes.fromhex("ffe11d9aed853324")  # from TI's note DN509


def read(framing, llr, cuts=1):
    reader = framing.reader()
    return [found for part in np.array_split(llr, cuts) for found in reader.push(part)] + reader.flush()


def heard(*bits):
    return 20 * signs(np.concatenate((hex_bits("AAAAAAAA2DD4"), *bits, hex_bits("0000"))))


def xor(one, other):
    return bytes(a ^ b for a, b in zip(one, other, strict=False))


def test_a_description_of_the_first_release_opens_unchanged():
    framing = framing_of(tomllib.loads(Path(__file__).with_name("description-v1.toml").read_text()))
    body = xor(b"\5hello" + binascii.crc_hqx(b"hello", 0xFFFF).to_bytes(2, "little"), PN9)
    bits = np.unpackbits(np.frombuffer(body, np.uint8), bitorder="little")
    assert [found.data for found in read(framing, heard(bits))] == [b"\5hello"]


@pytest.mark.parametrize(
    ("check", "value"),
    [
        (Crc(16, 0x1021, 0x1D0F), 0xE5CC),
        (Crc(16, 0x1021, 0xC6C6, True), 0xBF05),
        (Crc(32, 0x04C11DB7, 2**32 - 1, True, 2**32 - 1), 0xCBF43926),
        (Crc(8, 0x31, 0, True), 0xA1),
        (Crc(8, 1), 0x31),
        (Sum(), 477 % 256),
        (Sum(0xFF, 0xFF), -477 % 256),
    ],
)
def test_checks_of_the_usual_nine_digits(check, value):
    assert check.of(b"123456789") == value


def test_every_name_in_the_catalogue_gives_its_crc_back():
    assert all(framing_of(f"{SYNC}crc={name}").check == crc for crc, name in catalogue().items())


@pytest.mark.parametrize(
    ("options", "body", "frame"),
    [
        (
            "length=none,frame-size=5,crc-polynomial=1021,crc-start=BEEF,crc-final-xor=0001,crc-skip=1",
            b"abc" + (binascii.crc_hqx(b"bc", 0xBEEF) ^ 1).to_bytes(2),
            b"abc",
        ),
        ("length-at=2,length-offset=1,keep-length=true,crc=SUM-8", b"\7\1\2\4\5\x13", b"\7\1\2\4\5"),
        (
            "scrambler=pn9-reversed,length=none,frame-size=4,crc-polynomial=01",
            xor(b"\1\2\4\7", bytes.fromhex("ff87b859")),
            b"\1\2\4",
        ),
    ],
)
def test_packets_are_read_and_made_as_described(options, body, frame):
    framing = framing_of(SYNC + options)
    assert str(framing) == SYNC + options
    assert [found.data for found in read(framing, heard(bits_of(body)))] == [frame]
    assert framing.frame_bits(frame)[32:].tolist() == bits_of(body).tolist()
    other = framing.carrying(b"some other packet")
    assert [found.data for found in read(framing, 20 * signs(framing.encode([other])))] == [other]


@pytest.mark.parametrize(("code", "zero", "one"), [("manchester", "01", "10"), ("100/110", "100", "110")])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_line_code_is_read_softly_however_it_is_cut(code, zero, one, sign):
    framing = framing_of(f"{SYNC}line-code={code},length-offset=2,crc=CRC-16/XMODEM")
    body = b"\3abc" + binascii.crc_hqx(b"\3abc", 0).to_bytes(2)
    sent = heard(np.array([int(chip) for bit in bits_of(body) for chip in (zero, one)[bit]], np.uint8))
    llr = sign * sent
    llr[48 : -16 : len(zero)] *= -0.5  # the first chip of every bit
    (found,) = read(framing, llr, cuts=17)
    assert (found.data, found.stop) == (b"abc", len(llr) - 16)


def test_a_short_check_gives_no_damaged_packet():
    """At this noise a sum alone would let about one in a hundred through."""
    framing, rng = framing_of(f"{SYNC}length=none,frame-size=17,crc=SUM-8"), np.random.default_rng(0)
    frames = [rng.bytes(16) for _ in range(600)]
    sent, counts = signs(framing.encode(frames)), []
    for variance in 0.2, 0.05:
        llr = 2 / variance * (sent + rng.normal(0, variance**0.5, len(sent)))
        found = [each.data for each in read(framing, llr.astype(np.float32))]
        assert set(found) <= set(frames)
        counts.append(len(found))
    assert counts[1] > 570


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"crc-polynomial": "8408"}, "written backwards"),
        ({"crc-polynomial": "589"}, "whole bytes"),
        ({"crc-polynomial": 0x1021}, "as text"),
        ({"crc-polynomial": "07", "crc-start": "FFFF"}, "8 bits"),
        ({"crc": "CRC-32", "crc-start": "00"}, "either crc"),
        ({"crc": "CRC-15/CAN"}, "whole bytes"),
        ({"crc": "CRC-32", "baud": 1200}, "go together"),
        ({"crc": "CRC-32", "line-code": "01/110"}, "one length"),
        ({"crc": "CRC-32", "length-at": 1}, "keep-length"),
        ({"crc": "CRC-32", "version": 2}, "newer pfdemod"),
    ],
)
def test_a_description_that_cannot_work_is_refused_with_the_cause(table, cause):
    with pytest.raises(SettingsError, match=cause):
        framing_of({"sync": "AAAA2DD4", **table})
