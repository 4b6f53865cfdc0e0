"""`pfdemod gdv`: each subcommand is a module of `pfdemod.tools.gdv`."""

from pfdemod.tools.cli import COMMANDS, LazyGroup

command = LazyGroup(
    "pfdemod.tools.gdv",
    {
        "demo": "Train on synthetic frames, start the daemon, and show it working.",
        "features": "Measure the fractal features of images and videos.",
        "train": "Train a model on a folder for each class.",
        "classify": "Label images and videos with a model.",
        "run": "Run the daemon, which labels streams of frames.",
        "feed": "Publish images or a video.",
        "gen": "Make synthetic frames of four classes.",
    },
    name="gdv",
    help=f"{COMMANDS['gdv']} It judges the shape of an image, and makes no medical claim.",
)
