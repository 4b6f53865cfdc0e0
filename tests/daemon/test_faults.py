"""What goes wrong around a daemon, and how it recovers without help."""

import contextlib
import selectors
import signal
import socket
import threading
import time

import numpy as np
import processes
import pytest
import zmq
from numpy.testing import assert_array_equal
from rig import running, symbols

from pfdemod import Demodulator, Publisher
from pfdemod.daemon.service.stream import STALL_SECONDS
from pfdemod.protocols.messages import encode_samples

SAMPLES, BITS, LABELS = symbols(10_000)


class Relay(threading.Thread):
    """Forwards TCP. After `hang`, its connections stay open but carry nothing; new ones work."""

    def __init__(self, port):
        super().__init__()
        self._target = "127.0.0.1", port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._hung, self._stopping = [self._listener], set(), False

    def hang(self):
        self._hung = set(self._sockets[1:])

    def run(self):
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            while not self._stopping:
                for key, _ in selector.select(0.05):
                    self._serve(selector, key.fileobj, key.data)

    def _serve(self, selector, near, far):
        if near is self._listener:
            near, far = near.accept()[0], socket.create_connection(self._target)
            self._sockets += near, far
            selector.register(near, selectors.EVENT_READ, far)
            selector.register(far, selectors.EVENT_READ, near)
            return
        with contextlib.suppress(OSError):
            if near not in self._hung and (data := near.recv(65_536)):
                far.sendall(data)
                return
        selector.unregister(near)

    def close(self):
        self._stopping = True
        self.join()
        for each in self._sockets:
            each.close()


def keep_sending(rig, publisher, stream):
    """Send until a message is answered, and return its index."""
    deadline = time.monotonic() + processes.PATIENCE
    while time.monotonic() < deadline:
        publisher.send(stream, SAMPLES[:100])
        while message := rig.subscriber.receive(0.05):
            if (message.kind, message.stream) == ("decisions", stream):
                return message.header["index"]
    raise AssertionError("the daemon never answered")


@pytest.fixture(scope="module")
def rig():
    """Beside its own publisher, it has inputs on which a test may start one."""
    late, lossless, port = processes.free_endpoint(), processes.free_endpoint(), processes.free_port()
    with Publisher(f"tcp://127.0.0.1:{port}") as behind_relay, contextlib.closing(Relay(port)) as relay:
        relay.start()
        inputs = "--input", late, "--input", lossless, "--input", relay.endpoint
        with running(*inputs, "--max-message-mib", 1, "--max-queue-mib", 1) as rig:
            rig.late, rig.lossless, rig.relay, rig.behind_relay = late, lossless, relay, behind_relay
            yield rig


def test_a_relay_that_stops_forwarding_is_replaced(rig):
    answered = keep_sending(rig, rig.behind_relay, "relayed")
    rig.relay.hang()
    rig.behind_relay.send("relayed", SAMPLES[:100])
    rig.stats("relayed", state="stalled")
    assert keep_sending(rig, rig.behind_relay, "relayed") > answered
    assert rig.next("stats", "relayed", lambda stats: stats["gaps"]).header["lost"] > 0


def test_a_publisher_that_starts_late_and_restarts_from_0_loses_nothing(rig):
    with Publisher(rig.late, lossless=True) as publisher:
        bits = rig.decide("late", SAMPLES, LABELS, publisher=publisher)
    assert_array_equal(bits, Demodulator().process(SAMPLES, LABELS).bits)
    rig.process.wait_for_log(f"{rig.late}: the connection ended")
    with Publisher(rig.late, lossless=True) as publisher:
        assert np.mean(rig.decide("late", SAMPLES, publisher=publisher) == BITS) > 0.9
    assert rig.stats("late", restarts=1)["gaps"] == 0


def test_a_new_sender_may_change_the_channels_although_its_start_was_missed(rig):
    for index, channels in (0, 2), (500, 4):
        rig.publisher.send_frames(encode_samples("reused", index, np.zeros((10, channels))))
        rig.bits("reused", index, 10)
        if channels == 2:
            rig.stats("reused", state="stalled")
    stats = rig.stats("reused", restarts=1)
    assert (stats["gaps"], stats["rejected"]) == (0, 0)


