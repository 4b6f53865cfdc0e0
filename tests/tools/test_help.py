import re
from importlib import import_module

import click
import pytest
from click.testing import CliRunner
from processes import run

from pfdemod.tools.files.summary import summary


@pytest.mark.parametrize("name", ["decode", "run", "gen", "feed"])
def test_each_flag_stands_once_in_a_section_and_the_usual_ones_come_first(name):
    command = import_module(f"pfdemod.tools.commands.{name}").command
    text = CliRunner().invoke(command, ["--help"]).output
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.MULTILINE))
    flags = {
        title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", rows, re.MULTILINE) for title, rows in sections.items()
    }
    offered = [each.opts[0] for each in command.params if isinstance(each, click.Option) and not each.hidden]
    assert sorted(flag for each in flags.values() for flag in each) == sorted([*offered, "--help"])
    assert next(iter(flags)) == "Usual options"
    assert set(flags["Other options"]) <= {"--config", "--force", "--insecure", "--help"}


@pytest.mark.parametrize(("words", "spared"), [([], "numpy|numba"), (["decode"], "numba|scipy")])
def test_help_names_what_is_decoded_and_stays_light(words, spared, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = run(*words, "--help")
    assert all(word in done.stdout for word in ("APRS", "AIS", "RS41", "rtl_433"))
    assert not re.findall(rf"\| +({spared})\b", done.stderr)


def test_only_symbols_are_said_to_have_no_known_ones():
    stats = {"frames": 0, "state": "no-signal", "symbols": 9, "p_star": None, "p_star_last": None}
    assert summary(stats, 0) == "0 frames, 9 symbols, no known symbols to measure P* on"
    assert summary(stats | {"baud": None}, 0) == "0 frames, 9 symbols"
