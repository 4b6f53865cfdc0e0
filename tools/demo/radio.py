"""The demo's jammed radio signal, and the frames that come out of it."""

from rich.console import Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pfdemod.protocols.framings.ax25.monitor import monitor_line
from pfdemod.protocols.messages import Header, Message
from pfdemod.tools.generator.bursts import DEFAULT_PAUSE, burst_bits
from pfdemod.tools.generator.frames import numbered_frame
from pfdemod.tools.generator.signals import ENDLESS
from pfdemod.tools.watch.columns import NOTHING

STREAM = "radio"
BAUD, SAMPLE_RATE, VOICE_DB = 1200, 48_000, 20
SPEED = 4  # times real time, since the receiver answers two seconds of signal at once

GENERATOR_FLAGS = [
    *("--modulation=bpsk", f"--baud={BAUD}", f"--sample-rate={SAMPLE_RATE}", "--offset-hz=900"),
    *("--framing=ax25", "--scrambler=g3ruh", f"--pause={DEFAULT_PAUSE}"),
    *("--snr-db=18", f"--trouble=voice:{VOICE_DB}", f"--stream={STREAM}", f"--rate={SPEED * SAMPLE_RATE}"),
]
DAEMON_CONFIG = f"""\
[streams.{STREAM}]
modulation = "bpsk"
baud = {BAUD}
framing = "ax25"
scrambler = "g3ruh"
"""


class RadioScore:
    """The generator's seed gives the same bursts again here, and so how many lie in what was answered."""

    def __init__(self, seed: int) -> None:
        frames = ([numbered_frame(number)] for number in range(1, ENDLESS))
        self._bursts = burst_bits(frames, scrambled=True, seed=seed)
        self._awaited: set[bytes] = set()
        self._begun = self._symbols_begun = 0  # bursts, with their pauses
        self._received = self._false = 0
        self._last_frame = NOTHING
        self._stats: Header = {}

    def add(self, message: Message) -> None:
        if message.kind == "stats":
            self._stats = message.header
        elif message.kind == "decisions":
            self._catch_up(message.header["input_index"] * BAUD / SAMPLE_RATE + message.header["count"])
        else:  # a frame may come before the decisions of its symbols
            self._catch_up(message.header.get("input_index", 0) * BAUD / SAMPLE_RATE)
            self._check(bytes(message.payload[0]))

    @property
    def is_answered(self) -> bool:
        return self._begun > 0

    def panel(self) -> Padding:
        # The newest burst may still be on the air.
        sent = self._begun - (numbered_frame(self._begun) in self._awaited)
        rows = Table.grid(padding=(0, 3))
        rows.add_row("signal", self._signal())
        rows.add_row("removed", Text(", ".join(self._stats.get("interference") or [NOTHING])))
        rows.add_row("frames sent", str(sent))
        rows.add_row("frames received", Text(f"{self._received}, and {self._false} false", "bold"))
        rows.add_row("last frame", Text(self._last_frame))
        title = Text(f"{STREAM}: AX.25 on BPSK as I/Q, under an FM voice {VOICE_DB} dB stronger", "bold")
        return Padding(Group(title, rows), (0, 1), expand=False)

    def _catch_up(self, symbols: float) -> None:
        while self._symbols_begun < symbols:
            self._begun += 1
            self._symbols_begun += len(next(self._bursts))
            self._awaited.add(numbered_frame(self._begun))

    def _check(self, frame: bytes) -> None:
        if frame in self._awaited:
            self._awaited.remove(frame)
            self._received += 1
        else:
            self._false += 1
        self._last_frame = monitor_line(frame)

    def _signal(self) -> str:
        forms = {"baud": "{:.0f} baud", "carrier": "carrier {:+.0f} Hz", "snr_db": "SNR {:.0f} dB"}
        known = [
            form.format(self._stats[key]) for key, form in forms.items() if self._stats.get(key) is not None
        ]
        return ", ".join(known) or NOTHING
