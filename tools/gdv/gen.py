"""`pfdemod gdv gen`"""

from pathlib import Path

import click

from pfdemod.tools.gdv.options import FOLDER
from pfdemod.tools.options import config_option
from pfdemod.tools.overwriting import force_option

_SIDE = click.IntRange(120, 6000)


@click.command("gen")
@config_option
@click.option("--out", type=FOLDER, required=True, help="Gets a folder for each class.")
@click.option("--count", type=click.IntRange(1, 100_000), default=30, help="Frames of each class.")
@click.option("--width", type=_SIDE, default=640, help="In pixels.")
@click.option("--height", type=_SIDE, default=480, help="In pixels.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same frames.")
@force_option
def command(out: Path, count: int, width: int, height: int, seed: int) -> None:
    """Make synthetic frames of four classes: broken, ragged, smooth and sparking."""
    from pfdemod.tools.gdv.samples import write_classes

    write_classes(out, count, seed, (width, height))
