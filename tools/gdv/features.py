"""`pfdemod gdv features`"""

from pathlib import Path

import click

from pfdemod.tools.gdv.options import FOLDER, format_options, images_argument
from pfdemod.tools.options import config_option
from pfdemod.tools.overwriting import force_option


@click.command("features")
@config_option
@images_argument
@format_options
@click.option("--plot", type=FOLDER, help="Draw each frame's ovals, spectra and fits into this folder.")
@force_option
def command(images: tuple[str, ...], as_json: bool, as_csv: bool, plot: Path | None) -> None:
    """Measure the fractal features of IMAGES: image files, videos or folders of them."""
    from pfdemod.tools.gdv.reports import print_features

    print_features(images, as_json, as_csv, plot)
