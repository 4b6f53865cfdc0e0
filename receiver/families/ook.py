"""On-off keying with a framing. It is read only when told: a search reads such bursts as sensors'."""

from pfdemod.core.modems.ook import Ook
from pfdemod.receiver.families.family import Family

OOK = Family(
    name="ook",
    modem=Ook,
    bauds={},
    widths=(1, 2),
    widest=0,  # so that no emission fits it
    clock_lines=lambda view: [],
    clock_strength=0,
    fits_audio=lambda view, baud: 0,
)
