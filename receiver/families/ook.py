"""On-off keying with a framing. It is tried only at a baud that was named. The rest is left to sensors."""

from pfdemod.core.modems.ook import Ook
from pfdemod.receiver.families.family import Family

OOK = Family(
    name="ook",
    modem=Ook,
    bauds={},
    widths=(1, 2),
    widest=48,
    clock_lines=lambda view: [],
    clock_strength=0,
    fits_audio=lambda view, baud: 0,
)
