"""The daemon's main job, through its sockets."""

import itertools

import msgpack
import numpy as np
import processes
import pytest
from numpy.testing import assert_array_equal
from rig import first, running, symbols

from pfdemod import Demodulator, Subscriber
from pfdemod.protocols.messages import encode_samples

SAMPLES, BITS, LABELS = symbols(12_000)


@pytest.fixture(scope="module")
def rig():
    with running("--max-message-mib", 1) as rig:
        yield rig


@pytest.fixture(scope="module")
def library():
    return Demodulator().process(SAMPLES, LABELS)


@pytest.mark.parametrize("size", [37, 1001, 12_000])
def test_bits_are_the_librarys_however_the_stream_is_cut(rig, library, size):
    assert_array_equal(rig.decide(f"cut-{size}", SAMPLES, LABELS, size=size), library.bits)


def test_a_long_message_is_answered_in_turns(rig):
    samples, _, labels = symbols(70_000)
    assert_array_equal(
        rig.decide("long", samples, labels, size=70_000), Demodulator().process(samples, labels).bits
    )


def test_messages_of_every_dtype_and_without_labels_mix_in_one_stream(rig):
    whole = np.clip(np.round(20 * SAMPLES + 64), 0, 127).astype(np.float32)
    labels = np.where(np.arange(len(whole)) // 100 % 3 == 0, -1, LABELS)
    dtypes = itertools.cycle(["<f4", "<f4", "<f4", "<f8", "<i2", "i1", "u1", "<c8"])
    for start, dtype in zip(range(0, len(whole), 100), dtypes, strict=False):
        part, known = whole[start : start + 100], labels[start : start + 100]
        part = part.view("<c8") if dtype == "<c8" else part.astype(dtype)
        rig.publisher.send("dtypes", part, known if known.max() >= 0 else None)
    assert_array_equal(rig.bits("dtypes", 0, len(whole)), Demodulator().process(whole, labels).bits)


def test_each_time_stamp_comes_back_with_its_own_symbols(rig, library):
    spans = list(itertools.pairwise([0, 0, *range(37, 7400, 37), 7400, 7400]))
    for stamp, (start, stop) in enumerate(spans):
        rig.publisher.send("timed", SAMPLES[start:stop], LABELS[start:stop], time_ns=stamp)
    for stamp, (start, stop) in enumerate(spans):
        answer = rig.next("decisions", "timed")
        assert (answer.header["index"], answer.header["time_ns"]) == (start, stamp)
        assert_array_equal(answer.bits, library.bits[start:stop])


def test_stats_have_every_key_before_the_first_sound_message(rig):
    rig.publisher.send_frames([b"samples/unborn/"])
    assert rig.stats("unborn", rejected=1).keys() >= Demodulator().stats().keys()


def test_an_empty_message_is_answered(rig):
    rig.publisher.send("empty", SAMPLES[:0])
    assert rig.next("decisions", "empty").header["count"] == 0


def test_soft_values_and_pictures_come_to_those_who_ask(rig, library):
    with Subscriber(rig.output, ["soft/asked/", "picture/asked/", "health/"]) as subscriber:
        first(subscriber, lambda message: message.kind == "health")
        rig.decide("asked", SAMPLES, LABELS, size=len(SAMPLES))
        assert_array_equal(first(subscriber, lambda message: message.kind == "soft").llr, library.llr)
        picture = first(subscriber, lambda message: message.kind == "picture").picture
    assert picture.llr.min() < 0 < picture.llr.max()
    assert picture.points.shape == (len(picture.bits), 2)


def test_a_gap_is_counted_and_a_restart_keeps_the_training(rig):
    rig.decide("gap", SAMPLES, LABELS)
    after_gap = rig.decide("gap", SAMPLES[:500], index=12_700)
    after_restart = rig.decide("gap", SAMPLES[:500], index=0)
    assert np.mean(after_gap == BITS[:500]) > 0.9
    assert np.mean(after_restart == BITS[:500]) > 0.9
    stats = rig.stats("gap", symbols=13_000)
    assert (stats["gaps"], stats["lost"], stats["restarts"]) == (1, 700, 1)


def test_a_new_session_is_a_restart_and_not_a_gap(rig):
    for session, index in (1, 0), (2, 5000):
        rig.publisher.send_frames(encode_samples("session", index, SAMPLES[:10], session=session))
    stats = rig.stats("session", symbols=20)
    assert (stats["gaps"], stats["restarts"]) == (0, 1)


def test_only_a_restart_may_change_the_channels_and_it_starts_afresh(rig):
    rig.publisher.send("width", SAMPLES, LABELS)
    rig.publisher.send("width", np.zeros((10, 4), np.float32))  # at once, since after a stall it may
    rig.stats("width", rejected=1, symbols=len(SAMPLES))
    rig.decide("width", np.zeros((10, 4), np.float32), index=0)
    assert rig.stats("width", symbols=10)["known"] == 0


def test_a_malformed_or_oversized_message_costs_only_itself(rig, library):
    header = msgpack.packb({"v": 1, "index": 6000, "dtype": "<f4", "channels": 2})
    bad = [[], [b"\xc1", b""], [header, b"123"], [header, bytes(8), b"\7"], [header, bytes(2 << 20)]]
    head = rig.decide("bad", SAMPLES[:6000], LABELS[:6000])
    for frames in bad:
        rig.publisher.send_frames([b"samples/bad/", *frames])
    rig.publisher.send_frames([b"samples/no-slash", header, bytes(8)])
    tail = rig.decide("bad", SAMPLES[6000:], LABELS[6000:], index=6000)
    assert_array_equal(np.r_[head, tail], library.bits)
    stats = rig.stats("bad", symbols=len(SAMPLES))
    assert (stats["rejected"], stats["gaps"]) == (len(bad), 0)
    for cause in "not valid msgpack", "not whole symbols", "max-message-mib is 1", "samples/no-slash":
        assert cause in rig.process.log


def test_silence_shows_as_a_stall_until_input_returns(rig):
    rig.decide("pause", SAMPLES, LABELS)
    assert rig.stats("pause", state="stalled", rate=0)["p_star"] > 0.9
    rig.decide("pause", SAMPLES[:1000], index=len(SAMPLES))
    assert rig.stats("pause", symbols=13_000)["state"] == "locked"


def test_watchers_can_tell_a_stop_and_a_restart():
    sessions = set()
    for _ in range(2):
        with running() as rig, Subscriber(rig.output, ["health/", "stopping/"]) as watcher:
            sessions.add(watcher.receive(processes.PATIENCE).header["session"])
            rig.process.terminate()
            first(watcher, lambda message: message.kind == "stopping")
    assert len(sessions) == 2


def test_sigterm_ends_it_with_status_0_even_while_it_compiles(tmp_path):
    endpoints = "--input", processes.free_endpoint(), "--output", processes.free_endpoint()
    with processes.start("run", *endpoints, env={"NUMBA_CACHE_DIR": str(tmp_path)}) as daemon:
        daemon.wait_for_log("compiling")
        assert daemon.stop() == 0
        assert "ready" not in daemon.log
        assert "Traceback" not in daemon.log


def test_with_a_lookahead_every_symbol_comes_with_its_own_index_and_time():
    sent = [(0, 5, 10), (5, 3000, 20), (4000, 4500, 30), (4500, 4503, 40)]  # start, stop, time_ns
    with running("--lookahead", 12) as rig:
        for start, stop, time_ns in sent:
            rows = slice(start, stop)
            rig.publisher.send("late", SAMPLES[rows], LABELS[rows], index=start, time_ns=time_ns)
        stamps = {}
        while len(stamps) < 3503:
            if len(stamps) == 3503 - 12:
                rig.publisher.close()  # the last ones are held until more comes, or the sender leaves
            header = rig.next("decisions", "late").header
            stamps |= dict.fromkeys(
                range(header["index"], header["index"] + header["count"]), header["time_ns"]
            )
    assert stamps == {index: time_ns for start, stop, time_ns in sent for index in range(start, stop)}
