"""Options that several commands share.

@click.command()
@config_option
@bind_option(SAMPLES)  # --output, as `endpoint`
@client_key_options  # --key and --server-key, as `keys`
@insecure_option
def command(endpoint: str, keys: ClientKeys | None, insecure: bool) -> None: ...
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.endpoints import GDV_FRAMES, GDV_RESULTS, RESULTS, SAMPLES, check_endpoint
from pfdemod.daemon.keys import ClientKeys
from pfdemod.tools import config_file

__all__ = [
    "ENDPOINT",
    "FILE",
    "GDV_FRAMES",
    "GDV_RESULTS",
    "RESULTS",
    "SAMPLES",
    "STREAM_NAME",
    "Callback",
    "ClientKeys",
    "bind_option",
    "client_key_options",
    "config_option",
    "connect_option",
    "insecure_option",
]

Callback: TypeAlias = Callable[..., Any]

FILE = click.Path(dir_okay=False, path_type=Path)


class _Endpoint(click.types.StringParamType):
    name = "endpoint"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return check_endpoint(value)
        except SettingsError as error:
            self.fail(str(error), param, ctx)


class _StreamName(click.types.StringParamType):
    name = "name"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from pfdemod.protocols.messages import check_stream_name  # and numpy, which --help is spared

        try:
            return check_stream_name(value)
        except DataError as error:
            raise SettingsError(str(error)) from None


ENDPOINT, STREAM_NAME = _Endpoint(), _StreamName()


def _use_as_defaults(ctx: click.Context, option: click.Parameter, path: Path | None) -> None:
    if path is not None:
        flags = [flag for flag in ctx.command.params if flag is not option]
        ctx.default_map = config_file.convert(config_file.read(path), flags, path)
    ctx.meta["config"] = path


config_option = click.option(
    "--config",
    type=FILE,
    is_eager=True,
    expose_value=False,
    callback=_use_as_defaults,
    help="A TOML file of settings, under the names of these flags. Flags win.",
)

insecure_option = click.option(
    "--insecure", is_flag=True, help="Allow binding beyond this machine without keys."
)


def bind_option(default: str, help: str = "Where to publish.") -> Callable[[Callback], Callback]:
    """`--output`, passed as `endpoint`."""
    return click.option("--output", "endpoint", type=ENDPOINT, default=default, help=help)


def connect_option(*defaults: str) -> Callable[[Callback], Callback]:
    """`--input`, which may be repeated, passed as the tuple `endpoints`."""
    help = "A daemon's output. Repeat for several."
    return click.option("--input", "endpoints", type=ENDPOINT, multiple=True, default=defaults, help=help)


def client_key_options(callback: Callback) -> Callback:
    """`--key` and `--server-key`, passed together as `keys`: a `ClientKeys`, or None."""

    @click.option("--key", type=FILE, help="This program's .key_secret file, for CURVE.")
    @click.option("--server-key", type=FILE, help="The daemon's public .key file.")
    @functools.wraps(callback)
    def with_keys(*args: Any, key: Path | None, server_key: Path | None, **options: Any) -> Any:
        return callback(*args, keys=ClientKeys.load(key, server_key), **options)

    return with_keys
