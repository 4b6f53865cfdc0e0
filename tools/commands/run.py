"""`pfdemod run`"""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

import click

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.settings import DaemonSettings, InputFormat, SampleInput
from pfdemod.protocols.messages import check_stream_name
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.options import ENDPOINT, RESULTS, SAMPLES
from pfdemod.tools.receiver_options import receiver_options
from pfdemod.tools.service_options import (
    Options,
    ServiceCommand,
    service_options,
    service_settings,
    settings_loader,
    table_option,
)

_RECEIVER_NAMES = [field.name for field in fields(ReceiverSettings)]


@click.command(cls=ServiceCommand)
@service_options(SAMPLES, RESULTS)
@click.option(
    "--input-format",
    type=click.Choice(get_args(InputFormat), case_sensitive=False),
    default=SampleInput.input_format,
    help="pfdemod's own messages, or those of a GNU Radio ZMQ PUB Sink.",
)
@click.option(
    "--dtype", default=SampleInput.dtype, help="GNU Radio's item type: float, complex, short, byte."
)
@click.option("--stream", default=SampleInput.stream, help="The name for a GNU Radio stream without a key.")
@click.option("--bits-output", type=ENDPOINT, help="Also publish a byte a bit, for a ZMQ SUB Source.")
@click.option("--kiss-port", type=click.IntRange(1, 65_535), help="Also serve frames as KISS over TCP.")
@click.option("--kiss-host", default=DaemonSettings.kiss_host, help="The address for --kiss-port.")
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
@table_option("streams")
@receiver_options
def command(**_: Any) -> None:
    """Run the daemon: take samples, and publish bits, frames and stats. SIGHUP reloads the config file."""
    load = settings_loader(daemon_settings)
    load()  # a mistake shows before the wait for numba

    from pfdemod.daemon.demodulator import DemodulatorService

    DemodulatorService(load).run()


def daemon_settings(options: Options) -> DaemonSettings:
    shared = service_settings(options, SampleInput)
    # GNU Radio has no CURVE.
    shared["inputs"] = tuple(
        replace(source, plain=True) if source.input_format == "gnuradio" else source
        for source in shared["inputs"]
    )
    return DaemonSettings(
        **shared,
        receiver=_receiver({name: options[name] for name in _RECEIVER_NAMES}),
        streams=_streams(options),
        **{
            name: options[name] for name in ("state", "save_seconds", "bits_output", "kiss_port", "kiss_host")
        },
    )


def _streams(options: Options) -> dict[str, ReceiverSettings]:
    tables = options["streams"] or {}
    if not isinstance(tables, dict):
        raise SettingsError("write each stream's settings as a [streams.NAME] table")
    streams = {}
    for name, table in tables.items():
        values = options.within(table, f"[streams.{name}]", _RECEIVER_NAMES)
        try:
            if values["channels"] != options["channels"]:
                raise SettingsError("channels would have no effect. Set it in the stream's [[inputs]] table.")
            streams[check_stream_name(name)] = _receiver(values)
        except (SettingsError, DataError) as error:
            raise SettingsError(f"in [streams.{name}], {error}") from None
    return streams


def _receiver(values: dict[str, Any]) -> ReceiverSettings:
    return ReceiverSettings(**{name: value for name, value in values.items() if value is not None})
