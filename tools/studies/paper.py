"""`pfdemod study paper`"""

from pathlib import Path
from typing import Any

import click

from pfdemod.tools.options import config_option
from pfdemod.tools.overwriting import force_option

_COUNT = click.IntRange(100, 1_000_000)


@click.command("paper")
@config_option
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="paper", help="For the results."
)
@click.option("--train", type=_COUNT, default=10_000, help="Training symbols at each point.")
@click.option("--test", type=_COUNT, default=20_000, help="Test symbols at each point.")
@click.option("--r-steps", type=click.IntRange(1, 200), default=20, help="Steps from r = -1 to 1.")
@click.option("--sigma", default=2.5, help="The deviation of each channel's own noise.")
@click.option("--alpha", default=1.0, help="α of the literal potential.")
@click.option("--k", default=31, help="Neighbours in a k-NN vote.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same figures.")
@click.option("--jobs", type=click.IntRange(1), show_default="all cores", help="Processes to use.")
@force_option
def command(out: Path, jobs: int | None, **design: Any) -> None:
    """Repeat Figures 1-8 of Troickiy and Yakubov, as plots and CSV."""
    from pfdemod.tools.studies.paper_report import run_study
    from pfdemod.tools.studies.paper_trials import Design

    run_study(Design(**design), out, jobs or -1)
