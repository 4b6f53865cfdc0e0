"""`pfdemod gdv classify`"""

from pathlib import Path

import click

from pfdemod.tools.gdv.options import format_options, images_argument
from pfdemod.tools.options import FILE, config_option


@click.command("classify")
@config_option
@click.argument("model", type=FILE)
@images_argument
@format_options
def command(model: Path, images: tuple[str, ...], as_json: bool, as_csv: bool) -> None:
    """Label IMAGES with a MODEL from `gdv train`. They are image files, videos or folders of them."""
    from pfdemod.tools.gdv.reports import print_labels

    print_labels(model, images, as_json, as_csv)
