"""`pfdemod compile`"""

import os
import signal
import sys
import threading

import click

HELPER_NICENESS = 10


@click.command("compile")
@click.option("--jobs", "-j", type=click.IntRange(1, 1024), help="Cores to use.  [default: all]")
@click.option("--as-helper", is_flag=True, hidden=True)
def command(jobs: int | None, as_helper: bool) -> None:
    """Compile everything for this computer now, so that no later command has to wait for that.

    Run it after installing or upgrading, as the user who installed. It then serves every user and service.
    Without it, each command compiles what it needs on first use.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if as_helper:
        os.nice(HELPER_NICENESS)
        threading.Thread(target=_end_with_standard_input, daemon=True).start()
    from pfdemod.tools.compiling.ahead import compile_all

    compile_all(jobs)


def _end_with_standard_input() -> None:
    """It closes however the command that is helped ends."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
