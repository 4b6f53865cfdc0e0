"""A lossless sender gets everything answered, once, or says how much was not."""

import asyncio
import contextlib
import signal

import numpy as np
import processes
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rig import running, symbols

from pfdemod import DataError, Demodulator, Publisher
from pfdemod.daemon.outlet import MAX_SUBSCRIPTION_BYTES
from pfdemod.daemon.service.ledger import GATHER_SECONDS, Ledger
from pfdemod.protocols import receipts
from pfdemod.protocols.receipts import Receipt, Ticket

SAMPLES, BITS, LABELS = symbols(10_000)


def test_reloads_in_mid_stream_change_no_bit(tmp_path):
    config, endpoint = tmp_path / "pfdemod.toml", processes.free_endpoint()
    changes = "max-streams = 9", "max-queue-mib = 1", 'prefix = "fi"', "max-message-mib = 1", "plain = true"
    config.write_text("")
    with running("--config", config, input=endpoint) as rig, Publisher(endpoint, lossless=True) as publisher:
        for change in changes:
            config.write_text(change)
            for number in range(20):
                publisher.send("file", SAMPLES, LABELS)
                if number == 5:
                    rig.process.send_signal(signal.SIGHUP)
            rig.process.wait_for_log("reloaded the settings", changes.index(change) + 1)
        publisher.close()
        bits = rig.bits("file", 0, 100 * len(SAMPLES))
        stats = rig.stats("file", symbols=len(bits))
    assert_array_equal(bits, Demodulator().process(np.tile(SAMPLES, (100, 1)), np.tile(LABELS, 100)).bits)
    assert (stats["gaps"], stats["restarts"]) == (0, 0)


def test_each_daemon_takes_up_where_the_last_one_stopped():
    """One message is far less work than a stop finishes, and all far more. They fit in the sender's queue."""
    endpoint, count, samples, labels = (
        processes.free_endpoint(),
        60,
        np.tile(SAMPLES, (3, 1)),
        np.tile(LABELS, 3),
    )
    slowly = "--method", "exact", "--window", 4000
    with Publisher(endpoint, lossless=True) as publisher:
        with running(*slowly, input=endpoint) as rig:
            for _ in range(count):
                publisher.send("file", samples, labels)
            rig.next("decisions", "file")
            rig.process.terminate()
            while (message := rig.subscriber.receive(0.3)) or rig.process.poll() is None:
                if message and message.kind == "decisions":
                    answered = message.header["index"] + message.header["count"]
        assert 0 < answered < count * len(samples)
        with running(input=endpoint) as rig:
            rig.process.send_signal(signal.SIGSTOP)
            publisher.send("file", samples)  # it is killed with all of them unread
        with running(input=endpoint) as rig:
            publisher.close()
            rest = (count + 1) * len(samples) - answered
            assert len(rig.bits("file", answered, rest)) == rest


def test_a_sender_says_how_much_was_rejected_and_how_much_a_dead_daemon_left():
    endpoint = processes.free_endpoint()
    with running("--max-message-mib", 1, input=endpoint) as rig:
        with Publisher(endpoint, lossless=True) as publisher:
            for samples in SAMPLES, np.zeros((200_000, 2), np.float32), SAMPLES:
                publisher.send("a", samples)
            with pytest.raises(DataError, match=r"^200,000 of 220,000 samples were not .*max-message-mib"):
                publisher.close()
        with Publisher(endpoint, lossless=True, patience=1) as publisher:
            publisher.send("b", SAMPLES)
            for _ in range(2):  # by the second, its receipt has left
                rig.stats("b", symbols=len(SAMPLES))
            rig.process.send_signal(signal.SIGSTOP)
            publisher.send("b", SAMPLES)
            with pytest.raises(DataError, match=r"^10,000 of 20,000 samples were not answered: no daemon"):
                publisher.close()


def test_a_sender_that_finishes_is_told_from_one_that_breaks_off():
    endpoint = processes.free_endpoint()
    with running(input=endpoint) as rig:
        with Publisher(endpoint, lossless=True) as publisher:
            for stream in "whole", "again":
                publisher.send(stream, SAMPLES)
        assert rig.stats("again", ended=True)["symbols"] == len(SAMPLES)
        with contextlib.suppress(KeyboardInterrupt), Publisher(endpoint, lossless=True) as publisher:
            rig.decide("again", SAMPLES, publisher=publisher)
            raise KeyboardInterrupt
        assert not rig.stats("again", state="stalled", restarts=1)["ended"]
        assert rig.stats("whole", state="stalled")["ended"]
        assert rig.health(lambda header: True)["rejected"] == 0


async def test_a_ledger_takes_each_message_once_and_in_order():
    told = []
    ledger = Ledger(7, b"t", told.append)
    assert not ledger.admit(Ticket(7, 12, after=11))
    assert not ledger.admit(Ticket(7, 13, after=12))
    assert told == [Receipt(7, b"t", again=True)]
    assert all(ledger.admit(Ticket(7, *pair)) for pair in [(10, 0), (11, 10), (13, 11), (14, 13)])
    ledger.settle([11], "bad")
    ledger.settle([10, 13])
    await asyncio.sleep(2 * GATHER_SECONDS)
    settled = told[1:]
    assert [each[2:5] for each in settled] == [(11, 12, "bad"), (10, 11, None), (13, 14, None)]
    told.clear()
    assert not any(ledger.admit(Ticket(7, serial, 0)) for serial in (11, 10, 13, 14))
    await asyncio.sleep(2 * GATHER_SECONDS)
    assert told == settled


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.binary(max_size=2000), st.text(max_size=2000))
def test_any_receipt_fits_a_subscription_and_no_bytes_break_its_reader(topic, cause):
    encoded = receipts.encode_receipt(Receipt(2**62, topic * 9, 2**61, 2**61 + 1, cause * 9))
    assert len(encoded) + 16 < MAX_SUBSCRIPTION_BYTES
    assert (cause * 9).startswith(receipts.read_receipt(encoded).cause)
    assert receipts.read_receipt(encoded[:-1]) is None
    assert receipts.read_receipt(receipts.RECEIPT + topic) is None
