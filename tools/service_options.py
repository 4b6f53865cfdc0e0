"""The options that both daemons share, and how their values become settings, at the start and on reload.

@click.command(cls=ServiceCommand)
@service_options(SAMPLES, RESULTS)
def command(**_: Any) -> None:
    SomeService(some_settings(current_options()), settings_loader(some_settings)).run()
"""

import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.keys import ServerKeys
from pfdemod.daemon.service.settings import InputSettings, Limits
from pfdemod.tools import config_file
from pfdemod.tools.help import Sectioned
from pfdemod.tools.options import ENDPOINT, FILE, Callback, bind_option, config_option, insecure_option

Settings = TypeVar("Settings")

ReadInput = Callable[["Options", object, str], InputSettings]  # from a table, and words for where it stands


class ServiceCommand(Sectioned):
    """Remembers its arguments, so that a reload can lay them over the config file again."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Importing numba takes a moment. The service sets its own handlers once it runs.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        return super().invoke(ctx)


class Options(Mapping[str, Any]):
    """A command's values, by their Python names, with the means to read the config file's tables."""

    def __init__(self, ctx: click.Context) -> None:
        self._ctx = ctx

    def __getitem__(self, name: str) -> Any:
        return self._ctx.params[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ctx.params)

    def __len__(self) -> int:
        return len(self._ctx.params)

    def source(self, name: str) -> ParameterSource | None:
        return self._ctx.get_parameter_source(name)

    @property
    def path(self) -> Path:
        """Of the config file."""
        path: Path = self._ctx.meta["config"] or Path()
        return path

    def within(self, table: object, where: str, names: list[str], *extra: click.Option) -> dict[str, Any]:
        """These options' values inside one table of the file: flags, over the table, over the file's top."""
        return {name: self[name] for name in names} | self.only_within(table, where, names, *extra)

    def only_within(
        self, table: object, where: str, names: list[str], *extra: click.Option
    ) -> dict[str, Any]:
        """The same, without what the file's top gives."""
        if not isinstance(table, dict):
            raise SettingsError(f"{self.path}: {where} must be a table of settings")
        flags = [flag for flag in self._ctx.command.params if flag.name in names]
        values = config_file.convert(table, [*flags, *extra], self.path, f"in {where}, ")
        return values | {name: self[name] for name in values if name in names and self._is_flagged(name)}

    def _is_flagged(self, name: str) -> bool:
        return self.source(name) is ParameterSource.COMMANDLINE


def table_option(name: str) -> Callable[[Callback], Callback]:
    """A part of the config file that has no flag."""
    return click.option(f"--{name}", type=click.UNPROCESSED, hidden=True)


def service_options(
    input_default: str,
    output_default: str,
    max_message_mib: int = Limits.max_message_mib,
    input_type: click.types.StringParamType = ENDPOINT,
    input_help: str = "A publisher to connect to.",
) -> Callable[[Callback], Callback]:
    def limit(flag: str, default: int, help: str) -> Callable[[Callback], Callback]:
        return click.option(flag, type=click.IntRange(1, 65_536), default=default, metavar="N", help=help)

    options = [
        config_option,
        click.option(
            "--input",
            type=input_type,
            multiple=True,
            default=[input_default],
            help=f"{input_help} Repeat for several.",
        ),
        table_option("inputs"),
        click.option(
            "--prefix", "prefixes", multiple=True, help="Take only streams whose names start so. Repeatable."
        ),
        bind_option(output_default, "Where to publish the results."),
        click.option("--key", type=FILE, help="The daemon's .key_secret file, for CURVE."),
        click.option(
            "--allow",
            type=click.Path(path_type=Path),
            multiple=True,
            help="A client's public .key file, or a folder of them. Repeatable.",
        ),
        click.option("--plain", is_flag=True, help="Connect to the inputs without CURVE, even with --key."),
        insecure_option,
        limit("--max-message-mib", max_message_mib, "Reject larger messages."),
        limit("--max-queue-mib", Limits.max_queue_mib, "The most of one input that waits to be handled."),
        limit("--max-streams", Limits.max_streams, "Refuse further streams."),
        click.option(
            "--retire-seconds",
            type=click.FloatRange(min=1),
            default=Limits.retire_seconds,
            metavar="SECONDS",
            help="Forget a stream that has been silent so long.",
        ),
    ]

    def decorate(callback: Callback) -> Callback:
        for option in reversed(options):
            callback = option(callback)
        return callback

    return decorate


def publisher_values(options: Options, table: object, where: str, *names: str) -> dict[str, Any]:
    """The arguments for `InputSettings`, and the values of these further options."""
    endpoint = click.Option(["--endpoint"], type=ENDPOINT)
    values = options.within(table, where, ["prefixes", "plain", *names], endpoint)
    if "endpoint" not in values:
        raise SettingsError(f"{where} needs an endpoint")
    return values


def _publisher(options: Options, table: object, where: str) -> InputSettings:
    return InputSettings(**publisher_values(options, table, where))


def service_settings(options: Options, read_input: ReadInput = _publisher) -> dict[str, Any]:
    """The arguments for `ServiceSettings`."""
    return {
        "inputs": tuple(read_input(options, table, where) for table, where in _input_tables(options)),
        "output": options["endpoint"],
        "limits": Limits(**{field.name: options[field.name] for field in fields(Limits)}),
        "keys": ServerKeys.load(options["key"], options["allow"]),
        "insecure": options["insecure"],
    }


def current_options() -> Options:
    """Call inside the command. The config file is not read again for these: it may have been a pipe."""
    return Options(click.get_current_context())


def settings_loader(build: Callable[[Options], Settings]) -> Callable[[], Settings]:
    """Call inside the command. Each call of the result reads the config file anew."""
    ctx = click.get_current_context()

    def load() -> Settings:
        try:
            fresh = ctx.command.make_context(ctx.info_name, list(ctx.meta["arguments"]), ctx.parent)
        except click.ClickException as error:
            raise SettingsError(error.format_message()) from None
        return build(Options(fresh))

    return load


def _input_tables(options: Options) -> Iterator[tuple[object, str]]:
    tables = None if options.source("input") is ParameterSource.COMMANDLINE else options["inputs"]
    if not tables or options.source("input") is not ParameterSource.DEFAULT:
        for endpoint in options["input"]:
            yield {"endpoint": endpoint}, f"input {endpoint}"
    if tables and not isinstance(tables, list):
        raise SettingsError("write each input as an [[inputs]] table, with two pairs of brackets")
    for number, table in enumerate(tables or [], 1):
        yield table, f"[[inputs]] number {number}"
