"""A picture of how a frame was measured: the ovals on the image, and the spectra with their fits."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.gdv.features import ANGLES, HARMONICS, OVALS, SECTOR_ANGLES, oval_radii
from pfdemod.core.gdv.ovals import directions
from pfdemod.tools.figures import figure
from pfdemod.tools.gdv.results import Measured

_OVAL_COLOURS = colormaps["plasma"](np.linspace(0.1, 0.85, OVALS))


def plot_frame(frame: Measured, path: Path) -> None:
    spectra, (beta_a, k_a, beta_b, k_b) = frame.measurement.spectra, frame.measurement.matrices
    # A file's name may have letters that the font lacks.
    with warnings.catch_warnings(action="ignore", category=UserWarning), figure(path, 11, 3.8) as drawing:
        drawing.suptitle(str(frame.place), parse_math=False)
        image, a, b = drawing.subplots(1, 3)
        _draw_ovals(image, frame)
        _draw_spectra(a, "A, brightness", spectra[0], beta_a, k_a)
        _draw_spectra(b, "B, lit length", spectra[1], beta_b, k_b)


def _draw_ovals(axes: Axes, frame: Measured) -> None:
    corona = frame.measurement.corona
    inner, reach = corona.inner, 1.15 * (corona.inner.long + corona.width)
    # Scaled to the ring, or the sparks would leave it black.
    white = corona.background + 2 * (corona.ring - corona.background)
    axes.imshow(frame.pixels, cmap="gray", norm=PowerNorm(0.7, corona.background, white))
    x, y = directions(ANGLES)[:, None] * oval_radii(corona) + [[[inner.x]], [[inner.y]]]
    for oval, colour in enumerate(_OVAL_COLOURS):
        axes.plot(x[oval], y[oval], color=colour, linewidth=0.8)
    axes.plot(x[[0, -1], ::SECTOR_ANGLES], y[[0, -1], ::SECTOR_ANGLES], color="white", linewidth=0.5)
    axes.set(xlim=(inner.x - reach, inner.x + reach), ylim=(inner.y + reach, inner.y - reach))
    axes.set_title("Ovals and sectors")
    axes.grid(False)


def _draw_spectra(axes: Axes, title: str, spectra: Floats, beta: Doubles, k: Doubles) -> None:
    """Each oval's geometric mean over the sectors, whose fit is the mean of their fits."""
    for oval, colour in enumerate(_OVAL_COLOURS):
        axes.loglog(HARMONICS, np.exp(np.log(spectra[oval]).mean(axis=0)), ".", color=colour, markersize=2.5)
        slope = beta[oval].mean()
        fit = np.exp(np.log(k[oval]).mean()) * HARMONICS**-slope
        axes.loglog(HARMONICS, fit, color=colour, linewidth=1, label=f"{slope:.2f}")
    axes.set(title=f"{title}: mean β = {beta.mean():.2f}", xlabel="harmonic n", ylabel="power")
    axes.legend(title="β, inner to outer", ncols=4, fontsize="x-small", columnspacing=0.8, handlelength=1)
