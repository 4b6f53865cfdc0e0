"""`pfdemod dashboard`"""

from pathlib import Path

import click

from pfdemod.tools.options import (
    FILE,
    GDV_RESULTS,
    RESULTS,
    ClientKeys,
    client_key_options,
    config_option,
    connect_option,
    insecure_option,
)
from pfdemod.tools.watch.options import min_p_star_option


@click.command()
@config_option
@connect_option(RESULTS, GDV_RESULTS)
@click.option("--host", default="127.0.0.1", help="The address to serve on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8556, help="The port; 0 takes a free one.")
@click.option(
    "--frame-log",
    "frame_logs",
    type=FILE,
    multiple=True,
    help="Start with the newest frames of a daemon's frame log. Repeat for several.",
)
@click.option("--tiles", metavar="URL", help="The map's pictures, as https://HOST/{z}/{x}/{y}.png.")
@click.option("--tiles-credit", default="", help="The words with which their maker asks to be credited.")
@min_p_star_option
@client_key_options
@insecure_option
def command(
    endpoints: tuple[str, ...],
    host: str,
    port: int,
    frame_logs: tuple[Path, ...],
    tiles: str | None,
    tiles_credit: str,
    min_p_star: float,
    keys: ClientKeys | None,
    insecure: bool,
) -> None:
    """Show daemons' streams in a browser, and serve /metrics."""
    import asyncio
    from functools import partial

    from pfdemod.tools.dashboard.alone import run_alone
    from pfdemod.tools.dashboard.server import serve
    from pfdemod.tools.dashboard.tiles import Tiles

    serving = partial(serve, endpoints, host, port, keys, insecure, min_p_star, frame_logs=frame_logs)
    asyncio.run(run_alone(partial(serving, tiles=Tiles(tiles, tiles_credit) if tiles else None)))
