"""`pfdemod gdv demo`"""

import click

from pfdemod.tools.options import config_option


@click.command("demo")
@config_option
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), help="End this long after the first results."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same frames.")
def command(seconds: float | None, seed: int) -> None:
    """Train on synthetic frames, feed others to the daemon, and check its labels."""
    from pfdemod.tools.gdv.demonstration import run_demo

    run_demo(seed, seconds)
