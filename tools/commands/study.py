"""`pfdemod study`: each study is a module of `pfdemod.tools.studies`."""

from pfdemod.tools.cli import COMMANDS, LazyGroup

command = LazyGroup(
    "pfdemod.tools.studies",
    {
        "paper": "Potential functions on two channels: Figures 1-8.",
        "classifiers": "Five classifiers on six modulations, and the potential beside them.",
    },
    name="study",
    help=COMMANDS["study"],
)
