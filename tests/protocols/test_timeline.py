"""When and where a recording or a live stream was taken."""

import io
import json
import struct
import time

import numpy as np
import pytest
import soundfile

from pfdemod.protocols import kiss
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.sources import open_recording
from pfdemod.protocols.timeline import Timeline, as_utc

SECOND = 10**9


def marks(path, **options):
    with open_recording(str(path), ReadOptions(**options)) as recording:
        return [(mark.sample, as_utc(mark.time_ns), mark.frequency) for mark in recording.marks]


@pytest.fixture
def two_hours_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("name", "utc", "frequency"),
    [
        ("satnogs_1234567_2026-03-04T05-06-07.ogg", "2026-03-04T05:06:07.000Z", None),
        ("gqrx_20260304_050607_144800000.wav", "2026-03-04T05:06:07.000Z", 144.8e6),
        ("gqrx_20260304_050607_437500000_240000_fc.raw", "2026-03-04T05:06:07.000Z", 437.5e6),
        ("2026-03-04_05-06-07_240000SPS_437500000Hz.s16", "2026-03-04T05:06:07.000Z", 437.5e6),
        ("2026-03-04_05-06-07-250_240000SPS_437500000Hz.s16", "2026-03-04T05:06:07.250Z", 437.5e6),
        ("baseband_437500000Hz_07-06-07_04-03-2026.wav", "2026-03-04T05:06:07.000Z", 437.5e6),
        ("SDRSharp_20260304_050607Z_437500000Hz_IQ.wav", "2026-03-04T05:06:07.000Z", 437.5e6),
        ("HDSDR_20260304_050607Z_7100kHz_RF.wav", "2026-03-04T05:06:07.000Z", 7.1e6),
        ("HDSDR_20260304_050607Z_CW_14045kHz_AF.wav", "2026-03-04T05:06:07.000Z", 14.045e6),
        ("SDRuno_20260304_050607Z_1125kHz.wav", "2026-03-04T05:06:07.000Z", 1.125e6),
        ("SDRUno_20260304_070607_137100000HZ.wav", "2026-03-04T05:06:07.000Z", 137.1e6),
        ("HackRF-20260304_070607-433_92MHz-2MSps-2MHz.complex16s", "2026-03-04T05:06:07.000Z", 433.92e6),
        ("g001_433.92M_250k.cu8", None, 433.92e6),
        ("g001_868M.cu8", None, 868e6),
        ("capture_2M.cu8", None, None),
        ("gqrx_20261304_050607_144800000.wav", None, None),
        ("pass.wav", None, None),
    ],
)
@pytest.mark.usefixtures("two_hours_east")
def test_names(tmp_path, name, utc, frequency):
    (tmp_path / name).write_bytes(bytes(64))
    assert marks(tmp_path / name, dtype="cs16") == [(0, utc, frequency)]


def binary_auxi(*start):
    return struct.pack("<8H16x2I124x", *start, 437_500_000, 48_000)


XML = '<?xml version="1.0"?><SDR-XML-Root><Definition RadioCenterFreq="437500000" UTCSeconds="1772600767"/>'


@pytest.mark.parametrize(
    ("chunk", "name", "utc", "frequency"),
    [
        (binary_auxi(2026, 3, 3, 4, 5, 6, 7, 250), "a.wav", "2026-03-04T05:06:07.250Z", 437.5e6),
        (  # in local time, which the name puts right
            binary_auxi(2026, 3, 3, 4, 14, 6, 7, 250),
            "SDRSharp_20260304_050607Z_437000000Hz_IQ.wav",
            "2026-03-04T05:06:07.250Z",
            437.5e6,
        ),
        (binary_auxi(*[0] * 8), "a.wav", None, 437.5e6),
        (XML.encode("utf-16-le"), "a.wav", "2026-03-04T05:06:07.000Z", 437.5e6),
        (b"x" * 164, "a.wav", None, None),
        (b"xx", "a.wav", None, None),
    ],
    ids=["binary", "local", "undated", "xml", "other", "short"],
)
def test_a_wavs_auxi_chunk(tmp_path, chunk, name, utc, frequency):
    soundfile.write(file := io.BytesIO(), np.zeros(10), 48_000, format="WAV")
    wav = file.getvalue()
    (tmp_path / name).write_bytes(wav[:36] + struct.pack("<4sI", b"auxi", len(chunk)) + chunk + wav[36:])
    assert marks(tmp_path / name) == [(0, utc, frequency)]


def test_each_sigmf_capture_has_its_own_time_and_frequency_or_follows_on(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:datetime": "2026-03-04T05:06:07.123456789Z", "core:frequency": 437e6},
        {"core:sample_start": 100, "core:global_index": 200, "core:frequency": 438e6},
        {"core:sample_start": 200, "core:datetime": "2026-03-04T08:00:00+02:00"},
    ]
    meta = {"global": {"core:datatype": "ci8", "core:sample_rate": 100}, "captures": captures}
    (path := tmp_path / "a.sigmf-meta").write_text(json.dumps(meta))
    path.with_suffix(".sigmf-data").write_bytes(bytes(600))
    own = [
        (0, "2026-03-04T05:06:07.123Z", 437e6),
        (200, "2026-03-04T05:06:09.123Z", 438e6),
        (300, "2026-03-04T06:00:00.000Z", 438e6),
    ]
    assert marks(path) == marks(path, start_ns=0, own_start_wins=True) == own
    assert marks(path, start_ns=SECOND, frequency=1e6)[1] == (200, "1970-01-01T00:00:03.000Z", 1e6)


def test_a_backlog_is_dated_by_its_end_and_a_pause_leaves_earlier_samples_alone():
    timeline = Timeline(100)
    for block, arrived in enumerate([13, 13, 13, 14, 65, 66]):
        timeline.add_arrival(100 * block, 100 * block + 100, arrived * SECOND)
    assert [timeline.at(sample).time_ns / SECOND for sample in (0, 250, 399, 400)] == [10, 12.5, 13.99, 64]


def test_a_time_stamp_and_a_channel_are_escaped_like_a_frame():
    assert kiss.encode_for_file(b"a", 0xC0 * 10**6) == b"\xc0\x09" + bytes(7) + b"\xdb\xdc\xc0\xc0\x00a\xc0"
    assert kiss.encode_for_file(b"a", None) == b"\xc0\x00a\xc0"
    assert kiss.encode(b"a", 12) == b"\xc0\xdb\xdca\xc0"
