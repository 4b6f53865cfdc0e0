import shutil
import socket
from contextlib import ExitStack, closing
from subprocess import PIPE

import pytest
from destinations import VHF, record, sinks_for
from packets import SHIP
from processes import PATIENCE, Process, free_port, wait_until

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.sinks.server import MAX_CLIENTS, Server
from pfdemod.protocols import kiss

FRAME = bytes.fromhex("86a240404040609c60868298986f03f0") + b"hello \xc0\xdb"
PACKET = record(FRAME, "ax25")


def connect(server, closing_):
    """What is sent to a client that the server is known to have admitted."""
    server.has_client.clear()
    client = closing_.enter_context(socket.create_connection(("127.0.0.1", server.port), PATIENCE))
    assert server.has_client.wait(PATIENCE)
    client.sendall(b"\xc0\x01\x32\xc0")  # a TNC parameter, which is ignored
    return closing_.enter_context(client.makefile("rb"))


@pytest.fixture
def clients():
    with ExitStack() as stack:
        yield stack


@pytest.mark.skipif(not shutil.which("kissutil"), reason="needs kissutil, from Debian's direwolf")
def test_kissutil_shows_the_frame():
    port = free_port()
    command = ["stdbuf", "-oL", "kissutil", "-h", "127.0.0.1", "-p", str(port)]
    with sinks_for(kiss_port=port) as sinks, Process(command, stdin=PIPE) as kissutil:
        assert sinks.kiss_server.has_client.wait(PATIENCE)
        sinks.send(VHF, PACKET)
        wait_until(lambda: "[0] N0CALL-7>CQ:hello" in kissutil.output)


def test_a_client_that_never_reads_costs_the_others_nothing(clients):
    frame = bytes(60_000)
    with sinks_for(kiss_port=0) as sinks:
        _, reader = (connect(sinks.kiss_server, clients) for _ in range(2))
        while sinks.health()["undelivered_frames"] < 3:
            sinks.send(VHF, record(frame, "ax25"))
            assert reader.read(len(frame) + 3) == kiss.encode(frame)


def test_a_lone_client_that_pauses_misses_nothing(clients):
    frames = [number.to_bytes(2) * 30_000 for number in range(190)]
    with sinks_for(kiss_port=0) as sinks:
        reader = connect(sinks.kiss_server, clients)
        for frame in frames:
            sinks.send(VHF, record(frame, "ax25"))
        wait_until(lambda: sinks.health()["undelivered_frames"])
        expected = b"".join(map(kiss.encode, frames))
        assert reader.read(len(expected)) == expected


def test_ships_reach_the_shared_port_only_on_a_channel_that_was_given_and_the_last_frame_arrives(clients):
    with sinks_for(kiss_port=0, kiss_channels={"harbour": 3}) as sinks:
        reader = connect(sinks.kiss_server, clients)
        for framing in "ais", "hdlc", "pocsag", "rs41":
            sinks.send(VHF, record(SHIP, framing))
        sinks.send({"stream": "harbour"}, record(SHIP, "ais"))
        sinks.send(VHF, PACKET)
    assert reader.read() == kiss.encode(SHIP, 3) + kiss.encode(FRAME)


def test_clients_past_the_limit_are_turned_away(clients):
    with closing(Server("KISS", "127.0.0.1", 0)) as server:
        for _ in range(MAX_CLIENTS):
            connect(server, clients)
        with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
            assert client.recv(1) == b""


def test_a_taken_port_is_named():
    with (
        closing(Server("KISS", "127.0.0.1", 0)) as server,
        pytest.raises(SettingsError, match=f"{server.port}: Address already in use"),
    ):
        Server("KISS", "127.0.0.1", server.port)
