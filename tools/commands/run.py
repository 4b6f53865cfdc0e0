"""`pfdemod run`"""

from pathlib import Path
from typing import Any, get_args

import click

from pfdemod.daemon.endpoints import is_radio
from pfdemod.daemon.settings import DaemonSettings, InputFormat, SampleInput
from pfdemod.tools.files.options import tuning_options
from pfdemod.tools.help import DECISION, DECODED, DESTINATIONS, MODE
from pfdemod.tools.options import ENDPOINT, FILE, RESULTS, SAMPLES
from pfdemod.tools.receiver_options import receiver_options
from pfdemod.tools.service_options import (
    ServiceCommand,
    current_options,
    service_options,
    settings_loader,
    table_option,
)
from pfdemod.tools.sink_options import sink_options
from pfdemod.tools.station.config import PORT, StationSettings, station_settings
from pfdemod.tools.watch.options import min_p_star_option

_SECTIONS = {
    "Usual options": "config input frequency gain sample-rate satellite frame-log dashboard-port",
    "Inputs": "stream dtype channels input-format prefix combine",
    **MODE,
    **DESTINATIONS,
    "Results over ZeroMQ": "output bits-output",
    "The dashboard": "dashboard-host dashboard-tiles dashboard-tiles-credit min-p-star",
    **DECISION,
    "To keep the training": "state save-seconds",
    "Security": "key allow plain insecure",
    "Limits": "max-message-mib max-queue-mib max-streams retire-seconds",
}


class _EndpointOrRadio(click.types.StringParamType):
    name = "endpoint"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value) if is_radio(value) else ENDPOINT.convert(value, param, ctx)


@click.command(cls=ServiceCommand, sections=_SECTIONS, epilog=DECODED)
@service_options(
    SAMPLES,
    RESULTS,
    input_type=_EndpointOrRadio(),
    input_help="A publisher to connect to, or a radio: rtl_tcp://HOST:PORT or udp://HOST:PORT.",
)
@click.option(
    "--input-format",
    type=click.Choice(get_args(InputFormat), case_sensitive=False),
    default=SampleInput.input_format,
    help="pfdemod's own messages, or those of a GNU Radio ZMQ PUB Sink.",
)
@click.option(
    "--dtype",
    help="GNU Radio's item type: float (the default), complex, short, byte. Or a radio's, such as s16.",
)
@click.option("--stream", help="The name for a radio's stream, or for a GNU Radio stream without a key.")
@tuning_options
@click.option("--frame-log", type=FILE, help="Append a JSON line for each frame to this file.")
@click.option("--kiss-out", type=FILE, help="Append each frame to this KISS file, with its time stamp.")
@click.option(
    "--dashboard-port", type=click.IntRange(0, 65_535), help="Also serve the dashboard, on this port."
)
@click.option("--dashboard-host", default=StationSettings.dashboard_host, help="The dashboard's address.")
@click.option("--dashboard-tiles", metavar="URL", help="Its map's pictures, as https://HOST/{z}/{x}/{y}.png.")
@click.option(
    "--dashboard-tiles-credit", default="", help="The words with which their maker asks to be credited."
)
@min_p_star_option
@click.option("--bits-output", type=ENDPOINT, help="Also publish a byte a bit, for a ZMQ SUB Source.")
@click.option("--kiss-port", type=PORT, help="Also serve frames as KISS over TCP.")
@click.option("--kiss-host", default=DaemonSettings.kiss_host, help="The address for --kiss-port.")
@sink_options
@click.option(
    "--state", type=click.Path(file_okay=False, path_type=Path), help="Keep the training in this folder."
)
@click.option(
    "--save-seconds",
    type=click.FloatRange(min=0.01),
    default=DaemonSettings.save_seconds,
    metavar="SECONDS",
    help="How often to save the training.",
)
@click.option("--combine", is_flag=True, help="The streams hear one transmitter: read them as one radio.")
@table_option("streams")
@receiver_options
def command(**_: Any) -> None:
    """Run the daemon: take samples or read radios, and give bits, frames and stats.

    SIGHUP reloads the config file.

    \b
      pfdemod run --input rtl_tcp://127.0.0.1:1234 --frequency 437.5e6 --frame-log frames.jsonl
      pfdemod run --config station.toml
    """
    settings = station_settings(current_options())  # a mistake shows before the wait for numba

    from pfdemod.tools.station.service import Station

    Station(settings, settings_loader(station_settings)).run()
