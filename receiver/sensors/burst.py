"""A cleaned burst as a receiver hands it out, and the frames made of it. Light to import: no numba."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.modems.pulses.rows import commonest_row
from pfdemod.core.modems.pulses.train import Train
from pfdemod.protocols.framings.display import SENSOR
from pfdemod.receiver.output import Frame

RISK = 0.03  # the most wrong widths that may be expected to lie unnoticed behind a frame
SURE = 20  # the llr of a symbol that was read from widths


class Burst(NamedTuple):
    """What one device sent in one go. Times and carriers are placed as in the input."""

    trains: tuple[Train, ...]  # its packets
    sample_rate: float

    def frame(self, train: Train, count: int, fields: Mapping[str, Any] | None = None) -> Frame:
        """Of a message that came `count` times, first in this train."""
        bits, coding, rows = commonest_row(train)
        start, stop = (max(round(each * self.sample_rate), 0) for each in (train.start, self.trains[-1].stop))
        return Frame(
            np.packbits(bits).tobytes(),
            start,
            stop,
            start / self.sample_rate,
            SENSOR,
            f"{SENSOR}:coding={coding},bits={len(bits)}",
            corrected=0,
            repaired=False,
            modulation=train.modulation,
            baud=round(1 / train.unit, 1),
            carrier=round(train.carrier, 1),
            snr_db=round(10 * math.log10(train.snr), 1),
            fields=fields,
            count=max(count, rows),
        )


Namer = Callable[[Burst], list[Frame]]


def is_vouched_for(train: Train, count: int, check_bits: float = 0) -> bool:
    """Copies that were decided apart would each have to be wrong, and in the same place."""
    doubt = train.doubt if train.copies > 1 or count < 2 else train.doubt**2 / len(train.widths)
    return doubt < RISK * math.exp2(check_bits)


def repeated_rows(burst: Burst) -> list[Frame]:
    """The `Namer` that knows no device."""
    rows = [(train, *commonest_row(train)) for train in burst.trains]
    counts = Counter(bits.tobytes() for _, bits, _, times in rows for _ in range(times))
    return [
        burst.frame(next(train for train, bits, *_ in rows if bits.tobytes() == row), count)
        for row, count in counts.most_common(1)
        if count > 1
        and all(is_vouched_for(train, count) for train, bits, *_ in rows if bits.tobytes() == row)
    ]
