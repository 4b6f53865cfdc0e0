"""A config file with several inputs and streams, and SIGHUP."""

import numpy as np
import processes
import pytest
from rig import running, symbols

from pfdemod import DataError, Publisher

SAMPLES, BITS, LABELS = symbols(5000)


def inputs(*publishers):
    return "".join(f'[[inputs]]\nendpoint = "{publisher.endpoint}"\n' for publisher in publishers)


def test_reloading(tmp_path):
    config = tmp_path / "pfdemod.toml"
    with (
        Publisher(processes.free_endpoint(), lossless=True) as north,
        Publisher(processes.free_endpoint(), lossless=True) as south,
    ):
        config.write_text(inputs(north))
        with running("--config", config, input="") as rig:
            for stream in "kept", "touched":
                rig.decide(stream, SAMPLES, LABELS, publisher=north)

            config.write_text("windoe = 500\n" + inputs(south))
            rig.reload("the old settings stand")
            assert "no setting 'windoe'. Did you mean 'window'?" in rig.process.log
            assert np.mean(rig.decide("kept", SAMPLES, index=5000, publisher=north) == BITS) > 0.9

            config.write_text(
                'state = "elsewhere"\n' + inputs(north, south) + "[streams.touched]\nblind = true"
            )
            rig.reload()
            assert "a change to state takes a restart" in rig.process.log
            assert np.mean(rig.decide("kept", SAMPLES, index=10_000, publisher=north) == BITS) > 0.9
            assert rig.stats("kept", symbols=15_000)["gaps"] == 0
            rig.decide("touched", SAMPLES[:100], index=5000, publisher=north)
            assert rig.stats("touched", symbols=100)["p_star"] is None

            rig.decide("owned", SAMPLES[:100], publisher=south)
            north.send("owned", SAMPLES[:100])
            rig.stats("owned", rejected=1)
            with pytest.raises(DataError, match="another input has this stream"):
                north.close()


def test_two_instances_share_one_publishers_streams_by_prefix():
    with (
        Publisher(processes.free_endpoint(), lossless=True) as publisher,
        running("--prefix", "north-", input=publisher.endpoint) as north,
        running("--prefix", "south-", input=publisher.endpoint) as south,
    ):
        for rig, stream in (north, "north-1"), (south, "south-1"), (north, "north-2"):
            assert (
                np.mean(rig.decide(stream, SAMPLES, LABELS, publisher=publisher)[3000:] == BITS[3000:]) > 0.9
            )
        north.stats("north-2", symbols=5000)
        south.stats("south-1", symbols=5000)
        assert north.health(lambda _: True)["streams"] == 2
        assert south.health(lambda _: True)["streams"] == 1
