"""The examples of docs/simulation.md, as they are written there."""

import json
import re
import shlex
from pathlib import Path

import pytest
from processes import PATIENCE, free_endpoint, run, start, wait_until

PAGE = (Path(__file__).parents[2] / "docs/simulation.md").read_text(encoding="utf-8")


def example(language, word):
    return next(block for block in re.findall(rf"(?s)```{language}\n(.*?)```", PAGE) if word in block)


def commands(word):
    return [shlex.split(line)[1:] for line in example("sh", word).splitlines()]


@pytest.mark.parametrize(
    ("file", "expected"),
    [("ook.csv", "P* 0.99"), ("packets.wav", "N0CALL>CQ:pfdemod test frame 5"), ("jammed.wav", "P* 0.99")],
)
def test_what_gen_saves_decodes(file, expected, tmp_path):
    for arguments in commands(file):
        done = run(*arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert expected in done.stdout + done.stderr


def test_what_gen_publishes_reaches_the_monitor_through_the_daemon():
    samples, results = free_endpoint(), free_endpoint()

    def totals():
        records = map(json.loads, monitor.output.split("\n")[:-1])
        return {record["stream"]: record["symbols"] for record in records}

    with (
        start("run", "--input", samples, "--output", results),
        start("monitor", "--json", "--input", results) as monitor,
    ):
        for arguments in commands("--flat-out"):
            with start(*arguments, "--output", samples) as gen:
                assert gen.wait(PATIENCE) == 0
        wait_until(lambda: totals() == {"tone": 50_000, "impulses": 50_000, "published": 1_000_000})


def test_the_python_example(capsys):
    exec(example("python", "Tone"), {})
    ours, best = map(float, capsys.readouterr().out.split())
    assert ours == pytest.approx(best, rel=0.5)