def test_a_lossless_sender_is_held_back_and_loses_nothing(rig):
    with Publisher(rig.lossless, lossless=True) as publisher:
        publisher.send("quiet", SAMPLES[:1])
        for _ in range(300):
            publisher.send("file", SAMPLES, LABELS)
    assert len(rig.bits("file", 0, 300 * len(SAMPLES))) == 300 * len(SAMPLES)


def test_a_message_so_large_that_libzmq_hangs_up_is_a_gap_and_no_more(rig):
    rig.decide("huge", SAMPLES, LABELS)
    rig.publisher.send("huge", np.zeros((1 << 20, 2), np.float32))
    resumed = keep_sending(rig, rig.publisher, "huge")
    assert rig.stats("huge", gaps=1)["lost"] == resumed - len(SAMPLES)
    assert "over 4 MiB" in rig.process.log


def test_after_a_pause_every_symbol_is_decided_or_counted_as_lost(rig):
    rig.decide("paused", SAMPLES, LABELS)
    rig.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(3000):
            rig.publisher.send("paused", SAMPLES[:1000])
        time.sleep(STALL_SECONDS + 0.2)
    finally:
        rig.process.send_signal(signal.SIGCONT)

    def all_counted():
        rig.publisher.send("paused", SAMPLES[:0])  # a loss shows when something comes after it
        stats = rig.stats("paused")
        return stats["symbols"] + stats["lost"] >= 3_010_000 and stats

    stats = processes.wait_until(all_counted)
    assert stats["gaps"]
    assert stats["symbols"] + stats["lost"] == 3_010_000


def test_a_subscriber_that_never_reads_holds_up_nobody_and_is_counted(rig):
    with zmq.Context() as context, context.socket(zmq.SUB) as deaf:
        deaf.linger, deaf.rcvhwm, deaf.rcvbuf = 0, 1, 1024
        deaf.subscribe(b"soft/")
        deaf.connect(rig.output)
        for index in range(0, 10**9, 50_000):
            for stamp in range(50):
                rig.publisher.send("deaf", SAMPLES[:1000], time_ns=stamp)
            rig.bits("deaf", index, 50_000)
            if "reads too slowly" in rig.process.log:
                break
        assert rig.health(lambda health: health["overruns"])
        assert rig.stats("deaf", symbols=index + 50_000)["lost"] == 0


@pytest.fixture(scope="module")
def slow_rig(tmp_path_factory):
    """Its stream "slow" cannot keep up with any sender."""
    config = tmp_path_factory.mktemp("config") / "slow.toml"
    config.write_text('max-queue-mib = 1\nmax-streams = 20\n[streams.slow]\nmethod = "exact"\nwindow = 3000')
    with running("--config", config) as rig:
        yield rig


def test_a_stream_that_comes_too_fast_loses_its_own_symbols_and_starves_no_other(slow_rig):
    rig = slow_rig
    rig.decide("slow", SAMPLES, BITS)
    sent = len(SAMPLES)
    for index in range(0, 10_000, 10):
        for _ in range(5):
            rig.publisher.send("slow", SAMPLES)
            sent += len(SAMPLES)
        rig.decide("quiet", SAMPLES[:10], index=index)
        if index >= 90 and "dropping some of it" in rig.process.log:
            break
    stats = rig.next("stats", "slow", lambda stats: stats["symbols"] + stats["lost"] == sent).header
    assert stats["lost"] == stats["dropped"] > 0
    assert rig.stats("quiet", symbols=index + 10)["lost"] == 0


def test_a_flood_of_names_is_refused_and_clears(slow_rig):
    rig = slow_rig
    for number in range(500):
        rig.publisher.send(f"flood-{number}", SAMPLES[:1])
    assert rig.health(lambda health: health["rejected"] >= 480)["streams"] <= 20
    keep_sending(rig, rig.publisher, "newcomer")
    assert "max-streams is 20" in rig.process.log
    assert len(rig.process.log.splitlines()) < 150


def test_a_port_that_is_taken_is_named(rig):
    result = processes.run("run", "--input", processes.free_endpoint(), "--output", rig.output)
    assert result.returncode == 2
    assert f"cannot bind {rig.output}: Address already in use" in result.stderr
