"""Names sensors' bursts with rtl_433, for `decode` and the daemon alike."""

import atexit
import json
import logging
import math
import shutil
import threading

import numpy as np

from pfdemod.core.errors import SettingsError
from pfdemod.core.modems.pulses.train import Train
from pfdemod.daemon.rtl_433 import PROGRAM, ChildError, Message, Rtl433
from pfdemod.protocols import rtl_433
from pfdemod.receiver.output import Frame
from pfdemod.receiver.sensors.burst import Burst, is_vouched_for, repeated_rows

log = logging.getLogger(__name__)

MISSING = "Sensors are given as bits. To have their readings, install rtl_433: sudo apt install rtl-433"
_NOTHING = Train("ook", np.zeros(2), np.zeros(1), 1, 0, 1, np.zeros(1))


class Naming:
    """A receiver's `Namer`. It waits for the answer, so frames keep their order. Streams take turns."""

    def __init__(self, options: str | None = None) -> None:
        self._child, self._turn = Rtl433(rtl_433.user_options(options or "")), threading.Lock()
        self._has_advised = False
        self.unnamed = 0  # bursts on which rtl_433 failed twice
        if options:
            try:
                self._child.ask(_NOTHING)
            except ChildError as error:
                raise SettingsError(f"rtl_433 does not run with {options!r}: {error}") from None

    def __call__(self, burst: Burst) -> list[Frame]:
        with self._turn:
            if not shutil.which(PROGRAM):
                return self._advised(repeated_rows(burst))
            answers = self._ask(burst)
        if answers is None:
            return repeated_rows(burst)
        heard: dict[str, list[Train]] = {}  # by the message's text: the train of each of its repeats
        for train, messages in zip(burst.trains, answers, strict=True):
            for message in messages:
                heard.setdefault(json.dumps(message), []).append(train)
        frames = []
        for text, trains in heard.items():
            fields, count = json.loads(text), len(trains)
            # Among many packets, some may be wrong alike. Each is one more trial for the check, too.
            witnesses = count if 2 * count > len(burst.trains) else 1
            check_bits = rtl_433.CHECK_BITS.get(fields.get("mic"), 0) - math.log2(len(burst.trains))
            if any(is_vouched_for(train, witnesses, check_bits) for train in trains):
                frames.append(burst.frame(trains[0], count, fields))
        return frames

    def close(self) -> None:
        self._child.close()

    def _ask(self, burst: Burst) -> list[list[Message]] | None:
        """A new child gets the burst that the last one left unanswered."""
        for is_last in False, True:
            try:
                return [self._child.ask(train) for train in burst.trains]
            except ChildError as error:
                self.unnamed += is_last
                outcome = f"Bursts left unnamed: {self.unnamed:,}" if is_last else "It is started again"
                if self.unnamed.bit_count() <= 1:  # ever more seldom, if it never works
                    log.warning("rtl_433 failed: %s. %s.", error, outcome)
        return None

    def _advised(self, frames: list[Frame]) -> list[Frame]:
        if frames and not self._has_advised:
            self._has_advised = True
            log.warning(MISSING)
        return frames


_shared: dict[str | None, Naming] = {}
_making = threading.Lock()


def naming_for(options: str | None) -> Naming:
    """One for this process, however many streams and files have these options."""
    with _making:
        if options not in _shared:
            _shared[options] = Naming(options)
            atexit.register(_shared[options].close)
        return _shared[options]


def unnamed_bursts() -> int:
    return sum(each.unnamed for each in list(_shared.values()))
