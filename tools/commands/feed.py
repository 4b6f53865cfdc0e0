"""`pfdemod feed`."""

from dataclasses import replace
from functools import partial

import click

from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.tools.files.options import source_options
from pfdemod.tools.help import Sectioned
from pfdemod.tools.options import (
    SAMPLES,
    STREAM_NAME,
    ClientKeys,
    bind_option,
    client_key_options,
    config_option,
    insecure_option,
)

_SECTIONS = {
    "Usual options": "output stream flat-out live",
    "For a radio, or a file that does not say": "sample-rate frequency gain dtype channels start-time labels",
    "Security": "key server-key insecure",
}


@click.command("feed", cls=Sectioned, sections=_SECTIONS)
@click.argument("source", metavar="FILE")
@config_option
@bind_option(SAMPLES)
@click.option("--stream", type=STREAM_NAME, default="feed", help="The stream's name.")
@source_options
@click.option("--channels", type=int, help="Reals in a sample, where the source does not say.")
@click.option("--sample-rate", type=float, help="Samples a second. It overrides a file's header.")
@click.option("--flat-out", is_flag=True, help="Send a file as fast as the daemon takes it, not at its rate.")
@click.option(
    "--live", is_flag=True, help="The pipe is a radio: rather than wait for the daemon, leave a gap."
)
@client_key_options
@insecure_option
def command(
    source: str,
    endpoint: str,
    stream: str,
    reading: ReadOptions,
    channels: int | None,
    sample_rate: float | None,
    flat_out: bool,
    live: bool,
    keys: ClientKeys | None,
    insecure: bool,
) -> None:
    """Publish a recording, a pipe or an SDR, for `pfdemod run` to decide.

    FILE is WAV, FLAC, OGG, SigMF, .npy, CSV or raw samples; - is standard input, and rtl_tcp://HOST:PORT
    or udp://HOST:PORT a radio. A file or a pipe waits for the daemon, and ends once all is answered;
    otherwise it says how much was not, with status 1.

    \b
      pfdemod feed pass.wav
      rtl_sdr -f 437.5e6 -s 240000 - | pfdemod feed - --dtype cu8 --sample-rate 240000 --live
    """
    from pfdemod.daemon.client import Publisher
    from pfdemod.tools.files.feeding import feed

    reading = replace(reading, channels=channels, sample_rate=sample_rate)
    publisher = partial(Publisher, endpoint, keys=keys, insecure=insecure)
    feed(source, reading, stream, publisher, flat_out=flat_out, live=live)
