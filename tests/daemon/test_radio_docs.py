"""What docs/reference/radio.md shows and claims, through the real commands."""

import logging
import shlex
from pathlib import Path

import numpy as np
import processes
from click.testing import CliRunner
from rig import running

from pfdemod import Publisher
from pfdemod.core.decision.settings import Settings
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.tools.cli import program

PAGE = (Path(__file__).parents[2] / "docs/reference/radio.md").read_text(encoding="utf-8")


def test_the_example_runs(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "pfdemod")
    for line in PAGE.splitlines():
        if line.startswith("pfdemod"):
            done = CliRunner().invoke(program, shlex.split(line)[1:], catch_exceptions=False)
            assert done.exit_code == 0, caplog.text
    assert "P* 0.99" in caplog.text


def test_the_daemon_comes_near_the_best_possible_under_a_jammer():
    wave = Waveform(baud=9600, antennas=2, jammer_db=30, snr_db=5.3, offset_hz=-1300, clock_offset=0.002)
    sent = np.random.default_rng(0).integers(0, 2, (600, 256))
    sent[:, :32] = Settings(sync="1ACFFC1D", frame=256).sync_bits
    samples, endpoint = modulate(wave, sent.ravel()), processes.free_endpoint()
    flags = "--modulation", "bpsk", "--baud", 9600, "--sync", "1ACFFC1D", "--frame", 256
    with running(*flags, input=endpoint) as rig, Publisher(endpoint, lossless=True) as publisher:
        # One message, so that a busy machine cannot leave a pause that looks like a stall.
        publisher.send("jammed", samples, sample_rate=wave.sample_rate)
        bits = rig.bits("jammed", 0, 150_000)
    settled = slice(10_000, 150_000)
    assert np.mean(bits[settled] != sent.ravel()[settled]) < 1.5 * wave.best_error_rate
