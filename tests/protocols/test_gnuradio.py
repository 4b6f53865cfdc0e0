import json
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pfdemod import DataError, SettingsError
from pfdemod.protocols.gnuradio import GnuRadioFormat

CAPTURES = Path(__file__).parents[3] / "shared/gnuradio/golden.json"
quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def tagged(offset, items, *tags):
    return struct.pack("<HBQQ", 0x5FF0, 1, offset, len(tags)) + b"".join(bytes(8) + t for t in tags) + items


def decode(messages, dtype="float", channels=2):
    wire = GnuRadioFormat(dtype, channels, "default")
    return [item for frames in messages if (item := wire.decode(wire.stream_of(frames), frames))]


def reals(items):
    return np.concatenate([np.frombuffer(item.data, item.dtype) for item in items])


@pytest.mark.skipif(not CAPTURES.exists(), reason="needs the captured messages in ../shared/gnuradio")
def test_messages_captured_from_gnu_radio():
    for case in json.loads(CAPTURES.read_text())["cases"]:
        messages = [[bytes.fromhex(frame) for frame in message] for message in case["messages"]]
        channels = max(2, case["vlen"] * (2 if case["item_type"] == "complex" else 1))
        items = decode(messages, case["item_type"], channels)
        assert_array_equal(reals(items), np.ravel(case["items"]).astype(items[0].dtype), case["name"])
        assert [item.index for item in items[1:]] == [item.index + item.count for item in items[:-1]]
        assert len({item.session for item in items}) == 1


@quick
@given(st.lists(st.integers(1, 9), min_size=1, max_size=20), st.booleans())
def test_split_symbols_are_joined(sizes, pass_tags):
    values, starts = np.arange(sum(sizes) + 3, dtype="<f4"), np.cumsum([0, *sizes])
    parts = [part.tobytes() for part in np.split(values, starts[1:])]
    items = decode(
        [[tagged(o, p) if pass_tags else p] for o, p in zip(starts, parts, strict=True)], channels=3
    )
    assert_array_equal(reals(items), values[: len(values) // 3 * 3])
    assert [item.index for item in items] == [0, *np.cumsum([item.count for item in items[:-1]])]


@quick
@given(st.sampled_from([1, 2]), st.integers(0, 9), st.lists(st.tuples(st.integers(1, 9), st.booleans())))
def test_with_tags_neither_joining_late_nor_a_gap_swaps_the_channels(vlen, offset, later):
    messages = []
    for size, arrives in [(4, True), (4, True), *later]:
        if arrives:
            messages.append(
                [tagged(offset, np.arange(vlen * offset, vlen * (offset + size), dtype="<f4").tobytes())]
            )
        offset += size
    joining, *items = decode(messages)  # the first index is a guess, since it depends on vlen
    assert reals([joining])[0] % 2 == 0
    for item in items:
        assert_array_equal(reals([item]), np.arange(2 * item.index, 2 * (item.index + item.count)))


def test_half_a_symbol_does_not_outlive_its_connection():
    wire = GnuRadioFormat("float", 2, "a")
    before = wire.decode("a", [np.float32([1, -1, 2]).tobytes()])
    wire.reset()
    after = wire.decode("a", [np.float32([3, -3]).tobytes()])
    assert_array_equal(reals([after]), [3, -3])
    assert after.session != before.session


def test_a_long_list_in_a_tag_needs_no_recursion():
    value = b"\x07\x03\0\0\0\1" * 5000 + b"\x06"
    assert decode([[tagged(0, bytes(8), b"\x02\0\1k" + value + b"\x01")]])[0].count == 1


@pytest.mark.parametrize(
    "tag", [b"\x02\xff\xff", b"\x3b", b"\x08\xff\xff\xff\xff", b"\x07" * 200_000], ids=len
)
def test_a_broken_tag_header_names_pass_tags(tag):
    with pytest.raises(DataError, match="pass_tags"):
        decode([[tagged(0, bytes(8), tag)]])


@quick
@given(st.lists(st.builds(tagged, st.integers(0, 2**64 - 1), st.binary(), st.binary()) | st.binary()))
def test_any_bytes_give_whole_symbols_or_a_data_error(frames):
    wire = GnuRadioFormat("short", 2, "a")
    for frame in frames:
        with suppress(DataError):
            item = wire.decode("a", [frame])
            assert item is None or (len(item.data) == 4 * item.count and 0 <= item.index < 2**63)


def test_dtypes_go_by_either_name():
    for name in "complex", "<c8", "complex64":
        assert decode([[bytes(16)]], name)[0].count == 2
    with pytest.raises(SettingsError, match="not one of"):
        GnuRadioFormat("object", 2, "a")
