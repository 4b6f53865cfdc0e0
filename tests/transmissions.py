"""Simulated AX.25 transmissions, and a stand-in for `rtl_tcp` that serves them."""

import socket
import struct
import threading
from contextlib import contextmanager

import numpy as np
from processes import wait_until

from pfdemod.core.coding import linecode
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.ax25 import hdlc

ADDRESSES = bytes.fromhex("86a240404040609c60868298986f03f0")  # N0CALL-7>CQ
FRAMES = [ADDRESSES + b"frame %d of the pass" % n for n in range(10)]
GREETING = b"RTL0" + struct.pack(">II", 5, 29)  # an R820T tuner, with 29 gains
FSK_FLAGS = ["--modulation", "fsk", "--baud", "9600", "--framing", "ax25", "--scrambler", "g3ruh"]


def transmit(frames=FRAMES, **waveform):
    """Scrambled frames at 9600 baud; FSK unless said otherwise."""
    bits = linecode.encode(hdlc.encode(frames, flags=60), scrambled=True)
    return modulate(Waveform(**{"modulation": "fsk", "baud": 9600, "snr_db": 20} | waveform), bits)


def two_radios(lead_seconds=0.0):
    """Stereo audio. Five frames on the left, and then the other five on the right."""
    left, right = (transmit(frames, audio=True, snr_db=30)[:, 0] for frames in (FRAMES[:5], FRAMES[5:]))
    lead = round(48_000 * lead_seconds)
    sides = np.random.default_rng(0).normal(0, 0.005, (lead + len(left) + len(right) + 9600, 2))
    sides[lead : lead + len(left), 0] += left
    sides[lead + len(left) : -9600, 1] += right
    return sides


def as_cu8(samples):
    return np.round(127.5 + 127.5 * samples).clip(0, 255).astype(np.uint8).tobytes()


@contextmanager
def rtl_tcp(data, commands=1, greeting=GREETING, is_due=lambda: True):
    """Greet one client, take its commands, send `data` and hang up. Yields the address and the commands."""
    heard = []

    def serve():
        with listener.accept()[0] as client, client.makefile("rb") as requests:
            client.sendall(greeting)
            heard.extend(struct.iter_unpack(">BI", requests.read(5 * commands)))
            wait_until(is_due)
            for start in range(0, len(data), 4097):  # an odd size, which splits samples
                client.sendall(data[start : start + 4097])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"rtl_tcp://127.0.0.1:{listener.getsockname()[1]}", heard
