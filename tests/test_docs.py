"""The manual stays true: its commands parse, its links lead somewhere, and its library example runs."""

import re
import shlex
from pathlib import Path

import click
import pytest

from pfdemod import Demodulator
from pfdemod.tools.cli import program

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands():
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
            if found := re.search(r"(?:^|\| |uv run )pfdemod ([^|>&]*)", line):
                yield found[1].strip()


@pytest.mark.parametrize("line", sorted(set(commands())))
def test_commands_and_their_options_exist(line):
    command, words = program, shlex.split(line, comments=True)
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))
    _, left_over, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not left_over


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_the_library_examples_run(capsys):
    exec("".join(blocks(ROOT / "docs/reference/library.md", "python")), {})
    assert min(map(float, capsys.readouterr().out.split())) > 0.92


def test_every_stats_key_is_described():
    text = (ROOT / "docs/reference/library.md").read_text()
    assert [key for key in Demodulator().stats() if f"`{key}`" not in text] == []
