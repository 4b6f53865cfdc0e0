import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols.recordings.options import ReadOptions


def commands_heard(server):
    connection, _ = server.accept()
    with connection, connection.makefile("rb") as stream:
        connection.sendall(b"RTL0" + bytes(8))
        return list(struct.iter_unpack(">Bi", stream.read()))


@pytest.mark.parametrize(
    ("gain", "commands"), [(None, []), (0, [(3, 0)]), (19.7, [(3, 1), (4, 197)]), (-9.9, [(3, 1), (4, -99)])]
)
def test_zero_is_automatic_and_a_gain_may_be_negative(gain, commands):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(10)
        heard = pool.submit(commands_heard, server)
        with open_source(f"rtl_tcp://127.0.0.1:{server.getsockname()[1]}", ReadOptions(gain=gain)):
            pass
        assert heard.result() == [(2, 1_024_000), *commands]
