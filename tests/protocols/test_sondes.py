import struct
from binascii import crc_hqx

import numpy as np
import pytest

from pfdemod import DataError
from pfdemod.core.coding.bits import signs
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.protocols.framings.sondes import dfm
from pfdemod.protocols.framings.sondes.dfm_channels import Channels
from pfdemod.protocols.framings.sondes.fix import Fix

RS41, DFM = framing_of("rs41"), framing_of("dfm")


def flight(framing, seconds):
    return [framing.carrying(b"%d" % second) for second in seconds]


def noisy(sent, db, seed=0):
    variance = 10 ** (-db / 10) / 2
    heard = signs(sent) + np.random.default_rng(seed).normal(0, variance**0.5, len(sent))
    return (2 / variance * heard).clip(-30, 30).astype(np.float32)


def read(framing, llr):
    reader = framing.reader()
    return reader.push(llr) + reader.flush()


def rs41_frame(first, size, *blocks):
    filler = 0x76, bytes(size - 5 - sum(len(data) + 4 for _, data in blocks))
    checked = (
        bytes((k, len(data))) + data + struct.pack("<H", crc_hqx(data, 0xFFFF))
        for k, data in (*blocks, filler)
    )
    return bytes([first]) + b"".join(checked)


STATUS = 0x79, struct.pack("<H8sB29x", 7, b"W1234567", 27)


def test_places_on_the_ellipsoid():
    on_the_equator = Fix.of_ecef(np.array([0, -6_378_237.0, 0]), np.array([3.0, -5, 4]))
    assert on_the_equator == pytest.approx((0, -90, 100, 5, 36.869898, 5))
    assert Fix.of_ecef(np.array([0, 0, -6_357_752.3142]), np.zeros(3))[:3] == pytest.approx(
        (-90, 0, 1000), abs=1e-3
    )
    fix = Fix(-34.9, 138.5, 33_000, 40, 280, -12)
    assert Fix.of_ecef(*fix.ecef()) == pytest.approx(fix, abs=1e-6)


def test_an_rs41_tells_its_temperature_once_its_calibration_has_come():
    found = [each.fields for each in read(RS41, noisy(RS41.encode(flight(RS41, range(2, 9))), 9))]
    assert ["temperature_C" in each for each in found] == [False] * 4 + [True] * 3
    assert found[-1] == pytest.approx(
        {"model": "RS41", "serial": "X0000001", "number": 8, "time": "2025-06-01T11:00:08.000Z"}
        | {"lat": 52.2, "lon": 14.101172, "alt": 140, "vel_h": 10, "heading": 90, "vel_v": 5}
        | {"temperature_C": 18.9, "battery_V": 2.9},
        abs=0.05,
    )


def test_an_rs41_s_long_frames_newer_blocks_and_lack_of_a_fix():
    place = struct.pack("<3i3h", 0, 637_823_700, 100, 0, 0, 0)
    frames = [
        rs41_frame(
            0xF0, 462, STATUS, (0x82, place + struct.pack("<H5B13x", 2024, 5, 6, 7, 8, 9)), (0x7E, bytes(200))
        ),
        rs41_frame(0x0F, 264, STATUS, (0x7C, bytes(30)), (0x7B, bytes(21))),
        rs41_frame(0x0F, 264, STATUS, (0x80, bytes(167))),  # enciphered
    ]
    first, *others = found = read(RS41, noisy(RS41.encode(frames), 6))
    assert [each.data for each in found] == frames
    assert (first.fields["time"], first.fields["lon"], first.fields["alt"]) == (
        "2024-05-06T07:08:09.000Z",
        90,
        100,
    )
    assert [list(each.fields) for each in others] == [["model", "serial", "number", "battery_V"]] * 2


def test_an_rs41_s_earlier_frames_help_with_weak_ones_and_do_not_hide_another_sonde():
    strong, weak = (RS41.encode(flight(RS41, seconds)) for seconds in (range(8), range(8, 16)))
    stranger = rs41_frame(0x0F, 264, STATUS, (0x7D, np.random.default_rng(0).bytes(200)))
    parts = noisy(strong, 9), noisy(weak, 2), noisy(RS41.encode([stranger]), 4)
    found = [each.data for each in read(RS41, np.concatenate(parts))]
    assert len(read(RS41, parts[1])) < 3
    assert len(set(found) & set(flight(RS41, range(8, 16)))) > 4
    assert found[-1] == stranger


