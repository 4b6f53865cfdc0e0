import socket

import pyais
import pytest
from destinations import VHF, record, sinks_for, tally
from packets import SHIP, ui
from processes import PATIENCE, free_port

from pfdemod.daemon.sinks import sinks as sinks_module
from pfdemod.daemon.sinks.settings import Address

POSITION = record(SHIP, "ais", 161.975e6)
SENTENCE = b"!AIVDM,1,1,,A,14S;Kv0OirwSMlvKMbchwA1600Rw,0*1A\r\n"


def test_udp_gets_a_datagram_for_each_sentence_once_something_listens():
    voyage = record(bytes([5 << 2]) + SHIP[1:5] + bytes(48), "ais")
    port = free_port()
    with sinks_for(nmea=(Address("udp", "localhost", port),)) as sinks:
        for each in POSITION, record(ui("A1B>CQ:no ship"), "ax25"), voyage:
            sinks.send(VHF, each)
        tally(sinks, waiting=2, failure="Connection refused")
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            listener.bind(("127.0.0.1", port))
            listener.settimeout(PATIENCE)
            first, *parts = (listener.recv(999) for _ in range(3))
            tally(sinks, delivered=2, failure=None)
    assert first == SENTENCE
    assert (pyais.decode(*parts).msg_type, pyais.decode(*parts).mmsi) == (5, 305323000)


def test_a_tcp_client_that_leaves_and_returns_gets_what_came_meanwhile():
    port = free_port()
    with sinks_for(nmea=(Address("tcp", "127.0.0.1", port),)) as sinks:
        for _ in range(2):
            sinks.send(VHF, POSITION)
            with socket.create_connection(("127.0.0.1", port), PATIENCE) as client:
                assert client.recv(999) == SENTENCE
                client.shutdown(socket.SHUT_WR)
                assert client.recv(999) == b""  # so the server knows that it has gone
        tally(sinks, delivered=2, dropped=0, failure=None)


@pytest.mark.parametrize("is_live", [True, False])
def test_having_no_tcp_client_is_a_failure_only_for_a_recording(is_live, monkeypatch):
    monkeypatch.setattr(sinks_module, "PATIENCE_SECONDS", 0.1)
    with sinks_for(is_live, nmea=(Address("tcp", "127.0.0.1", free_port()),)) as sinks:
        sinks.send(VHF, POSITION)
        assert sinks.close(is_hurried=False) == is_live


def test_a_position_that_has_waited_long_is_never_sent(monkeypatch):
    monkeypatch.setattr(sinks_module, "FRESH_SECONDS", 0.05)
    with sinks_for(nmea=(Address("udp", "127.0.0.1", free_port()),)) as sinks:
        sinks.send(VHF, POSITION)
        tally(sinks, waiting=0, dropped=1)
