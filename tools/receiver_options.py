"""The flags for every receiver setting, shared by `run` and `decode`."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, get_args

import click

from pfdemod.core.decision.settings import Method
from pfdemod.receiver.settings import MODULATIONS, ReceiverSettings, Scrambler, modulations
from pfdemod.tools.link_options import FRAMING, FRAMING_HELP, SATELLITE


class _Modulation(click.Choice[str]):
    """Other packages are asked only about a name that is not built in."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        names = MODULATIONS if str(value).lower() in MODULATIONS else modulations()
        return click.Choice(names, case_sensitive=False).convert(value, param, ctx)


_FLAGS: dict[str, tuple[Any, str]] = {
    "modulation": (
        _Modulation(MODULATIONS, case_sensitive=False),
        "How the signal is keyed. Unless given, a recording or a radio is searched.",
    ),
    "baud": (float, "Symbols a second, to within 6%."),
    "sample_rate": (float, "Samples a second. It overrides a file's header, but not a message's."),
    "carrier": (float, "Where to look for the signal, in Hz from the centre of a wide I/Q band."),
    "framing": (FRAMING, f"Find frames. {FRAMING_HELP}"),
    "scrambler": (Scrambler, "Descramble before finding frames, as most 9600 baud links need."),
    "satellite": (
        SATELLITE,
        "Try all the transmitters in this SatYAML file, or of this name in gr-satellites.",
    ),
    "rtl_433": (str, "Options for rtl_433, which names sensors, in quotes: such as '-R 19 -C si'."),
    "channels": (int, "Reals in a sample, where the input does not say; a complex one counts as two."),
    "sync": (str, "A hex word that starts every frame, to learn from."),
    "frame": (int, "Symbols from one sync word to the next."),
    "blind": (bool, "Learn from its own decisions; which class is 1 is then arbitrary."),
    "memory": (bool, "Use earlier samples and decisions, where they help.  [default: memory]"),
    "lookahead": (int, "Answer each symbol this many symbols late, and use those too.  [default: 0]"),
    "window": (int, f"The most known symbols to remember.  [default: {ReceiverSettings.window}]"),
    "method": (Method, f"The decision rule.  [default: {ReceiverSettings.method}]"),
    "alpha": (float, "Fix the potential at exp(-alpha·d²), rather than learn its metric and width."),
    "k": (int, f"Neighbours in a vote; odd.  [default: {ReceiverSettings.k}]"),
}


def receiver_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags. The command gets one argument, `receiver`: a dict of just the settings that were given.

    So the input can fill in the rest: `ReceiverSettings(**{"channels": 1, "sample_rate": 48e3, **receiver})`.
    """

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> None:
        values = {field.name: options.pop(field.name) for field in fields(ReceiverSettings)}
        given = {name: value for name, value in values.items() if value is not None}
        command(*arguments, receiver=given, **options)

    for name, (kind, text) in reversed(_FLAGS.items()):
        _option(name, kind, text)(gathered)
    return gathered


def _option(name: str, kind: Any, text: str) -> Callable[[Any], Any]:
    flag = "--" + name.replace("_", "-")
    if kind is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=text)
    choices = get_args(kind)
    return click.option(
        flag, type=click.Choice(choices, case_sensitive=False) if choices else kind, help=text
    )