def test_a_dfm_s_fields():
    found = read(DFM, noisy(DFM.encode(flight(DFM, range(58, 62))), 9))
    assert [each.fields["time"][11:19] for each in found] == ["11:00:58", "11:00:59", "11:01:00", "11:01:01"]
    assert found[-1].fields == (
        {"model": "DFM-06", "serial": "100001", "time": "2025-06-01T11:01:01.000Z", "temperature_C": 23.8}
        | {"lat": 52.2, "lon": 14.1089365, "alt": 405, "vel_h": 10, "heading": 90, "vel_v": 5}
    )


def test_a_newer_dfm_lays_its_blocks_out_otherwise():
    south, west, sinking = (f"{value % 2**32:08x}" for value in (-349_000_000, -585_000_000, -512))
    blocks = [
        "753003000384",
        south + "2328",
        west + sinking[4:],
        "000f42400000",
        *["0" * 12] * 4,
        "7e96090c0000",
    ]
    blocks = [f"{each}{k}" for k, each in enumerate(blocks)] + ["F".zfill(13)]
    slots = [(DFM.search.bits(), *map(dfm._symbols, ("0" * 7, *blocks[k : k + 2]))) for k in range(0, 10, 2)]
    (found,) = read(DFM, noisy(np.concatenate([part for slot in slots for part in slot]), 9))
    assert found.fields == (
        {"model": "DFM", "time": "2025-06-01T04:12:30.000Z", "lat": -34.9, "lon": -58.5, "alt": 10_000}
        | {"vel_h": 9, "heading": 90, "vel_v": -5.12}
    )


@pytest.mark.parametrize(
    ("channels", "model", "serial"),
    [
        ("0007530 3004E20 4035B60 AC010F0 AC12341", "DFM-09", "17764916"),
        ("00061A8 3004E20 40510E0 AC016E0 AC00011", "DFM-17", "23986177"),
        ("1007530 5004E20 6035B5F CC010F0 CC12341", "DFM-09P", "17764916"),
    ],
)
def test_a_dfm_s_channels_tell_its_model_and_stale_ones_no_temperature(channels, model, serial):
    heard = Channels()
    for each in channels.split():
        assert heard.fields(0) == {"model": "DFM"}
        heard.add(int(each[0], 16), int(each[1:], 16), 0)
    celsius = 25 if model == "DFM-17" else 7.2  # at 5 kΩ, and at 10 kΩ
    assert heard.fields(1) == {"model": model, "serial": serial, "temperature_C": celsius}
    assert "temperature_C" not in heard.fields(10)


def test_a_weak_dfm_gives_most_of_its_places_and_none_that_is_wrong():
    frames = flight(DFM, range(60))
    for db, least in (-0.5, 45), (-3, 0), (-5, 0):
        found = [each.data for each in read(DFM, noisy(DFM.encode(frames), db))]
        assert len(found) >= least
        assert set(found) <= set(frames)


@pytest.mark.parametrize("place", range(1250, 1500, 50))
def test_a_slip_or_another_sonde_within_a_fix_gives_no_mixed_place(place):
    frames = flight(DFM, (10, 11, 3000, 3001))
    own, other = DFM.encode(frames[:2]), DFM.encode(frames[2:])
    for sent in (
        np.delete(own, place),
        np.delete(own, [place, place + 1]),
        np.r_[own[: place - 200], other[place - 237 :]],
    ):
        found = {each.data for each in read(DFM, noisy(sent, 12))}
        assert found
        assert found <= set(frames)


@pytest.mark.parametrize("framing", [RS41, DFM])
def test_only_a_sonde_s_own_frames_can_be_sent(framing):
    with pytest.raises(DataError, match="frame"):
        framing.encode([b"hello"])
