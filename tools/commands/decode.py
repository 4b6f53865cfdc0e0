"""`pfdemod decode`."""

import gc
import signal
import sys
from pathlib import Path
from typing import Any

import click

from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.tools.files.options import source_options
from pfdemod.tools.help import DECISION, DECODED, DESTINATIONS, MODE, Sectioned
from pfdemod.tools.options import config_option, insecure_option
from pfdemod.tools.overwriting import force_option
from pfdemod.tools.receiver_options import receiver_options
from pfdemod.tools.sink_options import SINK_NAMES, destinations, sink_options

_OUTPUT = click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path)
_SECTIONS = {
    "Usual options": "satellite json out plot combine",
    "For a radio, or a file that does not say": "sample-rate frequency gain dtype channels start-time",
    **MODE,
    **DESTINATIONS,
    **DECISION,
    "To write bits": "format llr frame-starts",
    "For many files": "jobs scheduler",
}


@click.command("decode", cls=Sectioned, sections=_SECTIONS, epilog=DECODED)
@click.argument("sources", metavar="PATH...", nargs=-1, required=True)
@config_option
@receiver_options
@source_options
@click.option(
    "--out", "-o", type=_OUTPUT, help="Write the frames or bits here, not to standard output; .kss is KISS."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "raw", "packed", "npy"], case_sensitive=False),
    help="Of bits: a line each, a byte each, eight to a byte, or .npy.  [default: by the suffix of --out]",
)
@click.option("--llr", type=_OUTPUT, help="Write ln P(1)/P(0) for each symbol: .npy, .txt, or raw float32.")
@click.option("--frame-starts", type=_OUTPUT, help="Write the place among the bits of each sync word.")
@click.option("--json", "as_json", is_flag=True, help="A JSON line for each frame; for symbols, the stats.")
@click.option(
    "--plot", type=_OUTPUT, help="Draw the spectrogram, with signals and frames marked: .png, .svg or .pdf."
)
@click.option(
    "--kiss-port", type=click.IntRange(0, 65535), help="Serve frames over KISS on this local TCP port."
)
@click.option("--kiss-out", type=_OUTPUT, help="Also write the frames to this KISS file, with time stamps.")
@sink_options
@insecure_option
@force_option
@click.option("--combine", is_flag=True, help="The inputs heard one transmitter: read them as one radio.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), help="Files to decode at once.  [default: all cores]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Decode the files on this Dask cluster.")
def command(
    sources: tuple[str, ...],
    receiver: dict[str, Any],
    reading: ReadOptions,
    jobs: int | None,
    scheduler: str | None,
    combine: bool,
    kiss_port: int | None,
    insecure: bool,
    **wanted: Any,
) -> None:
    """Find the frames in recordings, with no daemon; or decide symbols.

    PATH is a folder, or a file of WAV, FLAC, OGG, SigMF, .npy, CSV or raw samples; - is standard input, and
    rtl_tcp://HOST:PORT or udp://HOST:PORT a radio. Each is decoded on its own. Flags narrow the search.

    \b
      pfdemod decode pass.wav
      pfdemod decode archive/ --json --out frames.jsonl
      pfdemod decode roof.wav garden.wav --combine
      pfdemod decode pass.wav --satellite AO-73
      pfdemod decode symbols.npy --labels pilots.npy --out bits.npy
    """
    sinks = Destinations(kiss_port=kiss_port, **destinations({name: wanted.pop(name) for name in SINK_NAMES}))
    if not insecure:
        sinks.check_they_stay_local()
    gc.set_threshold(100_000)  # loading numba makes many objects and no garbage
    for ending in signal.SIGTERM, signal.SIGHUP:  # as after Ctrl-C, what was read is still decoded
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    from pfdemod.tools.files.decoding import decode
    from pfdemod.tools.files.results import Wanted

    gc.freeze()  # so that those never count towards a collection
    sys.exit(
        decode(sources, receiver, reading, Wanted(**wanted, destinations=sinks), jobs, scheduler, combine)
    )
