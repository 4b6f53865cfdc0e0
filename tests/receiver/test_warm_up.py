"""A kernel that the daemon had not warmed up would stop all of its streams while it compiled."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
from numba.core.registry import CPUDispatcher
from pfdemod import Receiver
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.warm_up import warm_up
from pfdemod.tools.generator.bursts import burst_bits
import numpy as np

def kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith("pfdemod")]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, CPUDispatcher)]
    return {(each.__name__, str(types)) for each in found for types in each.signatures}

link = dict(modulation=sys.argv[1], baud=2400, sample_rate=192_000)
extras = eval(sys.argv[2])
bits = np.concatenate(list(burst_bits([[bytes(range(60)), bytes(range(9, 70))]] * 3, scrambled=True))).T
waves = [Waveform(**link, **extras, snr_db=25, troubles=troubles) for troubles in (
    [], ["wandering-tone", "sparks"], ["keyed-tone", "crackle"], ["voice"], ["comb", "hum"]
)]
inputs = [modulate(wave, bits[0], 0, *bits[1:][: "collision_db" in extras]) for wave in waves]
settings = dict(link, channels=waves[0].channels, framing="ax25", scrambler="g3ruh")
warm_up(ReceiverSettings(**settings))
warm = kernels()
for samples in inputs:
    receiver = Receiver(**settings)
    receiver.process(samples), receiver.flush(), receiver.stats()
print(sorted(kernels() - warm))
"""


@pytest.mark.parametrize(
    ("modulation", "extras"),
    [
        ("afsk", {}),
        ("afsk", {"deviation_hz": 3000, "collision_db": 8}),
        ("fsk", {"audio": True, "highpass_hz": 80}),
        ("fsk", {"collision_db": 8}),
        ("bpsk", {"audio": True, "offset_hz": 3000, "collision_db": 8}),
        ("bpsk", {"antennas": 2, "collision_db": 8}),
    ],
)
def test_no_trouble_calls_a_kernel_that_was_not_warmed_up(modulation, extras):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, modulation, repr(extras)], capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize("extras", [{"audio": True}, {"offset_hz": 30_000}])
def test_nor_does_a_search(extras):
    script = SCRIPT.replace("dict(link, channels", "dict(sample_rate=192_000, modulation='auto', channels")
    script = script.replace(', framing="ax25", scrambler="g3ruh"', "").replace(
        '["voice"], ["comb", "hum"]', ""
    )
    done = subprocess.run([sys.executable, "-c", script, "fsk", repr(extras)], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


FRAMINGS_SCRIPT = (
    SCRIPT[: SCRIPT.index("link = ")]
    + """
from pfdemod.protocols.framings.registry import framing_of
framing = framing_of(sys.argv[1])
sent = 2.0 * framing_of(sys.argv[2]).encode([framing.carrying(bytes(range(40)))] * 3) - 1
framing.warm_up()
warm = kernels()
for sigma in 0.3, 0.5, 0.6, 0.8, 1.0, 1.2:
    reader, noise = framing.reader(), np.random.default_rng(0).normal(0, sigma, len(sent))
    reader.push((2 / sigma**2 * (sent + noise)).astype(np.float32)), reader.flush()
print(sorted(kernels() - warm))
"""
)


@pytest.mark.parametrize(
    ("framing", "sent"),
    [
        ("ax25", "fx25"),
        ("ao40:nrzi=true", "ao40:nrzi=true"),
        ("ccsds-concatenated:frame-size=auto,basis=auto", "ccsds-concatenated:frame-size=40"),
        ("openlst", "openlst"),
    ],
)
def test_no_weak_frame_calls_a_kernel_that_its_framing_did_not_warm_up(framing, sent):
    command = [sys.executable, "-c", FRAMINGS_SCRIPT, framing, sent]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
