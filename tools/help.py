"""What `--help` says beyond each flag's own line: their sections, and what can be decoded."""

from collections.abc import Mapping
from typing import Any

import click

DECODED = """\b
It decodes, in audio or I/Q, on AFSK, FSK, BPSK or OOK:
  packet radio   AX.25 and APRS, FX.25, IL2P
  satellites     CCSDS, AO-40, AX100, USP and more: see `pfdemod satellites`
  ships          AIS
  sensors        thermometers, remotes and others that rtl_433 can name
  radiosondes    RS41, DFM
  pagers         POCSAG, only with --framing pocsag
  other devices  from a description, which `pfdemod inspect` can write
"""

# Sections that `decode` and `run` share.
MODE = {"To narrow the search": "modulation baud framing scrambler carrier rtl-433"}
DESTINATIONS = {
    "To send frames to other programs": "kiss-port kiss-host kiss-out nmea mqtt mqtt-password-file mqtt-ca "
    "announce leave-out sids callsign latitude longitude"
}
DECISION = {"To decide symbols": "labels sync frame blind memory lookahead window method alpha k"}


class Sectioned(click.Command):
    """`sections` has the flags under each title, without their dashes. Any others come last."""

    def __init__(self, *arguments: Any, sections: Mapping[str, str] | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._sections = sections or {}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {
            max(flag.opts, key=len).lstrip("-"): record
            for flag in self.get_params(ctx)
            if isinstance(flag, click.Option) and (record := flag.get_help_record(ctx))
        }
        sections = {
            title: [left.pop(name) for name in names.split() if name in left]
            for title, names in self._sections.items()
        }
        sections["Other options" if sections else "Options"] = list(left.values())
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)
