"""The demo's band of sensors, and what each last said."""

from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.columns import NOTHING

STREAM = "sensors"
KINDS = "thermometer", "remote", "thermometer"

GENERATOR_FLAGS = [*(f"--sensor={kind}" for kind in KINDS), "--snr-db=18", f"--stream={STREAM}"]
DAEMON_CONFIG = f"""\
[streams.{STREAM}]
modulation = "ook"
"""


class Readings:
    def __init__(self) -> None:
        self._lines: dict[int, str] = {}  # by their place in the band

    def add(self, message: Message) -> None:
        if message.kind == "packets":
            self._lines[round(message.header["carrier"] / 20_000)] = message.header["text"]

    def panel(self) -> Padding:
        title = Text(f"{STREAM}: {len(KINDS)} devices at once, each weaker than the band's noise", "bold")
        lines = [line for _, line in sorted(self._lines.items())] or [NOTHING]
        return Padding(
            Group(title, *(Text(line, no_wrap=True, overflow="ellipsis") for line in lines)), (0, 1)
        )
