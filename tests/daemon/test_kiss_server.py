import asyncio
import shutil
import socket
from asyncio.subprocess import PIPE

import pytest
from processes import free_port

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.kiss_server import MAX_CLIENTS, KissServer, serve_in_background
from pfdemod.protocols import kiss

FRAME = bytes.fromhex("86a240404040609c60868298986f03f0") + b"hello \xc0\xdb"


async def connect(server):
    """A client that the server is known to have admitted."""
    server.has_client.clear()
    streams = await asyncio.open_connection(server.host, server.port)
    await server.has_client.wait()
    return streams


@pytest.mark.skipif(not shutil.which("kissutil"), reason="needs kissutil, from Debian's direwolf")
async def test_kissutil_shows_the_frame():
    async with asyncio.timeout(60), KissServer(0) as server:
        command = ["stdbuf", "-oL", "kissutil", "-h", server.host, "-p", str(server.port)]
        kissutil = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
        try:
            await server.has_client.wait()
            server.send(FRAME)
            assert (await kissutil.stdout.readline()).startswith(b"[0] N0CALL-7>CQ:hello \xc0\xdb")
        finally:
            kissutil.terminate()
            await kissutil.wait()


async def test_a_client_that_never_reads_costs_the_others_nothing():
    frame = bytes(60_000)
    async with asyncio.timeout(60), KissServer(0) as server:
        assert server.host == "127.0.0.1"
        _, idle = await connect(server)
        reader, writer = await connect(server)
        writer.write(b"\xc0\x01\x32\xc0")  # a TNC parameter, which is ignored
        while server.dropped < 3:
            server.send(frame)
            assert await reader.readexactly(len(frame) + 3) == kiss.encode(frame)
    idle.close()
    writer.close()


async def test_clients_past_the_limit_are_turned_away():
    async with asyncio.timeout(60), KissServer(0) as server:
        admitted = [await connect(server) for _ in range(MAX_CLIENTS)]
        reader, writer = await asyncio.open_connection(server.host, server.port)
        assert await reader.read() == b""
    for _, client in [*admitted, (reader, writer)]:
        client.close()


async def test_a_taken_port_is_named():
    async with KissServer(0) as server:
        with pytest.raises(SettingsError, match=f"{server.port}: Address already in use"):
            await KissServer(server.port).start()


def test_in_the_background_the_last_frame_is_delivered():
    address = "127.0.0.1", free_port()
    with serve_in_background(address[1]) as server:
        client = socket.create_connection(address, timeout=60)
        server.wait_for_client()
        server.send(FRAME)
    with client, client.makefile("rb") as received:
        assert received.read() == kiss.encode(FRAME)
