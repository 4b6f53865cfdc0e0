"""Arguments and options that several subcommands share."""

from pathlib import Path

import click

from pfdemod.tools.options import Callback

FOLDER = click.Path(file_okay=False, path_type=Path)

# Kept as text and unchecked: results name each file as it was given, and a missing one costs only itself.
images_argument = click.argument("images", nargs=-1, required=True, type=click.Path(readable=False))


def format_options(callback: Callback) -> Callback:
    """`--json` and `--csv`, passed as `as_json` and `as_csv`."""
    callback = click.option("--csv", "as_csv", is_flag=True, help="One CSV row for each frame.")(callback)
    return click.option("--json", "as_json", is_flag=True, help="One JSON line for each frame.")(callback)
