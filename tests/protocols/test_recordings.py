"""Each format is written by another library or by hand, and must read back as the same samples."""

import functools
import hashlib
import io
import json
import os
import struct
import tarfile
import threading
import time
import tracemalloc
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
import sigmf
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import compressed, ogg
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.raw import parse_dtype
from pfdemod.protocols.recordings.sources import files_of, open_recording

# Longer than a block, so that every reader has to carry something over.
IQ = np.random.default_rng(0).normal(0, 4000, (150_001, 2)).astype("<i2")
AUDIO = IQ[:, :1]


def read(path, **options):
    with open_recording(str(path), ReadOptions(**options)) as recording:
        blocks = list(recording.blocks)
    return np.concatenate([block.samples for block in blocks]), recording, blocks


def heard(path, **options):
    """What the one receiver of a stereo recording takes."""
    samples, recording, _ = read(path, **options)
    (part,) = recording.split(0, samples)
    return part.samples


def read_damaged(path, cause="cut short|damaged", **options):
    """All that comes before the error, with NaN for each lost sample."""
    blocks = []
    with (
        open_recording(str(path), ReadOptions(**options)) as recording,
        pytest.raises(DataError, match=cause),
    ):
        blocks.extend(recording.blocks)
    gaps = [np.full((block.lost, recording.channels), np.nan) for block in blocks]
    return np.concatenate(
        [part for gap, block in zip(gaps, blocks, strict=True) for part in (gap, block.samples)]
    )


def at_unit_power(samples):
    centred = samples - samples.mean()
    return centred / centred.std()


def wav_bytes(samples, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, **{"format": "WAV", "samplerate": 48_000, **options})
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(data, name="recording"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def pipe(tmp_path):
    def write(path, pieces):
        with path.open("wb") as file:
            for piece in pieces:
                file.write(piece)
                file.flush()
                time.sleep(0.02)

    def pipe(*pieces):
        os.mkfifo(path := tmp_path / "pipe")
        threading.Thread(target=write, args=(path, pieces), daemon=True).start()
        return path

    return pipe


@pytest.mark.parametrize(
    ("container", "subtype", "error"),
    [
        *(("WAV", subtype, 1e-5) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("WAV", "PCM_U8", 0.04),
        ("WAV", "ULAW", 0.2),
        ("WAVEX", "PCM_24", 1e-5),
        ("WAVEX", "FLOAT", 1e-5),
        ("RF64", "PCM_16", 1e-5),
        ("W64", "PCM_16", 1e-5),
        ("AIFF", "PCM_16", 1e-5),
        ("FLAC", "PCM_16", 1e-5),
        ("FLAC", "PCM_24", 1e-5),
    ],
)
def test_audio_flavours(save, container, subtype, error):
    samples, recording, _ = read(save(wav_bytes(IQ, format=container, subtype=subtype)))
    assert (recording.channels, recording.sample_rate) == (2, 48_000)
    assert_allclose(at_unit_power(samples.astype(float)), at_unit_power(IQ), atol=error)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_big_endian_wav(save, subtype):
    samples, _, _ = read(save(wav_bytes(IQ, endian="BIG", subtype=subtype) + b"LIST\0\0\0\4INFO"))
    assert_allclose(at_unit_power(samples.astype(float)), at_unit_power(IQ), atol=1e-5)


def test_ogg(save):
    tone = np.sin(0.2 * np.arange(40_000)) / 2
    samples = heard(save(wav_bytes(np.column_stack((tone, tone)), format="OGG")))
    assert len(samples) >= len(tone) - 128  # FFmpeg trims that much from a stream of a single page
    assert_allclose(samples, tone[: len(samples), None], atol=0.1)


@pytest.mark.parametrize("length", [0, 4000, 4002, 0x7FFF_FFFF, 0xFFFF_FFFF])
@pytest.mark.parametrize("through", ["save", "pipe"])
def test_a_wrong_length_in_a_wav_header_loses_nothing(request, through, length):
    data = bytearray(wav_bytes(IQ))
    data[4:8] = data[40:44] = struct.pack("<I", length)
    assert_array_equal(read(request.getfixturevalue(through)(data))[0], IQ)


@pytest.mark.parametrize("padding", [b"\0", b""])
def test_chunks_around_the_samples_are_not_samples(save, padding):
    data = wav_bytes(IQ)
    before, after = b"auxi\xa5\0\0\0" + b"x" * 165 + padding, b"LIST\4\0\0\0INFO"
    assert_array_equal(read(save(data[:36] + before + data[36:] + after))[0], IQ)


def test_a_wav_cut_inside_a_sample_keeps_the_rest(save):
    assert_array_equal(read_damaged(save(wav_bytes(IQ)[:-1]), "cut short"), IQ[:-1])


def test_a_flac_that_states_no_length(save):
    data = bytearray(wav_bytes(IQ, format="FLAC"))
    data[22:26] = bytes(4)
    samples, recording, _ = read(save(data))
    assert_array_equal(samples, IQ)
    assert recording.length is None


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (-0.5, 1)])
def test_stereo_that_holds_one_signal_is_audio(save, gains):
    audio = np.concatenate((np.zeros((1_200_000, 1), "<i2"), AUDIO))
    path = save(wav_bytes((audio * gains).astype("<i2")))
    assert_array_equal(heard(path), audio)
    assert heard(path, channels=2).shape[1] == heard(path, symbols=True).shape[1] == 2


