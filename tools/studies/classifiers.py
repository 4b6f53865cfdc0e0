"""`pfdemod study classifiers`"""

from pathlib import Path
from typing import Any

import click

from pfdemod.tools.options import config_option
from pfdemod.tools.overwriting import force_option


@click.command("classifiers")
@config_option
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="classifiers", help="For the results."
)
@click.option("--train", type=click.IntRange(2, 2000), default=100, help="Training signals of each class.")
@click.option("--trials", type=click.IntRange(1, 500), default=40, help="Tests of each class in a repeat.")
@click.option("--observations", type=click.IntRange(1, 20), default=10, help="Signals in one test.")
@click.option("--repeats", type=click.IntRange(2, 100), default=8, help="Trainings at each SNR.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same figures.")
@click.option("--jobs", type=click.IntRange(1), show_default="all cores", help="Processes to use.")
@force_option
def command(out: Path, jobs: int | None, **design: Any) -> None:
    """Compare six classifiers on six modulations from 0 to 20 dB, as plots and CSV."""
    from pfdemod.tools.studies.classifiers_report import run_study
    from pfdemod.tools.studies.classifiers_trials import Design

    run_study(Design(**design), out, jobs or -1)
