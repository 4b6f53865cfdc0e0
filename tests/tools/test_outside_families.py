"""Another package adds a framing and a modem, as docs/reference/adding-a-family.md shows."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/reference/adding-a-family.md").read_text()


@pytest.fixture(scope="module")
def pfdemod(tmp_path_factory):
    """Installs the manual's package as an installer would, with a broken entry point beside its own."""
    site = tmp_path_factory.mktemp("site")
    (site / "buoy.py").write_text("\n\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)))
    tables = map(tomllib.loads, re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
    points = [pair for each in tables for pair in each["project"]["entry-points"]["pfdemod.families"].items()]
    lines = [f"{name} = {value}" for name, value in (*points, ("broken", "no_such_module:NAME"))]
    (about := site / "buoy-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: buoy\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("\n".join(["[pfdemod.families]", *lines]))

    def run(words):
        command = [sys.executable, "-m", "pfdemod", *words.split()]
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=site, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    run("gen --framing buoy --audio --snr-db 14 --packets 3 --pause 300 --file buoy.wav")
    return run


def test_a_search_finds_its_signal_and_a_broken_package_costs_only_itself(pfdemod):
    frames, log = pfdemod("decode buoy.wav --json")
    assert [(each["framing"], round(each["baud"], -1)) for each in frames] == [("buoy", 1700)] * 3
    assert [each["fields"] for each in frames] == [{"buoy": 7, "water_C": 10 + k} for k in (1, 2, 3)]
    assert "leaving out the family broken" in log


def test_its_modem_can_be_named(pfdemod):
    frames, _ = pfdemod("decode buoy.wav --json --modulation plain-fsk --baud 1700 --framing buoy")
    assert [each["modulation"] for each in frames] == ["plain-fsk"] * 3


def test_a_name_that_is_built_in_asks_no_other_package(pfdemod):
    assert "broken" not in pfdemod("gen --modulation fsk --framing ax25 --packets 1 --file own.wav")[1]
