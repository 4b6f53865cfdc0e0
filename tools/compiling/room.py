"""How many processes may compile at once."""

import os

from pfdemod.core.threads import cores

PROCESS_BYTES = 450 << 20  # what one takes, and as much again for the rest of the machine


def room() -> int:
    """For how many there are cores and memory."""
    return max(1, min(cores(), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // PROCESS_BYTES))
