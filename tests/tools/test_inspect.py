"""`pfdemod inspect` as a user meets it, and `decode` with what it wrote."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from pfdemod import SettingsError
from pfdemod.core.coding.bits import hex_bits, signs
from pfdemod.core.errors import DataError
from pfdemod.core.simulation.sensors import one_round
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.tools.commands import decode, gen, inspect
from pfdemod.tools.generator.frames import numbered_frame

RATE = 250_000
RADIO = framing_of("packet:sync=D391,scrambler=pn9,length-offset=2,crc-polynomial=2F15,crc-start=FFFF")
SHARED = Path(__file__).parents[3] / "shared"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, flags):
    return CliRunner().invoke(command.command, flags, catch_exceptions=False).stdout


def lines(command, flags):
    return [json.loads(line) for line in run(command, f"{flags} --json").splitlines()]


def record(name, rows, baud, deviation, db, hertz=30_000):
    """On-off keyed if it has no deviation."""
    rng, parts = np.random.default_rng(db), []
    for row in rows:
        held = row[np.arange(len(row) * RATE // baud) * baud // RATE]
        burst = np.exp(2j * np.pi * deviation / RATE * signs(held).cumsum()) if deviation else held * 2**0.5
        parts += [np.zeros(rng.integers(RATE // 20, RATE // 10)), burst]
    iq = np.concatenate([*parts, np.zeros(RATE // 20)]) * 10 ** (db / 20) * (baud / RATE) ** 0.5
    iq = iq * np.exp(2j * np.pi * hertz / RATE * np.arange(len(iq)))
    (iq + rng.normal(0, 0.5**0.5, 2 * len(iq)).view(complex)).astype("<c8").tofile(name)
    return name


def traffic(count):
    rng = np.random.default_rng(count)
    frames = [b"\x5a\x17" + bytes([n]) + rng.bytes(rng.integers(6, 16)) for n in range(count)]
    return frames, [np.r_[hex_bits("A" * 12), RADIO.frame_bits(each), hex_bits("0")] for each in frames]


@pytest.mark.parametrize(
    ("modulation", "baud", "deviation", "weak_db"),
    [("fsk", 17_240, 8000, 15), ("ook", 4800, 0, 15), ("fsk", 8192, 35_000, 22)],
)
def test_a_description_alone_reads_weaker_packets(modulation, baud, deviation, weak_db):
    (frames, rows), (later, later_rows) = traffic(10), traffic(12)
    strong = record("strong_433.92M_250k.cf32", rows, baud, deviation, 27)
    *bursts, found = lines(inspect, f"{strong} --out radio.toml")
    assert [bytes.fromhex(each["bytes"])[1:-2] for each in bursts] == frames
    assert {(each["modulation"], each["sync"], each["check_holds"]) for each in bursts} == {
        (modulation, "D391", True)
    }
    assert [each["baud"] for each in bursts] == pytest.approx([baud] * 10, rel=0.01)
    assert [each["frequency"] for each in bursts] == pytest.approx([433.95e6] * 10, abs=3000)
    assert all(3 in each["changed"] and 1 not in each["changed"] for each in bursts[1:])
    assert found["findings"]["check"]["sureness"] == "sure"
    assert found["description"] == tomllib.loads(Path("radio.toml").read_text())
    weak = record("weak_433.92M_250k.cf32", later_rows, baud, deviation, weak_db, -41_000)
    assert [bytes.fromhex(each["frame"]) for each in lines(decode, f"{weak} --framing radio.toml")] == later


def test_the_manuals_example():
    """Its bursts have a long preamble, and more of it after the packet."""
    page = (Path(__file__).parents[2] / "docs/guides/unknown-device.md").read_text().replace("\\\n", "")
    for command in gen, inspect, decode:
        text = run(
            command, re.findall(rf"^pfdemod {command.command.name} (.*mystery.*)", page, re.MULTILINE)[0]
        )
    assert list(map(bytes.fromhex, text.split())) == [numbered_frame(n) for n in range(1, 13)]


def test_two_devices_in_two_files_as_text():
    other = framing_of("packet:sync=2DD4,length=none,frame-size=8,crc=CRC-16/XMODEM")
    rows = [np.r_[hex_bits("A" * 12), other.frame_bits(bytes([7, n, 0, 0, n * n, 1]))] for n in range(7)]
    Path("both").mkdir()
    record("both/a_433.92M_250k.cf32", traffic(10)[1], 9600, 5000, 27)
    record("both/b_433.92M_250k.cf32", rows, 9600, 5000, 27)
    text = run(inspect, "both --device 2 --out second.toml")
    assert "Device 1: fsk at 9600 baud. 10 packets, and the check holds in 10." in text
    assert "2DD4 07*02 00 00*04 01*" in text
    assert tomllib.loads(Path("second.toml").read_text())["crc"] == "CRC-16/XMODEM"


def test_a_weak_burst_shows_beside_a_strong_one():
    frames, rows = traffic(2)
    strong, weak = (
        np.fromfile(record("x", [row], 9600, 5000, db), "<c8") for row, db in zip(rows, (50, 22), strict=True)
    )
    np.r_[strong[: -RATE // 40], weak[RATE // 21 :]].tofile("x_433.92M_250k.cf32")
    assert len([each for each in lines(inspect, "x_433.92M_250k.cf32") if each.get("bytes")]) == len(frames)


def test_random_bursts_are_shown_and_drawn_but_not_described():
    name = record("x_433.92M_250k.cf32", np.random.default_rng(0).integers(0, 2, (8, 300)), 4800, 2400, 25)
    with pytest.raises(DataError, match="was not written: no format"):
        run(inspect, f"{name} --out radio.toml --plot bursts.png")
    assert [(each["kind"], each["device"]) for each in lines(inspect, name)] == [("burst", None)] * 8
    assert not Path("radio.toml").exists()
    assert Path("bursts.png").read_bytes().startswith(b"\x89PNG")


def test_a_description_that_was_edited_is_not_replaced():
    Path("radio.toml").write_text("# mine")
    with pytest.raises(SettingsError, match="--force"):
        run(inspect, "x.wav --out radio.toml")


def test_a_sensor_is_shown_as_the_row_that_it_repeats():
    one_round(["thermometer"], 0, RATE, 15).astype("<c8").tofile("s_433.92M_250k.cf32")
    (frame,), (burst,) = (lines(command, "s_433.92M_250k.cf32") for command in (decode, inspect))
    assert (burst["bytes"], burst["coding"], burst["repeats"]) == (frame["frame"], "ppm", frame["repeats"])


def test_pages_are_not_shown():
    pager = framing_of("pocsag")
    symbols = signs(pager.encode([pager.carrying(numbered_frame(1))]))
    audio = np.pad(symbols.repeat(40), 9600) / 2 + np.random.default_rng(0).normal(
        0, 0.1, 40 * len(symbols) + 19_200
    )
    soundfile.write("pager.wav", audio, 48_000)
    assert {(each["private"], each["bytes"]) for each in lines(inspect, "pager.wav")} == {("pocsag", "")}


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the off-air recordings in ../shared/links")
def test_a_real_satellites_format_is_that_of_its_built_in_framing():
    found = framing_of(lines(inspect, str(SHARED / "links/reaktor_hello_world.wav"))[-1]["description"])
    known = framing_of("reaktor")
    assert found.frame_bits(b"any frame").tolist() == known.frame_bits(b"any frame").tolist()