def test_one_side_of_true_stereo_on_request(save):
    assert_array_equal(read(save(wav_bytes(IQ // np.int16([2, 1]))), channels=1)[0], IQ[:, 1:])


@pytest.mark.parametrize(
    ("name", "dtype", "is_complex"),
    [
        ("cu8", "u1", True),
        ("CS16", "<i2", True),
        ("fc32", "<f4", True),
        ("ci16_be", ">i2", True),
        ("rf64_le", "<f8", False),
        ("u8", "u1", False),
        ("<f4", "<f4", False),
        ("f8", "<f8", False),
        ("<c8", "<f4", True),
        ("int16", "<i2", False),
    ],
)
def test_dtype_names(name, dtype, is_complex):
    assert parse_dtype(name) == (np.dtype(dtype), is_complex)


RAW = {
    "cu8": (IQ / 256 + 128).astype("u1"),
    "cs8": (IQ // 256).astype("i1"),
    "cs16": IQ,
    "cf32": (IQ / 32768).astype("<f4"),
}


@pytest.mark.parametrize("written", RAW)
@pytest.mark.parametrize("declared", RAW)
def test_raw_formats_and_the_hint_at_a_wrong_one(save, caplog, written, declared):
    samples, _, _ = read(save(RAW[written].tobytes(), f"capture.{declared}"))
    if written == declared:
        assert_array_equal(samples, RAW[written], strict=True)
        assert not caplog.text
    else:
        assert f"look like {written}" in caplog.text


@pytest.mark.parametrize(
    ("name", "dtype", "rate"),
    [
        ("g001_433.92M_250k.cu8", "u1", 250e3),
        ("g001_1024k.cs16", "<i2", 1024e3),
        ("door_868.3MHz_2.4Msps.cs8", "i1", 2.4e6),
        ("RTL-SDR-20260304_050607-433_92MHz-2_5MSps-1MHz.complex", "<f4", 2.5e6),
        ("HackRF-2_475GHz-500KSps-2MHz.complex16s", "i1", 500e3),
        ("remote.complex16u", "u1", None),
        ("remote.complex32s", "<i2", None),
        ("fsk_9.6k.cu8", "u1", None),
    ],
)
def test_rtl_433_and_urh_name_their_format_and_rate(save, name, dtype, rate):
    written = (IQ // 256).astype(dtype)
    samples, recording, _ = read(save(written.tobytes(), name))
    assert_array_equal(samples, written)
    assert recording.sample_rate == rate


def test_gqrx_names_its_format_and_rate(save):
    samples, recording, _ = read(save(RAW["cf32"].tobytes(), "gqrx_20240101_120000_437500000_1800000_fc.raw"))
    assert (samples.shape, recording.sample_rate) == (IQ.shape, 1.8e6)


@pytest.mark.parametrize(
    "array",
    [
        IQ,
        IQ.astype(">f8"),
        IQ.astype(np.int64),
        np.asfortranarray(IQ),
        IQ.T,
        np.ascontiguousarray(IQ.T),
        IQ[:, 0] + 1j * IQ[:, 1],
    ],
)
def test_npy_layouts(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    assert_array_equal(read(tmp_path / "x.npy")[0], IQ)


@pytest.mark.parametrize("name", ["labels.npy", "labels.txt", "labels.bin"])
def test_labels_stay_beside_their_symbols(tmp_path, name):
    labels = np.random.default_rng(1).integers(-1, 2, len(IQ))
    np.save(tmp_path / "x.npy", IQ)
    np.save(tmp_path / "labels.npy", labels)
    (tmp_path / "labels.txt").write_text("label\n" + "\n".join(map(str, labels)))
    labels.astype(np.int8).tofile(tmp_path / "labels.bin")
    _, _, blocks = read(tmp_path / "x.npy", labels=str(tmp_path / name))
    assert all(len(block.labels) == len(block.samples) for block in blocks)
    assert_array_equal(np.concatenate([block.labels for block in blocks]), labels)


@pytest.mark.parametrize(
    ("labels", "cause"), [([0] * 9, "end after 9"), ([0] * 11, "more labels"), ([257] * 10, "257")]
)
def test_labels_that_do_not_fit(tmp_path, labels, cause):
    np.save(tmp_path / "x.npy", IQ[:10])
    np.save(tmp_path / "labels.npy", labels)
    with pytest.raises(DataError, match=cause):
        read(tmp_path / "x.npy", labels=str(tmp_path / "labels.npy"))


@pytest.mark.parametrize(
    "name", ["x.sigmf-meta", "x.sigmf-data", "x.sigmf", "x.sigmf.gz", "x.sigmf.xz", "x.sigmf.zip"]
)
def test_sigmf_as_its_own_library_writes_it(tmp_path, name):
    IQ.tofile(tmp_path / "x.sigmf-data")
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 2e6}
    meta = sigmf.SigMFFile(data_file=tmp_path / "x.sigmf-data", global_info=fields)
    meta.add_capture(0)
    meta.tofile(tmp_path / "x.sigmf-meta")
    if "-" not in name:
        meta.archive(tmp_path / name)
    samples, recording, _ = read(tmp_path / name)
    assert_array_equal(samples, IQ)
    assert recording.sample_rate == 2e6


def test_sigmf_captures_with_headers_and_a_gap(save):
    two_antennas = IQ[:200].reshape(-1, 4)
    stored = (two_antennas.astype(int) + 32768).astype(">u2")
    save(b"HEAD" + stored[:30].tobytes() + b"AGAIN" + stored[30:].tobytes() + b"END", "other.dat")
    fields = {"core:datatype": "cu16_be", "core:num_channels": 2, "core:dataset": "other.dat"}
    captures = [
        {"core:sample_start": 0, "core:header_bytes": 4, "core:global_index": 1000},
        {"core:sample_start": 30, "core:header_bytes": 5, "core:global_index": 1100},
    ]
    meta = {"global": fields | {"core:trailing_bytes": 3}, "captures": captures}
    samples, _, blocks = read(save(json.dumps(meta).encode(), "x.sigmf-meta"))
    assert_array_equal(samples, two_antennas + 0.5)
    assert [(block.lost, len(block.samples)) for block in blocks] == [(0, 30), (70, 70)]


@pytest.mark.parametrize(
    ("name", "data", "options", "error", "cause"),
    [
        ("x.wav", b"", {}, DataError, "empty"),
        ("x.wav", wav_bytes(IQ)[:30], {}, DataError, "header"),
        ("x.wav", wav_bytes(IQ[:9]), {"channels": 4}, SettingsError, "holds 2"),
        ("x.flac", b"fLaC" + bytes(99), {}, DataError, "header"),
        ("x.npy", b"\x93NUMPY\1\0\2\0{(", {}, DataError, "header"),
        ("x.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff{(", {}, DataError, "claims 4,294,967,295 bytes"),
        ("x.bin", b"\xff\xfb" + IQ.tobytes(), {}, SettingsError, "--dtype"),
        ("x.ogg", b"OggS" + bytes(99), {}, DataError, "damaged"),
        ("x.ziq", b"ZIQ_" + bytes(99), {}, DataError, "SatDump"),
        ("x.sigmf.zip", b"PK\3\4" + bytes(99), {}, DataError, "archive"),
        ("x.bin", bytes(99), {}, SettingsError, "--dtype"),
        ("x.bin", bytes(99), {"dtype": "cs12"}, SettingsError, "not a sample format"),
        ("x.bin", bytes(99), {"dtype": "s16"}, SettingsError, "--channels"),
        ("x.sigmf-meta", b"[" * 9999, {}, DataError, "not JSON"),
        ("x.sigmf-meta", b"{}", {}, DataError, "global"),
        ("x.sigmf", b"not a tar file", {}, DataError, "archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_the_cause(save, name, data, options, error, cause):
    with pytest.raises(error, match=cause):
        read(save(data, name), **options)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, []], object))
    with pytest.raises(DataError, match="object"):
        read(tmp_path / "x.npy")


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npy_with_header(descr="'<f4'", shape="(3,)"):
    header = f"{{'descr': {descr}, 'fortran_order': True, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(12)


@pytest.mark.parametrize(
    "fields",
    [
        {"descr": "()"},
        {"shape": "-" * 9000 + "1"},
        {"shape": "1+" * 4000 + "1"},
        {"shape": "(-1,)"},
        {"shape": f"({'9' * 400}, 2)"},
        {"shape": f"(0x{'f' * 5000},)"},
    ],
)
def test_an_absurd_npy_header(save, fields):
    with pytest.raises(DataError, match=r"header is damaged: \w"):
        read(save(npy_with_header(**fields)))


@pytest.mark.filterwarnings("error")
def test_an_npy_from_python_2(save):
    assert read(save(npy_with_header(shape="(3L,)")))[0].shape == (3, 1)


# A sweep, so that a sample out of place shows even through a lossy codec.
SWEEP = 0.4 * np.sin(np.cumsum(np.linspace(0.05, 0.3, 240_000)))[:, None]
SWEEP += np.random.default_rng(2).normal(0, 0.01, SWEEP.shape)
CODECS = {
    "flac": {"format": "FLAC"},
    "vorbis": {"format": "OGG"},
    "opus": {"format": "OGG", "subtype": "OPUS"},
    "mp3": {"format": "MP3"},
}
CONTAINERS = {name.lower(): {"format": name} for name in ("WAV", "RF64", "W64", "AIFF", "AU", "CAF")}
KINDS = CODECS | CONTAINERS | {"mu-law": {"subtype": "ULAW"}, "rifx": {"endian": "BIG"}}


@functools.cache
def sweep_bytes(kind):
    return wav_bytes(SWEEP, **KINDS[kind])


def share_of_sweep(samples):
    """How much of it stands in its right place."""
    samples = samples[: len(SWEEP)] / (32768 if np.nanmax(samples) > 2 else 1)
    pieces = len(samples) // 1000
    errors = (samples - SWEEP[: len(samples)])[: pieces * 1000].reshape(pieces, -1)
    return np.sum(errors.std(axis=1) < 0.04) * 1000 / len(SWEEP)


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_file_is_not_called_damaged_and_a_cut_one_is(save, kind):
    data = sweep_bytes(kind)
    samples, _, blocks = read(save(data))
    assert (len(samples), share_of_sweep(samples)) == (len(SWEEP), 1)
    assert not any(block.lost for block in blocks)
    assert share_of_sweep(read_damaged(save(data[: len(data) * 3 // 4]))) >= 0.55


@pytest.mark.parametrize("kind", ["flac", "vorbis", "opus"])
@pytest.mark.parametrize("filling", [b"", bytes(500)])
def test_what_follows_damage_keeps_its_place(save, kind, filling):
    data = sweep_bytes(kind)
    middle = len(data) // 2
    samples = read_damaged(save(data[:middle] + filling + data[middle + 500 :]))
    lost = np.isnan(samples).mean()
    assert len(samples) == len(SWEEP)
    assert 0 < lost <= 0.4
    assert share_of_sweep(samples) > 0.97 - lost  # Opus takes a moment to recover


def test_an_aiff_as_sox_writes_it_to_a_pipe(save):
    data = bytearray(sweep_bytes("aiff"))
    struct.pack_into(">I", data, data.index(b"COMM") + 10, 0x7F00_0000 // 2)
    struct.pack_into(">I", data, data.index(b"SSND") + 4, 0x7F00_0008)
    assert share_of_sweep(read(save(data))[0]) == 1


def test_a_damaged_mp3_is_read_to_its_end(save):
    data = sweep_bytes("mp3")
    samples = read_damaged(save(data[:9000] + bytes(2000) + data[11_000:]))
    assert len(samples) > 0.9 * len(SWEEP)


def test_an_ogg_page_that_is_missing_whole(save):
    pages = sweep_bytes("vorbis").split(b"OggS")
    assert len(read_damaged(save(b"OggS".join(pages[:4] + pages[5:])))) == len(SWEEP)


def test_false_ogg_pages_that_overlap_cost_little(save, monkeypatch):
    checked, checksum_holds = [], ogg._checksum_holds
    monkeypatch.setattr(
        ogg, "_checksum_holds", lambda page: checked.append(len(page)) or checksum_holds(page)
    )
    data = b"OggS\xff\xff\xff" * 9000 + bytes(20_000) + sweep_bytes("vorbis")
    assert share_of_sweep(read_damaged(save(data))) == 1
    assert sum(checked) < 50 * len(data)


def test_a_negative_stated_length_is_unknown():
    audio = SimpleNamespace(duration=-5, time_base=1, codec_context=SimpleNamespace(sample_rate=8000))
    assert compressed._length(SimpleNamespace(streams=SimpleNamespace(audio=[audio]))) == 0


def test_an_ogg_that_was_never_closed_or_has_a_tag_is_sound(save):
    data = sweep_bytes("vorbis")
    assert share_of_sweep(read(save(data[: data.rindex(b"OggS")]))[0]) > 0.7
    assert share_of_sweep(read(save(data + b"TAG" + bytes(125)))[0]) == 1


@pytest.mark.parametrize("kind", [*CODECS, "wav"])
def test_joined_files_are_read_to_the_end(save, kind):
    samples, _, _ = read(save(2 * sweep_bytes(kind)))
    assert len(samples) == pytest.approx(2 * len(SWEEP), abs=4000 * (kind == "mp3"))
    assert share_of_sweep(samples) == 1


def test_an_ogg_chain_that_changes_its_rate_and_channels(save):
    other = wav_bytes(np.tile(SWEEP[::2], 2), format="OGG", samplerate=24_000)
    samples, recording, _ = read(save(sweep_bytes("vorbis") + other + sweep_bytes("opus")))
    assert (recording.channels, recording.sample_rate) == (1, 48_000)
    assert len(samples) == pytest.approx(3 * len(SWEEP), abs=100)
    assert share_of_sweep(samples[-len(SWEEP) :]) == 1


@pytest.mark.parametrize(
    ("channels", "rate", "cause"),
    [
        (1, 100, "cannot be converted"),
        (31, 48_000, "cannot be converted|damaged"),  # an older FFmpeg cannot decode so many channels
    ],
)
def test_an_ogg_chain_whose_change_cannot_be_converted(save, channels, rate, cause):
    first = wav_bytes(np.tile(SWEEP[:2000], channels), format="OGG", samplerate=rate)
    assert len(read_damaged(save(first + sweep_bytes("opus")), cause)) > 1000


@pytest.mark.parametrize(("name", "start"), [("recording", b"\xff\xfb"), ("x.mp3", b"\0")])
def test_an_mp3_without_a_tag_or_a_stated_length(save, name, start):
    data = sweep_bytes("mp3")
    assert len(read(save(data[data.index(start, 40) :], name))[0]) >= len(SWEEP)


def test_a_tag_that_is_not_utf8(save):
    assert share_of_sweep(read(save(sweep_bytes("mp3") + b"TAGcaf\xe9".ljust(128, b"\0")))[0]) == 1


@pytest.mark.parametrize("kind", [*CODECS, "wav", "rf64", "aiff", "mu-law"])
def test_a_pipe_whose_first_write_is_short(pipe, kind):
    data = sweep_bytes(kind)
    samples, recording, _ = read(pipe(data[:4], data[4:9], data[9:]), dtype=None if kind == "mp3" else "s16")
    assert recording.live
    assert share_of_sweep(samples) == 1


def test_a_piped_table_whose_first_write_is_short(pipe):
    assert_array_equal(read(pipe(b"y1", b",y2\n", b"1.5,2.5\n"))[0], [[1.5, 2.5]])


def kiwi_bytes(samples, step=512):
    chunks = (samples[start : start + step].tobytes() for start in range(0, len(samples), step))
    body = b"".join(struct.pack("<4sI10x4sI", b"kiwi", 10, b"data", len(each)) + each for each in chunks)
    return wav_bytes(samples)[:36] + body


@pytest.mark.parametrize("through", ["save", "pipe"])
def test_a_kiwisdr_wav(request, through):
    assert_array_equal(read(request.getfixturevalue(through)(kiwi_bytes(IQ)))[0], IQ)


def test_a_damaged_kiwisdr_wav(save):
    data = kiwi_bytes(IQ)
    samples = read_damaged(save(data[:100_000] + bytes(20_000) + data[120_000:]))
    assert len(samples) == pytest.approx(len(IQ), abs=100)
    assert_array_equal(samples[-100_000:], IQ[-100_000:])
    assert_array_equal(read_damaged(save(data[:-400])), IQ[:-100])


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_npy_with_a_later_header(save, version):
    np.lib.format.write_array(file := io.BytesIO(), IQ, version)
    assert_array_equal(read(save(file.getvalue()))[0], IQ)


def test_npy_arrays_one_after_another(save):
    assert_array_equal(read(save(npy_bytes(IQ[:99]) + npy_bytes(IQ[99:])))[0], IQ)
    assert_array_equal(read_damaged(save(npy_bytes(IQ) + npy_bytes(AUDIO)), "follows"), IQ)


@pytest.mark.parametrize(("order", "missing"), [("C", 10), ("F", 20)])
def test_a_cut_npy_gives_its_whole_rows(save, order, missing):
    assert_array_equal(read_damaged(save(npy_bytes(np.asarray(IQ, order=order))[:-40])), IQ[:-missing])


def test_a_table_gives_the_rows_before_a_bad_line(save):
    samples = read_damaged(save(b"y1,y2\n" + b"1.5,2.5\n" * 300 + b"1.5,x\n", "x.csv"), "line 302")
    assert samples.shape == (300, 2)


SIGNAL = {"real_channels": 1}  # as `decode` reads for a modulation
TONE = (20_000 * SWEEP).astype("<i2")


@pytest.mark.parametrize("options", [SIGNAL, {}])
@pytest.mark.parametrize("gains", [(1, 1), (0, 1)])
def test_raw_audio_with_one_signal_on_two_sides(save, caplog, gains, options):
    path = save((TONE * np.int16(gains)).tobytes(), "x.s16")
    assert_array_equal(heard(path, channels=2, **options), TONE)
    assert heard(path, channels=2, symbols=True).shape[1] == heard(path, dtype="cs16").shape[1] == 2
    assert "Hint" not in caplog.text


def test_raw_channels_that_are_only_alike_stay_two_unless_they_are_a_signal(save):
    path = save((TONE + IQ[:1000].repeat(240, axis=0) // 100).tobytes(), "x.s16")
    assert heard(path, channels=2).shape[1] == 2
    assert heard(path, channels=2, **SIGNAL).shape[1] == 1


def test_a_short_transmission_in_a_stereo_pipe_is_not_held_back(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with path.open("r+b", buffering=0) as writer:
        writer.write(np.tile(TONE[:1000], 2).tobytes())
        with open_recording(str(path), ReadOptions(dtype="s16", channels=2, **SIGNAL)) as recording:
            assert_array_equal(recording.split(0, next(recording.blocks).samples)[0].samples, TONE[:1000])


CARRIER = (9000 * np.exp(0.2j * np.arange(9000))).view(float).reshape(-1, 2).astype("<i2")


@pytest.mark.parametrize(
    ("samples", "channels", "hint"),
    [
        (np.tile(TONE, 2), 1, "--channels 2"),
        (TONE * np.int16([1, 0]), 1, "--channels 2"),
        (CARRIER, 1, "--channels 2"),
        (TONE, 2, "--channels 1"),
        (TONE, 1, None),
        (AUDIO, 1, None),
        (CARRIER, 2, None),
        (IQ, 2, None),
    ],
)
def test_the_hint_at_a_wrong_number_of_channels(save, caplog, samples, channels, hint):
    read(save(samples.tobytes()), dtype="s16", channels=channels, **SIGNAL)
    assert hint in caplog.text if hint else "Hint" not in caplog.text


@pytest.mark.filterwarnings("error")
def test_floats_at_their_limits_bring_no_warning(save):
    signalling_nans = np.where(IQ[:999] > 0, 0x7F80_0001, 0).astype("<u4").tobytes()
    for channels in 1, 2:
        read(save(signalling_nans), dtype="f32", channels=channels, **SIGNAL)
        read(save((IQ[:999] * 1e300).tobytes()), dtype="f64", channels=channels, **SIGNAL)
    read(save(npy_bytes(np.full(3, np.finfo(np.longdouble).max))))


def test_a_header_is_never_doubted(save, caplog):
    read(save(wav_bytes(RAW["cs8"].view("<i2"))), **SIGNAL)
    assert not caplog.text


@pytest.mark.parametrize("suffix", ["s8", "s16", "f32", "cs16", "cf32"])
@pytest.mark.parametrize("start", ["2026-08-05_08-02-00", "2026-08-05_08-02-00-123"])
def test_satdump_names_its_rate_and_records_iq(save, start, suffix):
    written = RAW["c" + suffix.removeprefix("c")]
    samples, recording, _ = read(save(written.tobytes(), f"{start}_12000SPS_437000000Hz.{suffix}"), **SIGNAL)
    assert_array_equal(samples, written)
    assert recording.sample_rate == 12_000


def save_sigmf(save, samples, captures=(), **fields):
    fields = {f"core:{key}": value for key, value in {"datatype": "ci16_le", **fields}.items()}
    save(samples.tobytes(), fields.get("core:dataset", "x.sigmf-data"))
    return save(json.dumps({"global": fields, "captures": captures}).encode(), "x.sigmf-meta")


@pytest.mark.parametrize("origin", [0, 2**53 + 1, 1_790_000_000_123_456_789, 2**63 + 1])
def test_sigmf_gaps_are_exact(save, origin):
    captures = [{"core:sample_start": n, "core:global_index": origin + n} for n in (0, 101, 333, 555, 777)]
    del captures[2]["core:global_index"]
    captures[-1]["core:global_index"] += 3
    assert [block.lost for block in read(save_sigmf(save, IQ[:999], captures))[2]] == [0, 0, 0, 0, 3]


def test_sigmf_samples_that_the_metadata_shows_to_be_cut(save):
    path = save_sigmf(save, IQ[:99], sha512=hashlib.sha512(IQ.tobytes()).hexdigest())
    assert_array_equal(read_damaged(path, "sha512"), IQ[:99])
    assert_array_equal(read_damaged(save_sigmf(save, IQ[:99], [{"core:sample_start": 200}])), IQ[:99])


@pytest.mark.parametrize("packing", ["", "gz", "xz"])
def test_a_cut_sigmf_archive_gives_its_start(save, tmp_path, packing):
    meta, path = save_sigmf(save, IQ), tmp_path / f"x.sigmf.{packing}".rstrip(".")
    with tarfile.open(path, f"w:{packing}") as archive:
        for each in meta, meta.with_suffix(".sigmf-data"):
            archive.add(each, f"x/{each.name}")
    os.truncate(path, path.stat().st_size // 2)
    assert_array_equal(read_damaged(path)[:60_000], IQ[:60_000])


@pytest.mark.parametrize(
    ("key", "value"),
    [("sample_rate", 1e-320), ("dataset", "\0"), ("dataset", "\ud800"), ("dataset", "x" * 300)],
)
def test_an_absurd_sigmf_field_is_named(save, key, value):
    save(IQ[:9].tobytes(), "x.sigmf-data")
    meta = {"global": {"core:datatype": "ci16_le", f"core:{key}": value}}
    with pytest.raises(DataError, match=f"core:{key} ="):
        read(save(json.dumps(meta).encode(), "x.sigmf-meta"))


@pytest.mark.parametrize("size", [2**62, 2**70])
def test_a_tar_header_that_claims_an_endless_name(save, size):
    header = tarfile.TarInfo("x")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, size
    with pytest.raises(DataError, match="damaged"):
        read(save(header.tobuf(tarfile.GNU_FORMAT) + bytes(2000), "x.sigmf"))


def test_files_of_names_a_sigmf_dataset(save, tmp_path):
    meta = save_sigmf(save, IQ[:9], dataset="other.dat")
    assert set(files_of(str(meta))) == {meta, tmp_path / "other.dat"}


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    original=st.sampled_from(
        [
            wav_bytes(IQ[:40]),
            wav_bytes(IQ[:40], format="RF64"),
            wav_bytes(IQ[:40], format="FLAC"),
            wav_bytes(IQ[:40], format="AIFF"),
            wav_bytes(IQ[:40], subtype="ULAW"),
            kiwi_bytes(IQ[:40], 8),
            npy_bytes(IQ[:40]),
            b"y1,y2,label\n1,2,0\n" * 9,
        ]
    ),
    damage=st.dictionaries(st.integers(0, 127), st.integers(0, 255), max_size=4),
    end=st.integers(1, 400),
)
@pytest.mark.filterwarnings("ignore")
def test_damage_never_gives_a_traceback(tmp_path_factory, original, damage, end):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(bytes(damage.get(n, byte) for n, byte in enumerate(original[:end])))
    with suppress(DataError, SettingsError), open_recording(str(path), ReadOptions()) as recording:
        assert all(block.samples.shape[1] == recording.channels for block in recording.blocks)


def test_memory_does_not_grow_with_the_file(save):
    path = save(wav_bytes(IQ[:9]))
    os.truncate(path, 44 + 200_000_000)
    tracemalloc.start()
    with open_recording(str(path), ReadOptions()) as recording:
        length = sum(len(block.samples) for block in recording.blocks)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert length == 50_000_000
    assert peak < 20_000_000
