"""What `inspect` prints: text for people, or JSON lines."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.registry import candidates, framing_of
from pfdemod.protocols.framings.several import any_of
from pfdemod.protocols.inference.findings import findings
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.devices import Device, frames_in
from pfdemod.tools.inspection.lines import Line
from pfdemod.tools.text import counted, printable, shown

HEADING = "    time      frequency  keying      baud   SNR  device  check  sync and bytes"
FIRST_BURSTS = 16  # in which the built-in framings are sought


def as_json(lines: Sequence[Line], devices: Sequence[Device]) -> Iterator[str]:
    yield from (json.dumps(line.facts()) for line in lines)
    yield from (json.dumps(_facts(number, device)) for number, device in enumerate(devices, 1))


def as_text(lines: Sequence[Line], devices: Sequence[Device]) -> Iterator[str]:
    """A star stands before each byte that has changed."""
    is_one_file, file = len({line.origin.file for line in lines}) == 1, None
    yield from [HEADING] * bool(lines)
    for line in lines:
        if not is_one_file and line.origin.file != file:
            yield printable(shown(file := line.origin.file))
        yield _row(line)
    for number, device in enumerate(devices, 1):
        yield ""
        yield from format_lines(number, device)


def format_lines(number: int, device: Device) -> Iterator[str]:
    first, holds = device.bursts[0], sum(bool(packet.holds) for _, packet in device.packets)
    keying = f"{first.modulation} at {device.baud:g} baud" + f", read as {first.coding}" * bool(first.coding)
    checked = f", and the check holds in {holds}" * bool(device.format.check)
    yield f"Device {number}: {keying}. {counted(len(device.packets), 'packet')}{checked}."
    for each in findings(device.format):
        rival = f"; or else {each.rival}" if each.rival not in (None, each.value) else ""
        yield f"  {each.part:<16}{each.sureness:<12}{each.value or ''}{rival}".rstrip()


def built_in_framing(bursts: Sequence[Burst]) -> str | None:
    """That which reads most of the first bursts, if any does. It plays no part in working out a format."""
    clocked = [each for each in bursts if each.heard and not each.coding][:FIRST_BURSTS]
    read = Counter(
        framing
        for each in clocked
        if (framings := candidates(each.modulation, each.baud))
        for framing in frames_in([each], any_of(framings))
    )
    return next((str(framing) for framing, count in read.most_common(1) if 2 * count >= len(clocked)), None)


def _row(line: Line) -> str:
    burst = line.burst
    place = (
        f"{line.frequency / 1e6:.4f} MHz"
        if line.frequency
        else "-"
        if burst.carrier is None
        else f"{burst.carrier / 1e3:+z.1f} kHz"
    )
    keying = f"{burst.modulation} {burst.coding or ''}"[:9]
    baud = f"{burst.baud:.0f}" if burst.baud else "-"
    check = {True: "ok", False: "bad", None: "-"}[line.holds]
    data = "".join(
        click.style(f"*{byte:02x}", fg="yellow", bold=True) if k in line.changed else f" {byte:02x}"
        for k, byte in enumerate(line.data)
    )
    note = f" ({burst.repeats} times)" * (burst.repeats > 1) + f"({burst.private}: not shown)" * bool(
        burst.private
    )
    measured = f"{line.start:8.3f} {place:>14}  {keying:<9}{baud:>7} {burst.snr_db:5.1f}"
    return f"{measured}  {line.device or '-':<6}  {check:<5}  {line.sync or ''}{data}{note}".rstrip()


def _facts(number: int, device: Device) -> dict[str, Any]:
    try:
        table, cause = device.description(), None
    except DataError as error:
        table, cause = None, str(error)
    return {
        "kind": "format",
        "device": number,
        "modulation": device.bursts[0].modulation,
        "baud": device.baud,
        "packets": len(device.packets),
        "checked": sum(bool(packet.holds) for _, packet in device.packets),
        "findings": {
            each.part.replace(" ", "_"): {
                "value": each.value,
                "sureness": each.sureness,
                "odds_bits": each.odds,
                "rival": each.rival,
            }
            for each in findings(device.format)
        },
        "description": table,
        "framing": table and str(framing_of(table)),
        "why_not": cause,
    }
