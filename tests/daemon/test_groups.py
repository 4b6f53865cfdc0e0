"""Streams that the config groups, in a real daemon."""

import json

import numpy as np
import processes
from rig import first, running
from two_radios import RATE, fading_in_turn, frames_sent, on_air

from pfdemod.core.simulation.radios import Radio

LINK = 'modulation = "fsk"\nbaud = 9600\nframing = "ax25"\nscrambler = "g3ruh"\n'


def test_a_group_gives_each_frame_once_and_goes_on_when_a_stream_dies(tmp_path):
    config, log = tmp_path / "station.toml", tmp_path / "frames.jsonl"
    config.write_text(LINK + '[streams.roof]\ngroup = "pass"\n[streams.garden]\ngroup = "pass"\n')
    later = frames_sent(seed=1)
    alone = Radio(noise=0.1).heard(on_air(later, audio=True), RATE)

    def frames(count):
        return [first(rig.subscriber, lambda each: each.kind == "packets") for _ in range(count)]

    with running("--config", config, "--frame-log", log) as rig:
        for blocks in zip(*(np.array_split(each, 20) for each in fading_in_turn()), strict=True):
            for stream, block in zip(("roof", "garden"), blocks, strict=True):
                rig.publisher.send(stream, block, sample_rate=RATE)
        joint = frames(len(frames_sent()))
        assert sorted(bytes(each.payload[0]) for each in joint) == sorted(frames_sent())
        assert all(each.header["joint"] and each.header["inputs"][0] == each.stream for each in joint)
        stats = first(
            rig.subscriber, lambda each: each.header.get("combined", {}).get("frames") == len(joint)
        )
        assert stats.header["combined"]["group"] == "pass"
        assert stats.header["combined"]["inputs"].keys() == {"roof", "garden"}

        rig.publisher.send("roof", alone, sample_rate=RATE)
        single = frames(len(later))
        assert [bytes(each.payload[0]) for each in single] == later
        assert all(each.header["inputs"] == ["roof"] for each in single)
        processes.wait_until(lambda: log.read_text().count("\n") >= len(joint + single))
    logged = [json.loads(line)["frame"] for line in log.read_text().splitlines()]
    assert sorted(logged) == sorted(each.hex() for each in frames_sent() + later)


def test_a_group_without_frames_is_refused(tmp_path):
    (config := tmp_path / "station.toml").write_text('[streams.symbols]\ngroup = "pass"\n')
    for flags in ["--config", config], ["--combine"]:
        done = processes.run("run", *flags)
        assert (done.returncode, "joins the frames of radios" in done.stderr) == (2, True)
