"""`pfdemod satellites`"""

import json
import logging
from pathlib import Path
from typing import Any

import click

from pfdemod.protocols.satyaml import Satellite
from pfdemod.tools import satellites
from pfdemod.tools.options import config_option
from pfdemod.tools.text import counted, printable

log = logging.getLogger(__name__)


@click.command()
@config_option
@click.argument("names", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Write a line of JSON for each satellite.")
def command(names: tuple[str, ...], as_json: bool) -> None:
    """List the transmitters that `--satellite` takes, and say why it leaves the others.

    NAMES are satellites, SatYAML files or folders of them. Without any it lists those of an installed
    gr-satellites, and of the folders in PFDEMOD_SATYAML.
    """
    count = taken = whole = 0
    for path, satellite in satellites.listed(names):
        lines = [json.dumps(_facts(path, satellite))] if as_json else _lines(path, satellite)
        click.echo("\n".join(map(printable, lines)))
        count, taken = count + 1, taken + bool(satellite.transmitters)
        whole += bool(satellite.transmitters) and not satellite.undecodable
    log.info(
        "%s: %d fully decoded, %d partly, and %d not at all.",
        counted(count, "satellite"),
        whole,
        taken - whole,
        count - taken,
    )


def _lines(path: Path, satellite: Satellite) -> list[str]:
    number = f" ({satellite.norad})" if satellite.norad else ""
    modes = dict.fromkeys(
        f"{each.modulation} {each.baud:g} {each.framing}" for each in satellite.transmitters
    )
    first = f"{satellite.name or path.stem}{number}: {'; '.join(modes) or 'none'}"
    return [first, *(f"  not {cause}" for cause in satellite.undecodable)]


def _facts(path: Path, satellite: Satellite) -> dict[str, Any]:
    taken = [
        {key: getattr(each, key) for key in ("label", "frequency", "modulation", "baud")}
        | {"framing": str(each.framing)}
        for each in satellite.transmitters
    ]
    named = {"name": satellite.name, "norad": satellite.norad, "file": str(path)}
    return named | {"taken": taken, "not_taken": satellite.undecodable}
