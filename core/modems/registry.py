"""The modems by name."""

from pfdemod.core.modems.afsk import Afsk
from pfdemod.core.modems.bpsk import Bpsk
from pfdemod.core.modems.fsk import Fsk
from pfdemod.core.modems.modem import Modem

MODEMS: dict[str, type[Modem]] = {"afsk": Afsk, "fsk": Fsk, "bpsk": Bpsk}
