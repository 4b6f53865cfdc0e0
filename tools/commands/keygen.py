"""`pfdemod keygen`"""

from pathlib import Path

import click

from pfdemod.daemon.keys import generate
from pfdemod.tools.options import config_option


@click.command()
@config_option
@click.argument("names", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
def command(names: tuple[Path, ...]) -> None:
    """Make a CURVE key pair for each name: NAME.key to hand out, and NAME.key_secret to keep."""
    for name in names:
        for path in generate(name):
            click.echo(path)
