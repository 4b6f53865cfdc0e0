"""Each format is written by another library or by hand, and must read back as the same samples."""

import io
import json
import os
import struct
import threading
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import sigmf
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.raw import parse_dtype
from pfdemod.protocols.recordings.sources import open_recording

# Longer than a block, so that every reader has to carry something over.
IQ = np.random.default_rng(0).normal(0, 4000, (150_001, 2)).astype("<i2")
AUDIO = IQ[:, :1]


def read(path, **options):
    with open_recording(str(path), ReadOptions(**options)) as recording:
        blocks = list(recording.blocks)
    return np.concatenate([block.samples for block in blocks]), recording, blocks


def at_unit_power(samples):
    centred = samples - samples.mean()
    return centred / centred.std()


def wav_bytes(samples, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, 48_000, **{"format": "WAV", **options})
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(data, name="recording"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def pipe(tmp_path):
    def pipe(data):
        os.mkfifo(path := tmp_path / "pipe")
        threading.Thread(target=path.write_bytes, args=(data,), daemon=True).start()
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


def test_ogg(save):
    tone = np.sin(0.2 * np.arange(40_000)) / 2
    samples, _, _ = read(save(wav_bytes(np.column_stack((tone, tone)), format="OGG")))
    assert_allclose(samples, tone[:, None], atol=0.1)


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


def test_a_wav_cut_inside_a_sample_keeps_the_rest(save, caplog):
    assert_array_equal(read(save(wav_bytes(IQ)[:-1]))[0], IQ[:-1])
    assert "3 bytes into a sample" in caplog.text


def test_a_flac_that_states_no_length(save):
    data = bytearray(wav_bytes(IQ, format="FLAC"))
    data[22:26] = bytes(4)
    samples, recording, _ = read(save(data))
    assert_array_equal(samples, IQ)
    assert recording.length is None


def test_a_cut_flac_gives_its_start_and_says_so(save):
    data, taken = wav_bytes(IQ, format="FLAC"), []
    path = save(data[: len(data) // 2])
    with open_recording(str(path), ReadOptions()) as recording, pytest.raises(DataError, match="cut short"):
        taken.extend(block.samples for block in recording.blocks)
    assert_array_equal(np.concatenate(taken)[:50_000], IQ[:50_000])


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (-0.5, 1)])
def test_stereo_that_holds_one_signal_is_audio(save, gains):
    audio = np.concatenate((np.zeros((1_200_000, 1), "<i2"), AUDIO))
    path = save(wav_bytes((audio * gains).astype("<i2")))
    assert_array_equal(read(path)[0], audio)
    assert read(path, channels=2)[1].channels == read(path, symbols=True)[1].channels == 2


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


@pytest.mark.parametrize("name", ["x.sigmf-meta", "x.sigmf-data", "x.sigmf"])
def test_sigmf_as_its_own_library_writes_it(tmp_path, name):
    IQ.tofile(tmp_path / "x.sigmf-data")
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 2e6}
    meta = sigmf.SigMFFile(data_file=tmp_path / "x.sigmf-data", global_info=fields)
    meta.add_capture(0)
    meta.tofile(tmp_path / "x.sigmf-meta")
    meta.archive(tmp_path / "x.sigmf")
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


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    original=st.sampled_from(
        [
            wav_bytes(IQ[:40]),
            wav_bytes(IQ[:40], format="RF64"),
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
