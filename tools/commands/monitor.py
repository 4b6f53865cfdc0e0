"""`pfdemod monitor`"""

from contextlib import suppress

import click

from pfdemod.tools.options import (
    GDV_RESULTS,
    RESULTS,
    ClientKeys,
    client_key_options,
    config_option,
    connect_option,
)
from pfdemod.tools.watch.options import min_p_star_option


@click.command()
@config_option
@connect_option(RESULTS, GDV_RESULTS)
@click.option("--stream", "prefix", default="", help="Only the streams whose names begin with this.")
@click.option("--packets", is_flag=True, help="Print each received frame too.")
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each message.")
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="End after this long.")
@min_p_star_option
@client_key_options
def command(
    endpoints: tuple[str, ...],
    prefix: str,
    packets: bool,
    as_json: bool,
    seconds: float | None,
    min_p_star: float,
    keys: ClientKeys | None,
) -> None:
    """Show daemons' streams: a live table in a terminal, and otherwise a line a second for each."""
    from rich.console import Console

    from pfdemod.daemon.client import Subscriber
    from pfdemod.tools.watch.monitor import Monitor
    from pfdemod.tools.watch.station import TOPICS

    topics = [*TOPICS, f"stats/{prefix}", *([f"packets/{prefix}"] if packets else [])]
    console = Console()
    with suppress(KeyboardInterrupt), Subscriber(endpoints, topics, keys=keys) as subscriber:
        monitor = Monitor(subscriber, endpoints, seconds, min_p_star)
        if as_json:
            monitor.show_json()
        elif console.is_terminal:
            monitor.show_table(console)
        else:
            monitor.show_lines()
