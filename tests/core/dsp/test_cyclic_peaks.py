"""The detector of cyclic lines, against a plain reference."""

import numpy as np
import pytest

from pfdemod.core.identify.cyclic import NEAREST, NEIGHBOURS, _highest


def plain_highest(spectra, reach):
    sides = np.arange(NEAREST + 1, NEIGHBOURS + 1)
    peaks = []
    for row in spectra.astype(complex):
        for k in range(-reach, reach + 1):
            noise = np.mean(np.abs(row[np.r_[k - sides, k + sides]]) ** 2)
            peaks += [(abs(row[k]) ** 2 / noise, k), (abs(row[k] - row[k + 1]) ** 2 / 2 / noise, k + 0.5)]
    return max(peaks)


@pytest.mark.parametrize("frequency", [0, -31, 7.5, -0.5, 31])
@pytest.mark.parametrize("size", [0, 1, 1000])
def test_the_highest_peak_over_its_neighbours(frequency, size):
    rows = np.random.default_rng(0).normal(size=(3, 200)).view(complex)
    rows[1] += size * np.exp(2j * np.pi * frequency * np.arange(100) / 100)
    spectra = np.fft.fft(rows).astype(np.complex64)
    assert _highest(spectra, 31) == pytest.approx(plain_highest(spectra, 31), rel=1e-4)
