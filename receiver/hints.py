"""Why nothing decodes: a guess at the wrong setting or sample format, from what has come in so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.dsp.quality import closure
from pfdemod.core.modems.modem import Symbols
from pfdemod.protocols.framings.registry import FRAMINGS
from pfdemod.protocols.recordings.format_hint import format_hint
from pfdemod.receiver.settings import ReceiverSettings

GLIMPSE = 4096  # samples kept to judge the format by
OPEN_EYE = 0.1  # a closure that noise does not reach, and that frames need
OPEN_SYMBOLS = 128


class Hints:
    def __init__(self, settings: ReceiverSettings, reach_hz: float) -> None:
        self._settings, self._reach_hz = settings, reach_hz
        self._glimpse: NDArray[Any] | None = None
        self._other_flags = FRAMINGS[settings.framing or "ax25"](
            None if settings.scrambler else "g3ruh"
        ).marker()
        self._heard = self._recovered = self.saw_signal = self._saw_other_flags = False

    def see_samples(self, samples: NDArray[Any]) -> None:
        if len(samples):
            self._glimpse = samples[-GLIMPSE:].copy()
            self._heard = self._heard or bool((samples != samples[0]).any())

    def see_symbols(self, symbols: Symbols) -> None:
        soft = symbols.soft
        self._recovered = True
        self.saw_signal |= int(np.count_nonzero(closure(soft) < OPEN_EYE)) > OPEN_SYMBOLS
        self._saw_other_flags |= len(self._other_flags.push((soft > 0).view(np.uint8))) > 0

    def hint(self, saw_flags: bool) -> str | None:
        """For a receiver that has found no frame."""
        settings = self._settings
        if self._glimpse is None or not self._recovered:
            return None
        if not self._heard:
            return "the input is silent: every sample is the same. Check the radio's squelch and its gain."
        if settings.framing and self._saw_other_flags and not saw_flags:
            if settings.scrambler:
                return "the signal has flags that are not scrambled. Leave out --scrambler."
            return "the signal has scrambled flags. Add --scrambler g3ruh."
        if saw_flags:
            return "there are flags but no whole frame: the signal is idle, or too weak."
        if wrong_format := format_hint(self._glimpse.tobytes(), self._glimpse.dtype):
            return wrong_format
        if self.saw_signal:
            return (
                "there is a clear signal but no flags: it is not AX.25, or --baud is a multiple of its rate."
            )
        far = f"beyond {self._reach_hz / 1000:.2g} kHz from the centre"
        checks = f", --sample-rate and, {far}, --carrier" if settings.channels > 1 else ""
        return (
            f"no {settings.modulation} signal near {settings.baud:g} baud. "
            f"If there is one, check --modulation, --baud{checks}."
        )
