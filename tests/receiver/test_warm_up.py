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
