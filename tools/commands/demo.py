"""`pfdemod demo`"""

import click

from pfdemod.tools.commands.gen import CHANNEL_NAMES
from pfdemod.tools.options import config_option


@click.command()
@config_option
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), help="End this long after the first results."
)
@click.option(
    "--channel",
    "channels",
    type=click.Choice(CHANNEL_NAMES, case_sensitive=False),
    multiple=True,
    default=["co-channel", "ook", "tone"],
    help="A simulated channel. Repeat for several.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same signal.")
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=0, help="The dashboard's; 0 takes a free one."
)
def command(seconds: float | None, channels: tuple[str, ...], seed: int, port: int) -> None:
    """Start generators, the daemon and the dashboard, and show them at work on symbols and a jammed radio."""
    from pfdemod.tools.demo.session import run_demo

    run_demo(list(dict.fromkeys(channels)), seed, seconds, port)
