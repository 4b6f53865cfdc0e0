"""The fractal features of a frame.

Eight nested ovals are sampled at 1,024 angles. F1 is the brightness on each oval, and F2 the lit length of
the ray out to it. Each is cut into eight sectors, A from F1 and B from F2, and k·n^(-β) is fitted to the
power spectrum of each oval in each sector. The four 8×8 matrices βA, KA, βB and KB give three numbers each.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.gdv.corona import Corona, find_corona
from pfdemod.core.gdv.frames import Pixels, as_frame, full_scale
from pfdemod.core.gdv.kernels import ray_profiles, sample_rays
from pfdemod.core.gdv.names import FEATURES
from pfdemod.core.gdv.ovals import directions
from pfdemod.core.jit import kernel, summing_kernel

OVALS, SECTORS, ANGLES = 8, 8, 1024
SECTOR_ANGLES = ANGLES // SECTORS
HARMONICS = np.arange(1, SECTOR_ANGLES // 2)
STEPS_PER_OVAL = 10

# Every spectrum lies on white noise of this deviation, as a share of the ring's contrast (F1) and of the
# inner radius (F2). So a constant column has β = 0, and one that is nearly constant has a β near 0.
NOISE_FLOOR = 1e-3
# A spread is divided by at least this mean, or a β near 0 would make it wild. K is never near its own 0.
_LEAST_MEANS = np.array([0.05, 0, 0.05, 0])
# _LINE @ ln P is the least-squares (β, ln k) of ln P = ln k - β ln n.
_LINE = np.linalg.pinv(np.column_stack([-np.log(HARMONICS), np.ones(HARMONICS.size)]))


@dataclass(frozen=True)
class Measurement:
    corona: Corona
    spectra: Floats  # (2, OVALS, SECTORS, HARMONICS): the power in A and in B
    matrices: Doubles  # (4, OVALS, SECTORS): βA, KA, βB, KB
    values: Doubles  # (12,), in the order of FEATURES

    @property
    def features(self) -> dict[str, float]:
        return dict(zip(FEATURES, self.values.tolist(), strict=True))

    @property
    def dimensions(self) -> tuple[float, float]:
        """The fractal dimension, (5 - β)/2, of the brightness (A) and of the outline (B)."""
        features = self.features
        return (5 - features["beta_a_mean"]) / 2, (5 - features["beta_b_mean"]) / 2


def measure(pixels: Pixels) -> Measurement:
    """Measure a grey frame, uint8 or uint16. Raises `DataError`, with the reason, if it has no corona."""
    pixels = as_frame(pixels)
    corona = find_corona(pixels)
    contrast = (corona.ring - corona.background) / full_scale(pixels)
    spectra = power_spectra(_profiles(pixels, corona), floors=(NOISE_FLOOR * contrast, NOISE_FLOOR))
    matrices = fit_power_laws(spectra)
    sigmas = np.linalg.svdvals(matrices)[:, 0]
    return Measurement(corona, spectra, matrices, _summarise(matrices, sigmas))


def warm_up() -> None:
    """Compile the kernels for both depths of frame, or load them from the cache."""
    ring = np.abs(np.hypot(*np.mgrid[-32:32, -32:32]) - 20) < 6
    measure(ring.astype(np.uint8))
    measure(ring.astype(np.uint16))


def oval_radii(corona: Corona) -> Doubles:
    """(OVALS, ANGLES), in pixels: evenly spaced from the inner edge to the outer."""
    return corona.inner.radii(directions(ANGLES)) + np.linspace(0, corona.width, OVALS)[:, None]


def _profiles(pixels: Pixels, corona: Corona) -> Floats:
    """F1 as a share of full scale and F2 in inner radii: (2, OVALS, ANGLES)."""
    rays, inner = directions(ANGLES), corona.inner
    spacing = corona.width / (OVALS - 1)
    step, steps = spacing / STEPS_PER_OVAL, OVALS * STEPS_PER_OVAL + 1
    # Rays start one spacing inside the inner oval: light further in is specks, not corona.
    starts = inner.radii(rays) - spacing
    samples = sample_rays(pixels, inner.x, inner.y, rays, starts, step, steps, corona.background)
    units = 1 / full_scale(pixels), step / inner.mean_radius
    return ray_profiles(samples, corona.threshold, STEPS_PER_OVAL, *units)


def power_spectra(profiles: Floats, floors: tuple[float, float]) -> Floats:
    """|DFT|²/N of each oval in each sector, so that white noise gives its variance at every harmonic."""
    transforms = np.fft.rfft(profiles.reshape(2, OVALS, SECTORS, SECTOR_ANGLES), norm="ortho")
    return _floored_power(transforms, floors)


def fit_power_laws(spectra: Floats) -> Doubles:
    """βA, KA, βB and KB, a row for each oval and a column for each sector."""
    return _fit_lines(np.log(spectra), _LINE)


@kernel
def _floored_power(transforms: NDArray[np.complexfloating], floors: tuple[float, float]) -> Floats:
    power = np.empty((2, OVALS, SECTORS, HARMONICS.size), np.float32)
    for kind, oval, sector in np.ndindex(2, OVALS, SECTORS):
        transform, spectrum = transforms[kind, oval, sector], power[kind, oval, sector]
        for n in range(spectrum.size):
            spectrum[n] = transform[n + 1].real ** 2 + transform[n + 1].imag ** 2 + floors[kind] ** 2
    return power


@summing_kernel
def _fit_lines(log_spectra: Floats, line: Doubles) -> Doubles:
    matrices = np.empty((4, OVALS, SECTORS))
    for kind, oval, sector in np.ndindex(2, OVALS, SECTORS):
        log_power, beta, log_k = log_spectra[kind, oval, sector], 0.0, 0.0
        for n in range(log_power.size):
            beta += line[0, n] * log_power[n]
            log_k += line[1, n] * log_power[n]
        matrices[2 * kind, oval, sector], matrices[2 * kind + 1, oval, sector] = beta, np.exp(log_k)
    return matrices


@kernel
def _summarise(matrices: Doubles, sigmas: Doubles) -> Doubles:
    """For each matrix: the mean of its column means, their deviation over that mean, and its sigma."""
    values = np.empty((4, 3))
    for index, matrix in enumerate(matrices):
        total = squares = 0.0
        for sector in range(SECTORS):
            column = 0.0
            for oval in range(OVALS):
                column += matrix[oval, sector] / OVALS
            total, squares = total + column, squares + column**2
        mean = total / SECTORS
        spread = np.sqrt(max(squares / SECTORS - mean**2, 0)) / max(abs(mean), _LEAST_MEANS[index])
        values[index, 0], values[index, 1], values[index, 2] = mean, spread, sigmas[index]
    return values.reshape(-1)
