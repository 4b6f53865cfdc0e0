"""The fractal features of a frame.

Eight nested ovals are sampled at 1,024 angles. F1 is the brightness on each oval, and F2 the lit length of
the ray out to it. Each is cut into eight sectors, A from F1 and B from F2, and k·n^(-β) is fitted to the
power spectrum of each oval in each sector. The four 8×8 matrices βA, KA, βB and KB give three numbers each.
"""

from dataclasses import dataclass

import numpy as np

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.gdv.corona import Corona, find_corona
from pfdemod.core.gdv.frames import Pixels, as_frame, full_scale
from pfdemod.core.gdv.kernels import lit_lengths, sample_rays
from pfdemod.core.gdv.names import FEATURES
from pfdemod.core.gdv.ovals import directions

OVALS, SECTORS, ANGLES = 8, 8, 1024
SECTOR_ANGLES = ANGLES // SECTORS
HARMONICS = np.arange(1, SECTOR_ANGLES // 2)
STEPS_PER_OVAL = 10

# Every spectrum lies on white noise of this deviation, as a share of the ring's contrast (F1) and of the
# inner radius (F2). So a constant column has β = 0, and one that is nearly constant has a β near 0.
NOISE_FLOOR = 1e-3
# A spread is divided by at least this mean, or a β near 0 would make it wild. K is never near its own 0.
_LEAST_MEANS = np.array([0.05, 0, 0.05, 0])
# ln P @ _LINE is the least-squares (β, ln k) of ln P = ln k - β ln n.
_LINE = np.linalg.pinv(np.array([-np.log(HARMONICS), np.ones(HARMONICS.size)]))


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
    return Measurement(corona, spectra, matrices, _summarise(matrices))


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
    step = spacing / STEPS_PER_OVAL
    # Rays start one spacing inside the inner oval: light further in is specks, not corona.
    starts = (rays * (inner.radii(rays) - spacing) + [[inner.x], [inner.y]]).astype(np.float32)
    strides = (rays * step).astype(np.float32)
    samples = sample_rays(pixels, starts, strides, OVALS * STEPS_PER_OVAL + 1, corona.background)
    brightness = samples[STEPS_PER_OVAL::STEPS_PER_OVAL] / full_scale(pixels)
    lengths = lit_lengths(samples, corona.threshold, STEPS_PER_OVAL) * (step / inner.mean_radius)
    return np.array([brightness, lengths], np.float32)


def power_spectra(profiles: Floats, floors: tuple[float, float]) -> Floats:
    """|DFT|²/N of each oval in each sector, so that white noise gives its variance at every harmonic."""
    sectors = profiles.reshape(2, OVALS, SECTORS, SECTOR_ANGLES)
    power = np.abs(np.fft.rfft(sectors, norm="ortho")[..., 1:-1]) ** 2
    spectra: Floats = power + np.square(floors, dtype=np.float32).reshape(2, 1, 1, 1)
    return spectra


def fit_power_laws(spectra: Floats) -> Doubles:
    """βA, KA, βB and KB, a row for each oval and a column for each sector."""
    beta, log_k = (np.log(spectra).reshape(-1, HARMONICS.size) @ _LINE).T.reshape(2, 2, OVALS, SECTORS)
    k = np.exp(log_k)
    return np.array([beta[0], k[0], beta[1], k[1]])


def _summarise(matrices: Doubles) -> Doubles:
    """Each matrix's mean column mean, their deviation over that mean, and its largest singular value."""
    columns = matrices.sum(axis=1) / OVALS
    means = columns.sum(axis=1) / SECTORS
    deviations = np.sqrt(np.square(columns - means[:, None]).sum(axis=1) / SECTORS)
    spreads = deviations / np.maximum(np.abs(means), _LEAST_MEANS)
    sigmas = np.linalg.svd(matrices, compute_uv=False)[:, 0]
    return np.array([means, spreads, sigmas]).T.ravel()
