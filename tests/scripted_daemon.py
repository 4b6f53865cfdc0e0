"""Publishes given stats as a daemon would, for testing the programs that watch one."""

import queue
import random
import threading
import time

import numpy as np

from pfdemod import Publisher
from pfdemod.protocols import messages

MARKUP = '<img src=x onerror="hit=1">[red]\\{{x}}\u202e'
LOCKED = {
    "state": "locked",
    "symbols": 1_234_567,
    "p_star": 0.9971,
    "p_star_low": 0.9958,
    "p_star_high": 0.9980,
    "p_star_n": 10_000,
    "level_db": [-3.2, float("-inf")],
    "rate": 96_000.0,
    "gaps": 2,
    "lost": 512,
    "rejected": 0,
}
RADIO = LOCKED | {
    "frames": 12_345,
    "heard_age": 0.0,
    "hint": None,
    "hint_kind": None,
    "carrier": 6000.0,
    "baud": 1200.0,
    "snr_db": 14.2,
    "interference": ["impulses", "tone at -12000 Hz"],
    "interference_hz": [-12_000.0],
    "cleaned_seconds": {"tone": 12.5},
}
QUIET = RADIO | {
    "state": "no-signal",
    "p_star": None,
    "p_star_last": 1.0,
    "heard_age": 300.0,
    "hint": "no bpsk signal near 1200 baud. There was one before, with these settings.",
    "hint_kind": "quiet",
    "interference": [],
    "interference_hz": [],
}
WRONG_BAUD = RADIO | {"frames": 0, "p_star": None, "hint": "there is a signal, but not at <i>9600</i> baud."}
WRONG_BAUD |= {"hint_kind": "undecoded"}
WEAK = LOCKED | {"p_star": 0.64, "p_star_low": 0.63, "p_star_high": 0.65}
GDV = {
    "kind": "gdv",
    "state": "locked",
    "frames": 250,
    "errors": 1,
    "unknown": 3,
    "label": "\x1b[2Jbroken",
    "steady_label": "<b>smooth</b>",
    "scores": {"<b>smooth</b>": 0.7, "\x1b[2Jbroken": 0.3},
    "rate": 25.0,
    "gaps": 0,
    "lost": 0,
    "rejected": 0,
}
NONSENSE = {"state": 7, "p_star": "high", "rate": float("nan"), "level_db": {1: b"x"}, "gaps": [[[1]]]}
PACKET = bytes.fromhex("86a240404040609c60868298986103f0") + b"hello\x1b"
FACTS = {"input_index": 0, "repaired": True, "corrected": 2, "framing": "ax25", "modulation": "bpsk"}
FACTS |= {"baud": 1200.0, "carrier": 6000.0, "snr_db": 14.2}
BROKER = {"name": "mqtt://broker:1883", "delivered": 1200, "waiting": 0, "dropped": 3, "failure": None}
REFUSING = BROKER | {"waiting": 17, "failure": "connection refused"}


def losing_half():
    """Stats that change: call the result for each message."""
    began = time.monotonic()
    return lambda: LOCKED | {"lost": round(LOCKED["rate"] * (time.monotonic() - began))}


def spectrum():
    """A line at +6 kHz."""
    decibels = np.random.default_rng().normal(-60, 1, 512).astype(np.float32)
    decibels[314:327] += 25
    return messages.SpectrumData(decibels, -24_000.0, 24_000.0 - 48_000 / 512)


def picture():
    llr = np.tile(np.linspace(-8, 8, 24, dtype=np.float32), (16, 1))
    points = np.random.default_rng(0).uniform(-1, 1, (50, 2)).astype(np.float32)
    return messages.PictureData(llr, (-1.0, 1.0, -1.0, 1.0), points, (points[:, 0] > 0).view(np.uint8))


class ScriptedDaemon:
    """Five times a second it sends, for each of `streams`, its stats, a picture and a radio's spectrum."""

    def __init__(self, streams, endpoint="tcp://127.0.0.1:*", starting=False, **options):
        self.streams = dict(streams)
        self._publisher = Publisher(endpoint, **options)
        self.endpoint = self._publisher.endpoint
        self.starting, self.picture_wanted, self.packets_wanted = starting, False, False
        self.session, self.destinations = random.getrandbits(32), []
        self._packets = queue.SimpleQueue()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._publish)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def send_packet(self, stream, frame=PACKET, **facts):
        """It leaves once someone subscribes."""
        self._packets.put(messages.encode_packet(stream, frame, FACTS | facts))

    def _publish(self):
        with self._publisher as publisher:
            while not self._done.wait(0.2):
                self.picture_wanted = publisher.wait_for_subscriber(0, b"picture/north/")
                self.packets_wanted = publisher.wait_for_subscriber(0, b"packets/north/")
                for frames in self._messages():
                    publisher.send_frames(frames)

    def _messages(self):
        if self.starting:
            yield messages.encode("starting", "demodulator", {})
            return
        for name, script in dict(self.streams).items():
            stats = script() if callable(script) else script
            yield messages.encode("stats", name, stats)
            if "symbols" in stats:
                yield messages.encode_picture(name, picture())
            if "baud" in stats:
                yield messages.encode_spectrum(name, spectrum())
        while self.packets_wanted and not self._packets.empty():
            yield self._packets.get()
        health = {"session": self.session, "rejected": 0, "overruns": 4, "unwritten_frames": 0}
        yield messages.encode("health", "demodulator", health | {"destinations": self.destinations})
