"""The types of `--framing` and `--satellite`, each of which takes a name or a file."""

from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.registry import NAMES, framing_of
from pfdemod.tools import config_file, satellites

FRAMING_HELP = (
    f"One of {', '.join(NAMES)}; with options as NAME:OPTION=VALUE,...; or a description, FILE.toml."
)


class _Framing(config_file.NameOrFile):
    """Gives the framing's text, which holds all of a description."""

    name, suffixes = "framing", (".toml",)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not self.is_a_file(value):
            framing_of(value)
            return str(value)  # as typed: an option at its default still overrides a satellite's
        table = config_file.read(Path(value))
        try:
            return str(framing_of(table))
        except SettingsError as error:
            raise SettingsError(f"{value}: {error}") from None


class _Satellite(config_file.NameOrFile):
    name, suffixes = "satellite", satellites.SUFFIXES

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return satellites.load(value) if isinstance(value, str) else value


FRAMING, SATELLITE = _Framing(), _Satellite()
