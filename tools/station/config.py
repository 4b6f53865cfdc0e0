"""From the flags and the config file of `pfdemod run` to its settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.endpoints import is_radio
from pfdemod.daemon.service.settings import InputSettings
from pfdemod.daemon.settings import DaemonSettings, RadioInputSettings, SampleInput
from pfdemod.daemon.sources import command
from pfdemod.daemon.sources.opening import radio_at
from pfdemod.daemon.sources.radio import Radio
from pfdemod.protocols import kiss
from pfdemod.protocols.messages import check_stream_name
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.dashboard.tiles import Tiles
from pfdemod.tools.service_options import Options, publisher_values, service_settings
from pfdemod.tools.sink_options import destinations
from pfdemod.tools.watch.options import MIN_P_STAR

PORT = click.IntRange(1, 65_535)

_RECEIVER_NAMES = [field.name for field in fields(ReceiverSettings)]
_READING_NAMES = ["dtype", "channels", "sample_rate", "frequency", "gain"]
_STREAM_KEYS = (
    click.Option(["--group"]),
    click.Option(["--kiss-port"], type=PORT),
    click.Option(["--kiss-channel"], type=click.IntRange(0, kiss.CHANNELS - 1)),
)
_RADIO_KEYS = click.Option(["--endpoint"]), click.Option(["--command"], type=click.UNPROCESSED)
_PASSED_ON = """
    combine state save_seconds bits_output frame_log kiss_out kiss_port kiss_host
    dashboard_port dashboard_host
"""

Values = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class StationSettings(DaemonSettings):
    dashboard_port: int | None = None
    dashboard_host: str = "127.0.0.1"
    dashboard_tiles: Tiles | None = None
    min_p_star: float = MIN_P_STAR


def station_settings(options: Options) -> StationSettings:
    radios: dict[str, tuple[Radio, Values]] = {}  # by their streams

    def read_input(options: Options, table: object, where: str) -> InputSettings:
        if not _names_a_radio(table):
            return _publisher(options, table, where)
        names = ["stream", *_READING_NAMES, *_RECEIVER_NAMES]
        values = options.within(table, where, names, *_RADIO_KEYS, *_STREAM_KEYS)
        with _told_as_in(where):
            source = _radio_input(values, options.path.parent.absolute())
        radios[source.stream] = source.radio, values
        return source

    shared = service_settings(options, read_input)
    top = {name: options[name] for name in _RECEIVER_NAMES}
    tables, streams, merged = _stream_tables(options), {}, {}
    for name in {**tables, **radios}:
        radio, inherited = radios.get(name, (None, top))
        where = f"[streams.{name}]" if name in tables else f"the input of stream {name!r}"
        own = options.only_within(tables.get(name, {}), where, _RECEIVER_NAMES, *_STREAM_KEYS)
        with _told_as_in(where):
            merged[check_stream_name(name)] = inherited | own
            _check_describes_no_input(own, radio, top)
            streams[name] = _receiver(merged[name], radio)
    tiles = options["dashboard_tiles"]
    return StationSettings(
        **shared,
        **destinations(options),
        receiver=_top_receiver(top, may_be_incomplete=bool(streams)),
        streams=streams,
        kiss_ports={name: each["kiss_port"] for name, each in merged.items() if "kiss_port" in each},
        kiss_channels={name: each["kiss_channel"] for name, each in merged.items() if "kiss_channel" in each},
        dashboard_tiles=Tiles(tiles, options["dashboard_tiles_credit"]) if tiles else None,
        groups={name: each["group"] for name, each in merged.items() if "group" in each},
        min_p_star=options["min_p_star"],
        **{name: options[name] for name in _PASSED_ON.split()},
    )


def _names_a_radio(table: object) -> bool:
    keys = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    return "command" in keys or is_radio(str(keys.get("endpoint")))


def _publisher(options: Options, table: object, where: str) -> SampleInput:
    values = publisher_values(options, table, where, "input_format", "dtype", "channels", "stream")
    source = SampleInput(**_given(values))
    return replace(source, plain=True) if source.input_format == "gnuradio" else source  # it has no CURVE


def _radio_input(values: Values, folder: Path) -> RadioInputSettings:
    reading = ReadOptions(**{name: values[name] for name in _READING_NAMES})
    if "command" not in values:
        radio, kind = radio_at(values["endpoint"], reading), values["endpoint"].partition(":")[0]
    elif "endpoint" in values:
        raise SettingsError("give an endpoint or a command, not both")
    else:
        words = _words(values["command"])
        radio, kind = command.describe(words, folder, reading), Path(words[0]).name
    return RadioInputSettings(endpoint=radio.address, radio=radio, stream=values["stream"] or kind)


def _words(given: object) -> list[str]:
    """A number is refused, since 145.80 or 0x10 would not reach the program as it was written."""
    if (
        isinstance(given, list)
        and given
        and all(isinstance(word, str) and "\0" not in word for word in given)
    ):
        return given
    raise SettingsError(
        'command runs without a shell, so it is a list of words, each in quotes: ["rtl_fm", "-s", "48000"]'
    )


def _stream_tables(options: Options) -> dict[str, object]:
    tables = options["streams"] or {}
    if not isinstance(tables, dict):
        raise SettingsError("write each stream's settings as a [streams.NAME] table")
    return tables


def _check_describes_no_input(own: Values, radio: Radio | None, top: Values) -> None:
    fixed = (
        {"channels": radio.channels, "sample_rate": radio.sample_rate}
        if radio
        else {"channels": top["channels"]}
    )
    for name, value in fixed.items():
        if own.get(name, value) != value:
            key = name.replace("_", "-")
            raise SettingsError(f"{key} would have no effect. Set it in the stream's [[inputs]] table.")


def _receiver(values: Values, radio: Radio | None = None) -> ReceiverSettings:
    given = _given({name: values[name] for name in _RECEIVER_NAMES})
    if radio:
        given = (
            {"modulation": "auto"} | given | {"channels": radio.channels, "sample_rate": radio.sample_rate}
        )
    return ReceiverSettings(**given)


def _top_receiver(top: Values, may_be_incomplete: bool) -> ReceiverSettings | str:
    try:
        return _receiver(top)
    except SettingsError as error:
        if may_be_incomplete:
            return str(error)
        raise


def _given(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None}


@contextmanager
def _told_as_in(where: str) -> Iterator[None]:
    try:
        yield
    except (SettingsError, DataError) as error:
        raise SettingsError(f"in {where}, {error}") from None
