"""Send noisy BPSK to `pfdemod run` with bare pyzmq: 64 known symbols in every 1,000."""

import itertools
import sys
import time

import msgpack
import numpy as np
import zmq

socket, rng = zmq.Context().socket(zmq.PUB), np.random.default_rng()
socket.bind(sys.argv[1] if sys.argv[1:] else "tcp://127.0.0.1:5555")
for index in itertools.count(0, 1000):
    bits = rng.integers(0, 2, 1000, np.int8)
    samples = (2 * bits[:, None] - 1 + rng.normal(0, 0.6, (1000, 2))).astype("<f4")
    labels = np.where(np.arange(1000) < 64, bits, np.int8(-1))
    header = msgpack.packb({"v": 1, "index": index, "dtype": "<f4", "channels": 2})
    socket.send_multipart([b"samples/example/", header, samples, labels])
    time.sleep(0.02)
