"""The examples of docs/reference/simulation.md, as they are written there."""

import json
import re
import shlex
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
import soundfile
from click.testing import CliRunner
from processes import free_endpoint, free_port, run, start, wait_until

from pfdemod.core.simulation.troubles import KINDS
from pfdemod.daemon.keys import generate
from pfdemod.tools.cli import program

PAGE = (Path(__file__).parents[2] / "docs/reference/simulation.md").read_text(encoding="utf-8")


def example(language, word):
    return next(block for block in re.findall(rf"(?s)```{language}\n(.*?)```", PAGE) if word in block)


def commands(word):
    return [shlex.split(line)[1:] for line in example("sh", word).splitlines()]


def test_what_gen_saves_decodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands("troubled.wav"):
        assert (done := CliRunner().invoke(program, arguments, catch_exceptions=False)).exit_code == 0
    assert "N0CALL>CQ:pfdemod test frame 5" in done.stdout


def test_what_gen_publishes_reaches_the_monitor_and_the_dashboard_under_curve(tmp_path):
    samples, results, port = free_endpoint(), free_endpoint(), free_port()
    (daemon, daemon_secret), (client, client_secret) = (generate(tmp_path / name) for name in "ab")
    keys = "--key", client_secret, "--server-key", daemon
    expected = {"tone": 50_000, "impulses": 50_000, "published": 1_000_000}

    def in_the_monitor():
        records = map(json.loads, monitor.output.split("\n")[:-1])
        return {record["stream"]: record["symbols"] for record in records}

    def on_the_dashboard():
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/streams") as answer:
            return {each["name"]: each["stats"]["symbols"] for each in json.load(answer)["streams"]}

    with (
        start("run", "--input", samples, "--output", results, "--key", daemon_secret, "--allow", client),
        start("monitor", "--json", "--input", results, *keys) as monitor,
        start("dashboard", "--port", port, "--input", results, *keys) as dashboard,
    ):
        for arguments in commands("--flat-out"):
            assert run(*arguments, "--output", samples, *keys).returncode == 0
        dashboard.wait_for_log("ready")
        wait_until(lambda: in_the_monitor() == on_the_dashboard() == expected)


def test_the_python_example(capsys):
    exec(example("python", "Tone"), {})
    ours, best = map(float, capsys.readouterr().out.split())
    assert ours == pytest.approx(best, rel=0.5)


def test_the_waveform_example(capsys):
    exec(example("python", "Waveform"), {})
    assert capsys.readouterr().out == "(48000, 2)\n"


def test_afsk_is_iq_only_with_a_deviation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands("--tones"):
        assert CliRunner().invoke(program, arguments, catch_exceptions=False).exit_code == 0
    assert [soundfile.info(name).channels for name in ("hf.wav", "vhf.wav")] == [1, 2]


def test_every_trouble_is_listed_with_its_default():
    assert [name for name, kind in KINDS.items() if f"| `{name}` | {kind.default_db:g}" not in PAGE] == []
