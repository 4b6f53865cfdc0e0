"""Stands for rtl_tcp and its dongle: plays a .cf32 file round and round, and prints what it is told."""

import socket
import struct
import sys
import time
from contextlib import suppress

import numpy as np

BYTES_A_SECOND = 2 * 1_024_000
GREETING = b"RTL0" + struct.pack(">II", 5, 29)  # an R820T, and its number of gains


def play(client: socket.socket, blocks: list[bytes]) -> None:
    client.sendall(GREETING)
    due = time.monotonic()
    while True:
        for block in blocks:
            with suppress(BlockingIOError):
                for code, value in struct.iter_unpack(">BI", client.recv(500, socket.MSG_DONTWAIT)):
                    print(f"command {code}: {value}", flush=True)
            client.sendall(block)
            due += len(block) / BYTES_A_SECOND
            time.sleep(max(due - time.monotonic(), 0))


def main(path: str) -> None:
    values = np.fromfile(path, np.float32)
    unsigned = (values * (127 / abs(values).max()) + 128).astype(np.uint8)
    blocks = [unsigned[start : start + 2**18].tobytes() for start in range(0, len(unsigned), 2**18)]
    with socket.create_server(("127.0.0.1", 1234)) as server:
        while True:
            with server.accept()[0] as client, suppress(OSError):
                play(client, blocks)


main(sys.argv[1])
