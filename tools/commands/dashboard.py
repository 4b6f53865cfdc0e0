"""`pfdemod dashboard`"""

import click

from pfdemod.tools.options import (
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
@min_p_star_option
@client_key_options
@insecure_option
def command(
    endpoints: tuple[str, ...],
    host: str,
    port: int,
    min_p_star: float,
    keys: ClientKeys | None,
    insecure: bool,
) -> None:
    """Show daemons' streams in a browser, and serve /metrics."""
    import asyncio
    from functools import partial

    from pfdemod.tools.dashboard.alone import run_alone
    from pfdemod.tools.dashboard.server import serve

    asyncio.run(run_alone(partial(serve, endpoints, host, port, keys, insecure, min_p_star)))
