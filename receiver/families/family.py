"""One record for each kind of signal: how it is read, and how likely it makes an emission."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.cyclic import Line
from pfdemod.core.identify.view import BEYOND_NOISE, SAME_BAUD, View, harmonic
from pfdemod.core.modems.modem import Modem, Symbols
from pfdemod.protocols.framings.registry import met_on
from pfdemod.receiver.link.gauges import Measures
from pfdemod.receiver.mode import Mode

LIKELY, EXPECTED = 0.2, 0.4  # chances. The second is that of a mode which was named, or met elsewhere
AT_A_USUAL_BAUD = 12.0  # a prominence that is enough there, since there are so few
ODD_BAUD, HARMONIC, UNSEEN = 0.3, 0.25, 0.3  # chances, beside that of a plain line at a usual baud
RARE = 0.001  # a share of all signals
SHADOWED = 0.25  # of that last, for what may be only splatter
LEAST_SNR = 0.7  # the Es/N0 below which no code holds
LINE_SYMBOLS, LINE_SNRS = (
    3800,
    (10, 50),
)  # a line grows up to so many; as a square below one, and not past the other


class Guess(NamedTuple):
    chance: float
    modulation: str
    baud: float
    prominence: float = 0  # of the line that suggests it


@dataclass(frozen=True)
class Family:
    name: str
    modem: type[Modem]
    bauds: Mapping[float, float]  # the usual ones, each with its share of all signals
    widths: tuple[float, float]  # the usual ones in I/Q, in bauds
    widest: float
    clock_lines: Callable[[View], list[Line]]  # where its baud shows
    clock_strength: float  # the least prominence of that line for each symbol, at an Es/N0 of 1
    fits_audio: Callable[[View, float], float]  # the factor for a usual baud that shows no line in audio
    bears_out: Callable[[Symbols, Measures, Emission], bool] = lambda *_: True  # that an open eye is its own

    @cached_property
    def shares(self) -> dict[float, float]:
        """Its `bauds`, and those at which any framing says that it is met."""
        return {baud: RARE for baud, _ in met_on(self.name)} | dict(self.bauds)

    @cached_property
    def _manchester_bauds(self) -> list[float]:
        return [baud for baud, framing in met_on(self.name) if framing.is_manchester]

    def fit(self, emission: Emission, baud: float) -> float:
        """From 0 to 1: how well its width suits this baud."""
        if not emission.width:
            return 1
        (narrow, wide), width = self.widths, emission.width / baud
        is_possible = narrow / 2 < width < self.widest and snr_at(emission, baud) > LEAST_SNR
        return min(width / narrow, 1, wide / width) ** 2 * is_possible

    def guesses(self, view: View, met: Iterable[Mode]) -> Iterator[Guess]:
        """By its cyclic lines; and since a code reads a signal that is too weak for one, by its width."""
        lines = [line for line in self.clock_lines(view) if line.prominence > 0]
        highest = max((line.prominence for line in lines), default=1)
        for baud, prominence in lines:
            is_harmonic = any(
                harmonic(baud, each.baud) > 1 for each in lines if 3 * each.prominence > prominence
            )
            weight = (prominence / highest) ** 0.25 * (0.5 if is_harmonic else 1)
            doubled = ((each, 1) for each in self._manchester_bauds if harmonic(2 * baud, each) == 1)
            for each, share in (self._rounded(baud), 1), (self._rounded(baud / 2), HARMONIC), *doubled:
                is_usual = each in self.shares
                if (is_usual or share == 1) and (fit := self.fit(view.emission, each)):
                    needed = AT_A_USUAL_BAUD if is_usual and share == 1 else BEYOND_NOISE
                    prior = 0.5 + self.shares[each] if is_usual else ODD_BAUD
                    chance = share * weight * prior * fit**0.25 / (1 + math.exp((needed - prominence) / 1.5))
                    doubt = 1 if prominence > BEYOND_NOISE else self._unseen(view, each) ** 0.25
                    yield Guess(chance * doubt, self.name, each, prominence)
        suits = partial(self.fits_audio, view) if view.is_audio else partial(self.fit, view.emission)
        priors = {baud: UNSEEN * math.sqrt(share) * suits(baud) for baud, share in self.shares.items()}
        for baud in (mode.baud for mode in met if mode.modulation == self.name):
            priors[baud] = EXPECTED * self.fit(view.emission, baud) ** 0.5
        for baud, prior in priors.items():
            chance = prior * self._unseen(view, baud) * (SHADOWED if view.emission.is_shadowed else 1)
            yield Guess(chance, self.name, baud)

    def _unseen(self, view: View, baud: float) -> float:
        """The chance that such a signal shows no line."""
        snr, symbols = min(snr_at(view.emission, baud), LINE_SNRS[1]), min(view.seconds * baud, LINE_SYMBOLS)
        expected = self.clock_strength * symbols * snr**2 / (snr + LINE_SNRS[0])
        return math.exp(-((expected / BEYOND_NOISE) ** 2))

    def _rounded(self, baud: float) -> float:
        usual = (float(each) for each in self.shares if abs(baud - each) < SAME_BAUD * baud)
        return next(usual, float(f"{baud:.4g}"))


def snr_at(emission: Emission, baud: float) -> float:
    """Its Es/N0, if this is its baud; 0 where that cannot be known."""
    return (emission.level or 0) * (emission.width or 0) / baud
