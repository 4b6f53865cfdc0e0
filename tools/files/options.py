"""The flags that describe a source, shared by `decode` and `feed`."""

import functools
from typing import Any

import click

from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.tools.options import Callback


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
    @click.option("--frequency", type=float, help="Tune an rtl_tcp radio to this, in Hz.")
    @click.option("--gain", type=float, help="Set an rtl_tcp radio's gain, in dB; 0 is automatic.")
    @functools.wraps(callback)
    def gathered(**options: Any) -> Any:
        given = {name: options.pop(name) for name in ("dtype", "labels", "frequency", "gain")}
        return callback(reading=ReadOptions(**given), **options)

    return gathered
