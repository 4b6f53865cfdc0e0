"""The flags that describe a source, shared by `decode` and `feed`."""

import functools
from datetime import datetime
from typing import Any

import click

from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.timeline import as_ns
from pfdemod.tools.options import Callback


class _Moment(click.types.StringParamType):
    """Gives nanoseconds since 1970."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return value if isinstance(value, int) else as_ns(datetime.fromisoformat(value))
        except ValueError:
            self.fail(f"{value!r} is not a time in ISO 8601, such as 2026-03-04T05:06:07Z", param, ctx)


def tuning_options(callback: Callback) -> Callback:
    gain = click.option("--gain", type=float, help="Set an rtl_tcp radio's gain, in dB; 0 is automatic.")
    frequency = click.option(
        "--frequency", type=float, help="What the radio is tuned to, in Hz. An rtl_tcp radio is tuned there."
    )
    return frequency(gain(callback))


def source_options(callback: Callback) -> Callback:
    """Add the flags. The command gets one argument, `reading`: a `ReadOptions`."""

    @click.option(
        "--dtype", help="The format of raw samples: cu8, cs8, cs16, cf32, or u8, s8, s16, f32, f64."
    )
    @click.option(
        "--labels",
        type=click.Path(dir_okay=False),
        help="Known bits, one for each symbol and -1 where unknown: .npy, text, or signed bytes.",
    )
    @tuning_options
    @click.option(
        "--start-time", "start_ns", type=_Moment(), help="When the first sample was taken: ISO 8601, in UTC."
    )
    @functools.wraps(callback)
    def gathered(**options: Any) -> Any:
        given = {name: options.pop(name) for name in ("dtype", "labels", "frequency", "gain", "start_ns")}
        return callback(reading=ReadOptions(**given), **options)

    return gathered
