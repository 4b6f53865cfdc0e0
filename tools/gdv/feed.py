"""`pfdemod gdv feed`"""

import click

from pfdemod.tools.gdv.options import images_argument
from pfdemod.tools.options import (
    GDV_FRAMES,
    STREAM_NAME,
    ClientKeys,
    bind_option,
    client_key_options,
    config_option,
    insecure_option,
)


@click.command("feed")
@config_option
@images_argument
@bind_option(GDV_FRAMES)
@click.option("--stream", type=STREAM_NAME, default="camera", help="The stream's name.")
@click.option("--rate", type=click.FloatRange(0.001), default=25.0, help="Frames a second.")
@click.option("--flat-out", is_flag=True, help="As fast as the daemon takes them.")
@click.option("--loop", is_flag=True, help="Start again after the last frame.")
@client_key_options
@insecure_option
def command(
    images: tuple[str, ...],
    endpoint: str,
    stream: str,
    rate: float,
    flat_out: bool,
    loop: bool,
    keys: ClientKeys | None,
    insecure: bool,
) -> None:
    """Publish IMAGES as one stream: image files, videos or folders of them. None is dropped on the way."""
    from pfdemod.daemon.client import Publisher
    from pfdemod.tools.gdv.batch import expand
    from pfdemod.tools.gdv.feeder import feed

    files = expand(images)
    with Publisher(endpoint, lossless=True, keys=keys, insecure=insecure) as publisher:
        failures = feed(publisher, stream, files, None if flat_out else rate, loop)
    if failures:
        raise click.ClickException(f"{failures:,} of {len(files):,} files could not be read")
