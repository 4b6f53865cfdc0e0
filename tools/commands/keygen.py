"""`pfdemod keygen`"""

from pathlib import Path

import click

from pfdemod.daemon.keys import PUBLIC_SUFFIX, SECRET_SUFFIX, generate
from pfdemod.tools.options import config_option


@click.command()
@config_option
@click.argument("names", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace keys of these names.")
def command(names: tuple[Path, ...], force: bool) -> None:
    """Make a CURVE key pair for each name: NAME.key to hand out, and NAME.key_secret to keep."""
    for name in names:
        if force:
            for suffix in PUBLIC_SUFFIX, SECRET_SUFFIX:
                Path(f"{name}{suffix}").unlink(missing_ok=True)
        for path in generate(name):
            click.echo(path)
