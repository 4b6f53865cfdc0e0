"""What some samples of an emission may be. Every family is asked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.cleaning.excision import excised
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.cyclic import FEWEST_SAMPLES
from pfdemod.core.identify.keying import is_on_off
from pfdemod.core.identify.view import BEYOND_NOISE, View
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.mode import Mode


class Survey(NamedTuple):
    guesses: Sequence[Guess] = ()
    is_clocked: bool = False  # whether any cyclic line is plain
    is_troubled: bool = False  # by tones or clicks
    beneath: Guess | None = None  # the best guess from a plain line that shows without those
    is_on_off: bool = False


def survey(
    samples: NDArray[Any], rate: float, emission: Emission, met: list[Mode], leaves_pulses: bool = False
) -> Survey:
    """Tones and clicks hide a signal's lines and make false ones. But they may be the signal's own."""

    def guesses(version: NDArray[Any]) -> list[Guess]:
        view = View(version, rate, emission)
        return [guess for family in FAMILIES.values() for guess in family.guesses(view, met)]

    if len(samples) < FEWEST_SAMPLES or not samples.any():
        return Survey()
    samples = samples / np.abs(samples).max()  # they may be in any unit
    is_keyed = is_on_off(samples, rate, emission)
    if is_keyed and leaves_pulses:  # they are read as a sensor's, once the burst is over
        return Survey(is_on_off=True)
    raw, rest = guesses(samples), excised(samples)
    beneath = [] if rest is None else guesses(rest)
    best = max((guess for guess in beneath if guess.prominence > BEYOND_NOISE), default=None)
    is_clocked = bool(best) or any(guess.prominence > BEYOND_NOISE for guess in raw)
    return Survey(raw + beneath, is_clocked, rest is not None, best, is_keyed)
