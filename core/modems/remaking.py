"""Making a heard signal's waveform again from its symbols, so that it can be subtracted.

Nothing is assumed of the sender's filter, deviation or emphasis: its pulse is fitted by least squares.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pfdemod.core.arrays import IQ, Doubles, Floats
from pfdemod.core.dsp.clock import sample_at
from pfdemod.core.dsp.lines import follow, turn_back, unwrapped_turns
from pfdemod.core.dsp.smoothing import TINY, smooth
from pfdemod.core.dsp.spectrum import OVERSAMPLING, Spectrum

CARRIER_SPAN = 64  # symbols
MAX_OFFSET = 0.4  # bauds, by which the carrier may differ from what the modem measured
RIDGE = 1e-6


class Sent(NamedTuple):
    """Symbols at an even pace. Only the `certain` ones are fitted: the sender may be silent in the others."""

    symbols: Floats  # ±1
    certain: slice
    start: float  # the middle of the first, in samples
    period: float
    carrier: float  # in bauds


class Grid:
    """The signal's band at zero, with `steps` samples to each of its own symbols."""

    def __init__(self, samples: NDArray[Any], sent: Sent, half_width: float) -> None:
        self.sent, self.steps = sent, OVERSAMPLING * int(np.ceil(0.9 * half_width))
        self.certain = slice(sent.certain.start * self.steps, sent.certain.stop * self.steps)
        spectrum = Spectrum(samples, sent.period, keep_offset=True)
        centre = spectrum.nearest(sent.carrier * spectrum.samples_per_symbol / sent.period)
        self._count, self._frequency = len(samples), centre / spectrum.samples_per_symbol
        band = spectrum.band(centre, half_width, 1.3 * half_width, self.steps)
        times = sent.start + np.arange(len(sent.symbols) * self.steps, dtype=np.float64) * (
            sent.period / self.steps
        )
        self.heard: IQ = sample_at(band, times * (self.steps / OVERSAMPLING / spectrum.samples_per_symbol))
        self._train = np.zeros(len(times), np.float32)
        self._train[:: self.steps] = sent.symbols
        self.rough = smooth(self._train, self.steps)  # the symbols, under a triangular pulse

    def pulses(self, reach: int) -> Floats:
        """Rows that add up to the symbols under any pulse that reaches this far: linear B-splines.

        One more row lets them come slowly earlier or later, as they do if the clock was measured wrongly.
        """
        knot, count = self.steps // OVERSAMPLING, len(self.heard)
        rows = sliding_window_view(smooth(np.pad(self._train, reach * self.steps), knot), count)[::knot]
        return np.vstack((rows, np.gradient(self.rough) * np.linspace(-1, 1, count, dtype=np.float32)))

    def fit(self, rows: Floats, target: NDArray[Any]) -> NDArray[Any]:
        """The weights with which the rows come nearest to the target."""
        rows, target = rows[:, self.certain].astype(np.float64), target[self.certain]
        products = rows @ rows.T
        products += (RIDGE * products.trace() / len(rows) + TINY) * np.eye(len(rows))
        weights: NDArray[Any] = np.linalg.solve(products, rows @ target).astype(target.dtype)
        return weights

    def carrier_turns(self, heard: IQ, model: IQ | Floats) -> Doubles:
        """The phase by which `heard` slowly runs ahead of `model`."""
        line = (heard * model.conj()).reshape(-1, self.steps).sum(1).astype(np.complex64)
        # Beyond the certain symbols another station may send the same flags, so the carrier only runs on.
        sure, n = (
            follow(line[self.sent.certain], MAX_OFFSET, CARRIER_SPAN, [CARRIER_SPAN]),
            np.arange(len(line)),
        )
        straight = (sure[-1] - sure[0]) / len(sure) * n
        turns = straight + np.interp(n, n[self.sent.certain], sure - straight[self.sent.certain])
        turns += unwrapped_turns(smooth(turn_back(line, turns), CARRIER_SPAN))
        fine: Doubles = np.interp(
            (np.arange(len(heard)) + 0.5) / self.steps - 0.5, np.arange(len(turns)), turns
        )
        return fine

    def fit_phase(self, heard: IQ, frequencies: Floats) -> IQ:
        """The FM signal nearest to `heard` whose frequency is a mix of these rows, by Gauss-Newton."""
        span = CARRIER_SPAN // 4 * self.steps
        phases = np.cumsum(frequencies, axis=1) / self.steps
        quick = np.stack([row - smooth(row, span) for row in phases])
        error = unwrapped_turns(heard)
        weights = self.fit(quick, error - smooth(error, span))
        for _ in range(2):
            model = self._on_its_carrier(heard, weights @ phases)
            line = heard * model.conj()
            error = line.imag / (2 * np.pi * abs(float(line[self.certain].real.mean())) + TINY)
            weights += self.fit(quick, error - smooth(error, span))
        return self._on_its_carrier(heard, weights @ phases)

    def as_samples(self, model: IQ) -> IQ:
        """Back at the samples' own times and frequency."""
        n = np.arange(self._count, dtype=np.float64)
        symbols = (n - self.sent.start) / self.sent.period
        return turn_back(sample_at(model, symbols * (self.steps / OVERSAMPLING)), -self._frequency * n)

    def _on_its_carrier(self, heard: IQ, turns: Doubles) -> IQ:
        model = turn_back(np.ones_like(heard), -turns)
        return turn_back(model, -self.carrier_turns(heard, model))
