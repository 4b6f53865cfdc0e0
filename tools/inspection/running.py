"""From the recordings to the report, the plot and the description."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import DataError
from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.devices import Device, devices_in
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.compiling.meanwhile import in_plain_view
from pfdemod.tools.files.folders import recordings_in
from pfdemod.tools.files.job import costing_only_itself
from pfdemod.tools.files.outputs import writing_to
from pfdemod.tools.inspection import report
from pfdemod.tools.inspection.lines import Origin, lines_of
from pfdemod.tools.inspection.listening import Listening
from pfdemod.tools.overwriting import guard_outputs
from pfdemod.tools.text import counted, shown

log = logging.getLogger(__name__)

MOST_BURSTS = 2000
ENOUGH = 8  # different packets, for any check


@dataclass(frozen=True)
class Wanted:
    as_json: bool
    out: Path | None
    device: int
    plot: Path | None


def inspect(names: Sequence[str], given: dict[str, Any], reading: ReadOptions, wanted: Wanted) -> int:
    """`given` holds the receiver's settings that the user named. Returns the exit status."""
    settings, plot = ReceiverSettings(**given), None
    reading = replace(
        reading,
        channels=given.get("channels"),
        sample_rate=settings.sample_rate,
        symbols=False,
        real_channels=1,
    )
    sources, is_whole = recordings_in(names, reading)
    guard_outputs(sources, out=wanted.out, plot=wanted.plot)
    if wanted.plot:
        from pfdemod.tools.files.plot import check_plot

        check_plot(wanted.plot, names)
    origins, status = dict[Burst, Origin](), int(not is_whole)
    with in_plain_view("inspecting"):
        for source in sources:
            if len(origins) < MOST_BURSTS:
                with costing_only_itself(source) as outcome, open_source(source, reading) as recording:
                    listening = Listening(recording, settings, wanted.plot)
                    try:
                        listening.listen(MOST_BURSTS - len(origins))
                    finally:  # what was heard before a fault still counts
                        origins, plot = origins | listening.bursts(source), listening.plot
                status = max(status, outcome.status)
        if len(origins) >= MOST_BURSTS:
            log.warning("Stopped after %d bursts, which is more than a format needs.", len(origins))
        devices = devices_in(list(origins))
        lines = lines_of(origins, devices)
    for text in (report.as_json if wanted.as_json else report.as_text)(lines, devices):
        click.echo(text)
    if plot:
        plot.save_bursts(sources[0], lines)
    if (origins or not status) and (advice := _advice(list(origins), devices)):
        log.info(advice)
    if wanted.out:
        _write(wanted.out, wanted.device, devices)
    return status


def _advice(bursts: list[Burst], devices: list[Device]) -> str | None:
    if not bursts:
        return "No burst was found."
    if name := report.built_in_framing(bursts):
        return f"`decode` reads this already, as {name}."
    if not any(each.baud for each in bursts):
        return "No burst could be read. Record a stronger one, or give --modulation and --baud."
    if not devices:
        return "No format was found: that takes a few packets with something in common."
    if not devices[0].format.check and (count := len({each.data for _, each in devices[0].packets})) < ENOUGH:
        return f"With {counted(count, 'different packet')}, a check may not show. Record {ENOUGH} or more."
    return None


def _write(path: Path, number: int, devices: list[Device]) -> None:
    try:
        if number > len(devices):
            raise DataError(f"there is no device {number}" if devices else "no format was found")
        table = devices[number - 1].description()
    except DataError as error:
        raise DataError(f"{shown(str(path))} was not written: {error}") from None
    comments = [f"# {line}" for line in report.format_lines(number, devices[number - 1])]
    keys = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    with writing_to(path):
        path.write_text("\n".join(["# From `pfdemod inspect`.", *comments, "", *keys, ""]), "utf-8")
    log.info(
        "Wrote device %d to %s. Read it with: pfdemod decode FILE --framing %s",
        number,
        *[shown(str(path))] * 2,
    )
