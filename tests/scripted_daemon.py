"""Publishes given stats as a daemon would, for testing the programs that watch one."""

import threading

import numpy as np

from pfdemod import Publisher
from pfdemod.protocols import messages

MARKUP = '<img src=x onerror="hit=1">[red]\\{{x}}\u202e'
LOCKED = {
    "state": "locked",
    "symbols": 1_234_567,
    "p_star": 0.9871,
    "p_star_low": 0.9847,
    "p_star_high": 0.9891,
    "p_star_n": 10_000,
    "hint": "try <i>cu8</i>",
    "interference": ["tone at 1576 Hz"],
    "cleaned_seconds": {"tone": 12.5},
    "snr_db": 14.2,
    "level_db": [-3.2, float("-inf")],
    "rate": 96_000.0,
    "gaps": 2,
    "lost": 512,
    "rejected": 0,
}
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


def picture():
    llr = np.tile(np.linspace(-8, 8, 24, dtype=np.float32), (16, 1))
    points = np.random.default_rng(0).uniform(-1, 1, (50, 2)).astype(np.float32)
    return messages.PictureData(llr, (-1.0, 1.0, -1.0, 1.0), points, (points[:, 0] > 0).view(np.uint8))


class ScriptedDaemon:
    """Five times a second it sends, for each of `streams`, its stats, a packet and a picture."""

    def __init__(self, streams, endpoint="tcp://127.0.0.1:*", **options):
        self.streams = dict(streams)
        self._publisher = Publisher(endpoint, **options)
        self.endpoint = self._publisher.endpoint
        self.picture_wanted = False
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._publish)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _publish(self):
        with self._publisher as publisher:
            while not self._done.wait(0.2):
                self.picture_wanted = publisher.wait_for_subscriber(0, b"picture/north/")
                publisher.send_frames(
                    messages.encode("health", "demodulator", {"rejected": 0, "overruns": 4})
                )
                for name, stats in dict(self.streams).items():
                    publisher.send_frames(messages.encode("stats", name, stats))
                    publisher.send_frames(
                        messages.encode_packet(name, PACKET, {"input_index": 0, "repaired": False})
                    )
                    if stats is LOCKED:
                        publisher.send_frames(messages.encode_picture(name, picture()))
