"""The `pfdemod` program: finds the command, and turns failures into exit statuses."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any, cast

import click

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.tools.help import DECODED
from pfdemod.tools.progress import LogAboveProgress, progress

# The summaries stand here so that `--help` imports no command, and so answers at once.
COMMANDS = {
    "demo": "Start a generator, the daemon and the dashboard, and show them working.",
    "run": "Run the daemon.",
    "decode": "Get the frames or bits out of recordings, a pipe or a radio.",
    "inspect": "Show an unknown device's bursts, and work out the format of its packets.",
    "gen": "Publish a simulated channel.",
    "feed": "Publish a recording, a pipe or an SDR.",
    "monitor": "Show a daemon's streams in the terminal.",
    "dashboard": "Show daemons' streams in a browser, and serve /metrics.",
    "satellites": "List the satellites that can be decoded, and why others cannot.",
    "compile": "Compile everything now, so that no later command waits for it.",
    "keygen": "Make a CURVE key pair.",
    "study": "Repeat the published experiments.",
    "gdv": "Measure and classify GDV (corona) images.",
}


class LazyGroup(click.Group):
    """Commands by name: `name` is the attribute `command` of the module `<package>.<name>`."""

    def __init__(self, package: str, summaries: Mapping[str, str], **options: Any) -> None:
        super().__init__(**options)
        self._package, self._summaries = package, summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._summaries:
            return None
        return cast(click.Command, import_module(f"{self._package}.{cmd_name}").command)

    def invoke(self, ctx: click.Context) -> Any:
        """click would give all of these status 1, which here means bad data, and name no cause."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except EOFError as error:
            raise DataError(f"a file ends too soon: {str(error) or 'it is empty or cut short'}") from error
        except BrokenPipeError:
            # The reader has had enough. Python would complain at exit about what is still buffered.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))


program = click.version_option(package_name="pfdemod")(
    LazyGroup(
        "pfdemod.tools.commands",
        COMMANDS,
        help="A receiver that finds radio signals by itself, and gives their frames.",
        epilog=DECODED,
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
)


def main() -> None:
    # The matrices here are tiny: more BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # or Python would walk all of numba's objects before it ends
    logging.basicConfig(format="%(message)s", handlers=[LogAboveProgress()])
    logging.getLogger("pfdemod").setLevel(logging.INFO)
    try:
        with progress.shown():
            program(prog_name="pfdemod")
    except (SettingsError, DataError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        click.echo(f"Error: {cause}", err=True)
        sys.exit(2 if isinstance(error, SettingsError) else 1)
