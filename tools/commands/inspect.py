"""`pfdemod inspect`."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.tools.files.options import tuning_options
from pfdemod.tools.options import FILE
from pfdemod.tools.overwriting import force_option


@click.command("inspect")
@click.argument("sources", metavar="PATH...", nargs=-1, required=True)
@click.option("--out", "-o", type=FILE, help="Write a description, FILE.toml, for `decode --framing`.")
@click.option("--device", type=click.IntRange(1), default=1, help="Which device to describe, by its number.")
@click.option("--json", "as_json", is_flag=True, help="A JSON line for each burst, and for each format.")
@click.option("--plot", type=FILE, help="Draw the spectrogram and the packets' bits: .png, .svg or .pdf.")
@force_option
@click.option(
    "--modulation",
    type=click.Choice(["fsk", "ook", "afsk", "bpsk"], case_sensitive=False),
    help="How the device is keyed, if that is not found.",
)
@click.option("--baud", type=float, help="Its symbols a second, to within 6%, if that is not found.")
@click.option("--carrier", type=float, help="Hear only what is near this, in Hz from the centre of I/Q.")
@click.option("--sample-rate", type=float, help="Samples a second, where the file does not say.")
@click.option("--channels", type=click.IntRange(1, 2), help="1 for audio and 2 for I/Q, likewise.")
@click.option("--dtype", help="The format of raw samples: cu8, cs8, cs16, cf32, or u8, s8, s16, f32, f64.")
@tuning_options
def command(
    sources: tuple[str, ...], out: Path | None, device: int, as_json: bool, plot: Path | None, **options: Any
) -> None:
    """Show the bursts of an unknown device, and work out the format of its packets.

    PATH is a recording, a folder of them, a pipe or a radio, as for `decode`. All are studied together.
    Ctrl-C ends a pipe or a radio.

    \b
      pfdemod inspect doorbell_433.92M_250k.cu8
      pfdemod inspect captures/ --out radio.toml
      pfdemod decode later.cu8 --framing radio.toml
    """
    if out and out.suffix.lower() != ".toml":
        raise click.BadParameter("give a name that ends in .toml, as --framing needs", param_hint="--out")
    gc.set_threshold(100_000)  # loading numba makes many objects and no garbage
    from pfdemod.tools.inspection.running import Wanted, inspect

    reading = ReadOptions(**{name: options.pop(name) for name in ("dtype", "frequency", "gain")})
    given = {name: value for name, value in options.items() if value is not None}
    sys.exit(inspect(sources, given, reading, Wanted(as_json, out, device, plot)))
