"""`pfdemod gdv train`"""

from pathlib import Path

import click

from pfdemod.core.classifiers import CLASSIFIERS
from pfdemod.core.gdv.names import FEATURE_SETS
from pfdemod.tools.options import FILE, config_option
from pfdemod.tools.overwriting import force_option, guard_outputs


@click.command("train")
@config_option
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=FILE, required=True, help="The model file to write.")
@click.option(
    "--classifier",
    "classifiers",
    type=click.Choice(CLASSIFIERS, case_sensitive=False),
    multiple=True,
    default=CLASSIFIERS,
    show_default="the best",
    help="Try only this one. Repeat for several.",
)
@click.option(
    "--features",
    "feature_sets",
    type=click.Choice(FEATURE_SETS, case_sensitive=False),
    multiple=True,
    default=FEATURE_SETS,
    show_default="the best",
    help="Try only this set. Repeat for several.",
)
@force_option
def command(folder: Path, out: Path, classifiers: tuple[str, ...], feature_sets: tuple[str, ...]) -> None:
    """Train a model. FOLDER/<label>/ holds each class's images and videos."""
    from pfdemod.tools.gdv.trainer import train_folder

    guard_outputs(folder.glob("*/*"), model=out)
    train_folder(folder, out, list(dict.fromkeys(classifiers)), list(dict.fromkeys(feature_sets)))
