from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pfdemod import DataError
from pfdemod.protocols import messages

GOOD = {"v": 1, "index": 5, "dtype": "<f4", "channels": 2}
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=4,
)


def test_samples_have_the_documented_bytes():
    topic, header, data, labels = messages.encode_samples("é", 5, np.complex64([1 + 2j]), [-1], time_ns=7)
    assert topic == b"samples/\xc3\xa9/"
    assert msgpack.unpackb(header) == GOOD | {"dtype": "<c8", "time_ns": 7}
    assert (bytes(data).hex(), bytes(labels)) == ("0000803f00000040", b"\xff")


@pytest.mark.parametrize("dtype", ["<f4", "<f8", "<i2", "i1", "u1", ">f4", "<i8"])
def test_samples_round_trip_in_any_layout(dtype):
    samples = np.arange(24).astype(dtype).reshape(3, 8).T[::2]
    decoded = messages.decode_samples(messages.encode_samples("a", 9, samples))
    assert (decoded.index, decoded.count, decoded.channels) == (9, 4, 3)
    assert_array_equal(np.frombuffer(decoded.data, decoded.dtype).reshape(4, 3), samples)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("v", 2),
        ("index", -1),
        ("index", True),
        ("index", 2**64 - 1),
        ("dtype", "O"),
        ("dtype", []),
        ("channels", 0),
        ("time_ns", "now"),
        ("session", 1.5),
        ("sample_rate", float("nan")),
    ],
)
def test_a_bad_field_is_named(key, value):
    with pytest.raises(DataError, match=f"header's {key} is"):
        messages.decode_samples([b"samples/a/", msgpack.packb(GOOD | {key: value}), bytes(16)])


@pytest.mark.parametrize("count", [3, 5000])
def test_only_three_bytes_are_labels(count):
    def accepts(byte):
        labels = bytes(count - 1) + bytes([byte])
        with suppress(DataError):
            return messages.decode_samples([b"", msgpack.packb(GOOD), bytes(8 * count), labels])

    assert list(filter(accepts, range(256))) == [0, 1, 255]


def test_unknown_keys_are_ignored():
    assert messages.decode_samples([b"", msgpack.packb(GOOD | {"gain": {1: 2}}), bytes(16)]).count == 2


@pytest.mark.parametrize("name", [b"", b"a/b", b"a\n", b"\xff", b"x" * 65, "\x85".encode()])
def test_bad_stream_names(name):
    with pytest.raises(DataError):
        messages.parse_topic(b"samples/" + name + b"/")


@quick
@given(
    st.binary() | st.dictionaries(st.sampled_from([*GOOD, "session", "count", "extent"]), values),
    st.lists(st.binary(max_size=32), max_size=3),
)
def test_any_message_is_whole_or_a_data_error(edits, payload):
    header = edits if isinstance(edits, bytes) else msgpack.packb(GOOD | edits)
    with suppress(DataError):
        samples = messages.decode_samples([b"samples/a/", header, *payload])
        assert len(samples.data) == samples.count * samples.channels * samples.dtype.itemsize
    with suppress(DataError):
        message = messages.decode([b"decisions/a/", header, *payload])
        assert len(message.bits) == message.header["count"]


def test_results_round_trip():
    bits, llr = np.uint8([1, 0, 0, 0, 0, 0, 1, 1, 1]), np.float32([0.5, -2])
    frames = messages.encode_decisions("a", 3, bits, {"p_star": np.float32(0.5)})
    assert frames[2] == b"\x83\x80"
    assert_array_equal(messages.decode(frames).bits, bits)
    assert messages.decode(frames).header == {"v": 1, "index": 3, "count": 9, "p_star": 0.5}
    assert_array_equal(messages.decode(messages.encode_soft("a", 3, llr)).llr, llr)

    picture = messages.PictureData(np.eye(2, 3), (-1, 1, -2, 2), np.ones((9, 2)), bits)
    received = messages.decode(messages.encode_picture("a", picture)).picture
    for ours, theirs in zip(picture, received, strict=True):
        assert_array_equal(ours, theirs)
