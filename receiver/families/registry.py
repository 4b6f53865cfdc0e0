"""The families by name. Their order decides nothing."""

from pfdemod.receiver.families.afsk import AFSK
from pfdemod.receiver.families.bpsk import BPSK
from pfdemod.receiver.families.fsk import FSK
from pfdemod.receiver.families.ook import OOK

FAMILIES = {family.name: family for family in (AFSK, BPSK, FSK, OOK)}
