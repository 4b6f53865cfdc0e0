"""The demo's two radios, each too deaf for the transmitter that they both hear."""

from rich.console import Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pfdemod.protocols.messages import Header, Message

_SIGNAL = "--modulation=bpsk", "--baud=9600", "--framing=ax25", "--scrambler=g3ruh", "--snr-db=3.5"

RADIOS = {  # their generators' flags
    "roof": [*_SIGNAL, "--stream=roof", "--offset-hz=-2100"],
    "garden": [*_SIGNAL, "--stream=garden", "--audio", "--offset-hz=11000", "--clock-offset=1e-4"],
}
_LINK = 'modulation = "bpsk"\nbaud = 9600\nframing = "ax25"\nscrambler = "g3ruh"\n'
DAEMON_CONFIG = "".join(f'[streams.{name}]\n{_LINK}group = "pair"\n' for name in RADIOS)


class Pair:
    def __init__(self) -> None:
        self._stats: Header = {"frames": 0, "p_star": None, "inputs": {}}

    def add(self, message: Message) -> None:
        if message.kind == "stats":
            self._stats = message.header.get("combined", self._stats)

    def panel(self) -> Padding:
        rows = Table.grid(padding=(0, 3))
        for name, each in [
            *((name, self._stats["inputs"].get(name)) for name in RADIOS),
            ("together", self._stats),
        ]:
            p_star = f"P* {each['p_star']:.3f}" if each and each["p_star"] else ""
            rows.add_row(name, f"{each['frames'] if each else 0} frames", p_star)
        title = Text("two radios: one gives I/Q, the other audio, and they share no clock", "bold")
        return Padding(Group(title, rows), (1, 1, 0, 1), expand=False)
