"""`pfdemod gdv run`"""

from typing import Any

import click

from pfdemod.tools.options import FILE, GDV_FRAMES, GDV_RESULTS
from pfdemod.tools.service_options import (
    Options,
    ServiceCommand,
    current_options,
    service_options,
    service_settings,
    settings_loader,
)

MAX_MESSAGE_MIB = 48  # a 4,000×3,000 colour BMP file has 35


@click.command("run", cls=ServiceCommand)
@click.option("--model", type=FILE, required=True, help="A model from `gdv train`.")
@click.option(
    "--steady-frames",
    type=click.IntRange(1, 1000),
    default=8,
    metavar="N",
    help="How many frames the steady label looks back on.",
)
@service_options(GDV_FRAMES, GDV_RESULTS, MAX_MESSAGE_MIB)
def command(**_: Any) -> None:
    """Run the daemon: take frames, and publish labels and stats. SIGHUP reloads the config and the model."""
    from pfdemod.daemon.gdv import GdvService, GdvSettings
    from pfdemod.protocols.gdv.model_file import load_model

    def settings(options: Options) -> GdvSettings:
        model, steady_frames = load_model(options["model"]), options["steady_frames"]
        return GdvSettings(**service_settings(options), model=model, steady_frames=steady_frames)

    GdvService(settings(current_options()), settings_loader(settings)).run()
