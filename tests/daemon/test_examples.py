"""The examples and config files that the docs show."""

import re
import sys
from pathlib import Path

import processes
import pytest
from rig import running

from pfdemod.daemon.keys import generate
from pfdemod.tools.commands.run import command
from pfdemod.tools.service_options import settings_loader
from pfdemod.tools.station.config import station_settings

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_bare_pyzmq_examples():
    samples = processes.free_endpoint()
    with (
        running(input=samples) as rig,
        processes.Process([sys.executable, ROOT / "examples/publish.py", samples]),
        processes.Process([sys.executable, ROOT / "examples/subscribe.py", rig.output]) as subscriber,
    ):
        processes.wait_until(lambda: re.search(r"decisions/example/ \d+ locked 0\.9", subscriber.output))


@pytest.mark.parametrize("commented_out", [True, False])
def test_config_files_load(tmp_path, commented_out):
    generate(tmp_path / "daemon")
    generate(tmp_path / "clients/monitor")
    example = (ROOT / "systemd/example.toml").read_text()
    example = example if commented_out else re.sub(r"(?m)^# (?=\[|\S+ = )", "", example)
    for text in (
        example,
        blocks("guides/service.md", "toml")[0],  # the others need systemd, and are tried under it
        *blocks("reference/configuration.md", "toml"),
        *blocks("guides/gnuradio.md", "toml"),
    ):
        (tmp_path / "pfdemod.toml").write_text(text)
        with command.make_context("run", ["--config", str(tmp_path / "pfdemod.toml")]):
            assert settings_loader(station_settings)().inputs
