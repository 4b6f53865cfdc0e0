"""Print what `pfdemod run` decides, with bare pyzmq."""

import sys

import msgpack
import numpy as np
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1] if sys.argv[1:] else "tcp://127.0.0.1:5556")
socket.subscribe(b"decisions/")
while True:
    topic, packed_header, packed_bits = socket.recv_multipart()
    header = msgpack.unpackb(packed_header)
    bits = np.unpackbits(np.frombuffer(packed_bits, np.uint8), count=header["count"])
    print(topic.decode(), header["index"], header["state"], header["p_star"], bits[:16], flush=True)
