"""The daemon between GNU Radio's ZMQ blocks, and between sockets that act as they do."""

import subprocess
from contextlib import contextmanager

import numpy as np
import processes
import pytest
import zmq
from numpy.testing import assert_array_equal
from rig import running

from pfdemod import Demodulator
from pfdemod.core.decision.settings import Settings
from pfdemod.core.simulation.channels import Gaussian, random_bits
from pfdemod.core.simulation.pilots import with_sync

SYNC = {"sync": "034776C7272895B0", "frame": 256}
RNG = np.random.default_rng(0)
BITS = with_sync(random_bits(20_480, RNG), Settings(**SYNC).sync_bits, SYNC["frame"])
SAMPLES = Gaussian().transmit(BITS, RNG)

SYSTEM_PYTHON = "/usr/bin/python3"
FLOWGRAPH = """
import re, sys, time
import numpy as np, pmt
from gnuradio import blocks, gr, zeromq
samples, bits, key, pass_tags, path = sys.argv[1:]
values = np.fromfile(path, np.float32)
tag = gr.tag_t()
tag.offset, tag.key, tag.value = 3, pmt.intern("k"), pmt.to_pmt({"a": [1, 2.5]})
sink = zeromq.pub_sink(4, 1, samples, 100, pass_tags == "True", -1, key)
sink.set_max_noutput_items(1001)
source, received = zeromq.sub_source(1, 1, bits, 100, False, -1, key), blocks.vector_sink_b()
graph = gr.top_block()
graph.connect(blocks.vector_source_f(values, False, 1, [tag]), sink)
graph.connect(source, received)
for port in (int(address.rpartition(":")[2]) for address in (samples, bits)):
    while not re.search(f"0100007F:{port:04X} 0100007F:.... 01 ", open("/proc/net/tcp").read()):
        time.sleep(0.02)
time.sleep(1)  # a PUB socket cannot tell when the handshake is over
graph.start()
deadline = time.time() + 60
while len(received.data()) < len(values) // 2 and time.time() < deadline:
    time.sleep(0.05)
graph.stop()
graph.wait()
np.uint8(received.data()).tofile(path + ".bits")
"""


@pytest.fixture(scope="module")
def rig():
    samples, bits = processes.free_endpoint(), processes.free_endpoint()
    flags = "--input-format", "gnuradio", "--dtype", "<f4", "--channels", 2, "--bits-output", bits
    with running(*flags, "--sync", SYNC["sync"], "--frame", SYNC["frame"], input=samples) as rig:
        rig.samples_endpoint, rig.bits_endpoint = samples, bits
        yield rig


@contextmanager
def sink(endpoint):
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.bind(endpoint)
        socket.recv()
        yield socket


def test_bits_come_back_a_byte_each_and_a_sink_that_dies_mid_pair_swaps_nothing(rig):
    with zmq.Context() as context, context.socket(zmq.SUB) as source:
        source.rcvtimeo = 1000 * processes.PATIENCE
        source.subscribe(b"")
        with source.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED) as monitor:
            source.connect(rig.bits_endpoint)
            assert monitor.poll(1000 * processes.PATIENCE)
            source.disable_monitor()
        broken = rig.process.log.count("connection ended")
        with sink(rig.samples_endpoint) as socket:
            for part in np.array_split(np.r_[SAMPLES.ravel(), np.float32(1)], 30):
                socket.send(part)
            received = b""
            while len(received) < len(BITS):
                received += source.recv()
    assert_array_equal(np.frombuffer(received, np.uint8), Demodulator(**SYNC).process(SAMPLES).bits)
    starts = rig.next("decisions", "gnuradio", lambda header: "frame_starts" in header).header
    assert {(starts["index"] + start) % SYNC["frame"] for start in starts["frame_starts"]} == {0}

    rig.stats("gnuradio", symbols=len(BITS))
    rig.process.wait_for_log("connection ended", broken + (not broken))
    with sink(rig.samples_endpoint) as socket:
        socket.send(SAMPLES)
        assert np.mean(rig.bits("gnuradio", 0, len(BITS)) == BITS) > 0.9


@pytest.mark.parametrize("pass_tags", [False, True])
def test_a_stock_flowgraph_is_source_and_sink(rig, tmp_path, pass_tags):
    if subprocess.run(f"{SYSTEM_PYTHON} -c 'import gnuradio.zeromq'", shell=True).returncode:
        pytest.skip("needs Debian's gnuradio")
    path, key = tmp_path / "samples", f"tags-{pass_tags}"
    SAMPLES.tofile(path)
    arguments = rig.samples_endpoint, rig.bits_endpoint, key, str(pass_tags), path
    subprocess.run([SYSTEM_PYTHON, "-c", FLOWGRAPH, *arguments], check=True, timeout=processes.PATIENCE)
    assert_array_equal(np.fromfile(f"{path}.bits", np.uint8), Demodulator(**SYNC).process(SAMPLES).bits)
