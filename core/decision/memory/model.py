"""What the past says of a symbol.

    y[n] = response(bits about n) + r[n]          r[n] = sum over k of A[k] r[n - k] + e[n]

The response is an echo, perhaps bent. The predictor A explains tones and narrow noise. A potential gives
the density of e, the innovation, about each of the symbols that a neighbour may have sent.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Doubles, Indices
from pfdemod.core.decision.inputs import usable
from pfdemod.core.decision.memory.neighbour import Neighbour
from pfdemod.core.decision.memory.noise import Noise

MOST_AHEAD, MOST_BEHIND = 2, 32  # bits that can reach a sample, besides its own
MOST_IN_A_PATTERN = 5  # bits; the cost of a symbol doubles with each
MOST_IN_A_CONTEXT = 8  # bits of a pattern, where they combine in a way that no tap can stand for
_ABSURD = 1e5  # times the usual size: single precision would lose the signal under it


@dataclass(frozen=True)
class Units:
    """From the input's own units to an even number of channels, each of about unit size."""

    origin: Doubles
    sizes: Doubles

    @classmethod
    def of(cls, samples: Doubles) -> "Units":
        some = samples[:: len(samples) // 1024 + 1]
        some = some[usable(some)]
        origin = np.median(some, 0)
        sizes = np.quantile(np.abs(some - origin), 0.8, 0)
        return cls(origin, np.where(sizes > 0, sizes, 1))

    @property
    def matrix(self) -> Doubles:
        channels = len(self.sizes)
        return np.eye(channels + channels % 2, channels) / self.sizes

    @np.errstate(over="ignore", invalid="ignore")
    def convert(self, samples: Doubles) -> Doubles:
        """(channels, n), with NaN for what is no number or absurd."""
        rows = self.matrix @ (samples - self.origin).T
        rows[:, ~(np.abs(rows) < _ABSURD).all(0)] = np.nan
        return rows


@dataclass(frozen=True)
class Response:
    """The near bits form a pattern, with the newest as its lowest bit. Farther ones add linearly."""

    taps: Doubles  # (channels, MOST_AHEAD + 1 + MOST_BEHIND), from the bit farthest ahead
    lead: int  # how many of a pattern's bits come after the symbol's own
    bends: Doubles  # (channels, patterns): what the taps leave unexplained of each pattern's mean

    @property
    def span(self) -> int:
        return int(self.bends.shape[1]).bit_length() - 1

    @cached_property
    def means(self) -> Doubles:
        signs = 2.0 * (np.arange(2**self.span) >> np.arange(self.span)[:, None] & 1) - 1
        near: Doubles = self.taps[:, MOST_AHEAD - self.lead :][:, : self.span] @ signs
        return near + self.bends

    @property
    def far_taps(self) -> Doubles:
        """Those of the bits before a pattern, newest first."""
        far = self.taps[:, MOST_AHEAD - self.lead + self.span :]
        return far[:, : np.flatnonzero(far.any(0)).max(initial=-1) + 1]

    def patterns(self, signs: Doubles) -> Indices:
        found = np.convolve(signs > 0, 2 ** np.arange(self.span))
        return found[self.lead : self.lead + len(signs)]

    def linear(self, signs: Doubles) -> Doubles:
        """(channels, n). A sign is +1 or -1, or 0 where the bit is unknown."""
        taps = self.taps[:, : np.flatnonzero(self.taps.any(0)).max(initial=MOST_AHEAD) + 1]
        return np.stack([np.convolve(signs, row)[MOST_AHEAD : MOST_AHEAD + len(signs)] for row in taps])

    def to(self, signs: Doubles) -> Doubles:
        return self.linear(signs) + self.bends.take(self.patterns(signs), 1)


@dataclass(frozen=True)
class Model:
    units: Units
    response: Response
    predictor: Doubles  # (lags, channels, channels), from lag 1
    # Over this many lags each pattern has its own residuals. Beyond them all share one estimate.
    exact_lags: int
    noise: Noise
    neighbour: Neighbour | None = None
    step: float = 0.0  # by which the predictor adapts at each symbol (normalised LMS)

    def summary(self) -> dict[str, int | bool]:
        response, noise = self.response, self.noise
        return {
            "bits": response.span - 1 + response.far_taps.shape[1],
            "samples": len(self.predictor),
            "adapting": bool(self.step),
            "bursts": bool(noise.has_bursts),
            "neighbour": bool(self.neighbour),
        }

    @property
    def log_volume(self) -> float:
        """From a density in calm deviations to one in the input's units."""
        return float(np.linalg.slogdet(self.noise.whitener)[1] - np.log(self.units.sizes).sum())

    @property
    def parameters(self) -> int:
        response = self.response
        return int(
            response.means.size + np.count_nonzero(response.far_taps) + np.count_nonzero(self.predictor)
        )
