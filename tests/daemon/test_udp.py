import select
import socket
from contextlib import ExitStack

import pytest
from processes import PATIENCE, free_port

from pfdemod.core.errors import DataError
from pfdemod.daemon.sources import udp
from pfdemod.protocols.recordings.options import ReadOptions


def listen(host, port, closing):
    return udp.open_tap(udp.describe(f"udp://{host}:{port}", ReadOptions()), closing)


def loopbacks():
    """Those that this machine has."""
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return {socket.AF_INET: "127.0.0.1"}
    return {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]", ""])
def test_this_machine_is_reached_by_either_of_its_addresses(host):
    with ExitStack() as closing:
        tap = listen(host, port := free_port(), closing)
        for family, address in loopbacks().items():
            closing.enter_context(socket.socket(family, socket.SOCK_DGRAM)).sendto(b"ab", (address, port))
            assert select.select([tap.descriptor], [], [], PATIENCE)[0]
            assert tap.read() == b"ab"


def test_a_port_that_is_taken_at_one_of_them_is_an_error():
    for family, address in loopbacks().items():
        with ExitStack() as closing:
            closing.enter_context(socket.socket(family, socket.SOCK_DGRAM)).bind(
                (address, port := free_port())
            )
            with pytest.raises(DataError, match="already in use"):
                listen("127.0.0.1", port, closing)
