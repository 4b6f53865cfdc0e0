"""Made-up GDV frames: a ring of fine radial streamers that fades outward, around a dark tilted oval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles
from pfdemod.core.gdv.ovals import Oval, directions

ANGLES = 2048
NOMINAL_HEIGHT = 480  # lengths below are pixels in a frame of this height, and scale with the frame


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What the coronas of one class share."""

    slope: float = 1.6  # β of the outline's power spectrum
    roughness: float = 0.2  # the outline's deviation, as a share of the ring's width
    streamers: float = 0.25  # the deviation of ln brightness from one streamer to the next
    fade: float = 0.6  # the share of the brightness that is gone at the tips
    gaps: int = 0
    gap_degrees: float = 14.0
    sparks: int = 3


@dataclass(frozen=True, kw_only=True)
class Scene:
    """What changes from frame to frame within a class. Levels are out of 255."""

    shift: tuple[float, float] = (0.0, 0.0)  # of the centre, from the middle of the frame
    radius: float = 70.0
    elongation: float = 1.2
    tilt: float = 0.5
    width: float = 50.0
    brightness: float = 40.0  # of the ring over the background
    background: float = 14.0
    noise: float = 0.8
    specks: int = 0

    def inner_oval(self, size: tuple[int, int]) -> Oval:
        scale, stretch = min(size) / NOMINAL_HEIGHT, self.elongation**0.5
        x, y = (side / 2 + scale * shift for side, shift in zip(size, self.shift, strict=True))
        return Oval(x, y, scale * self.radius * stretch, scale * self.radius / stretch, self.tilt)


CLASSES = {
    "smooth": Shape(slope=2.8, roughness=0.1, streamers=0.1),
    "ragged": Shape(slope=0.8, roughness=0.25),
    "broken": Shape(gaps=5),
    "sparking": Shape(sparks=24),
}


def random_scene(rng: np.random.Generator) -> Scene:
    """Off the middle, tilted and dim, as real frames are."""
    return Scene(
        shift=(rng.uniform(-60, 60), rng.uniform(-40, 40)),
        radius=rng.uniform(60, 85),
        elongation=rng.uniform(1.05, 1.4),
        tilt=rng.uniform(-np.pi / 2, np.pi / 2),
        width=rng.uniform(35, 65),
        brightness=rng.uniform(25, 60),
        background=rng.uniform(13, 15),
        specks=int(rng.integers(12)),
    )


def render(
    shape: Shape, scene: Scene, rng: np.random.Generator, size: tuple[int, int] = (640, 480)
) -> NDArray[np.uint8]:
    """One frame of `size`, (width, height). The same random state gives the same corona at any size."""
    scale, inner = min(size) / NOMINAL_HEIGHT, scene.inner_oval(size)
    reach = scale * scene.width * np.maximum(1 + shape.roughness * _power_law(shape.slope, rng), 0.05)
    brightness = scene.brightness * np.exp(shape.streamers * _streamers(rng))
    for start in rng.integers(ANGLES, size=shape.gaps):
        brightness[(start + np.arange(round(shape.gap_degrees / 360 * ANGLES))) % ANGLES] = 0
    spots = _sparks(shape.sparks, inner, rng) + _specks(scene.specks, size, rng)

    frame = scene.background + scene.noise * rng.standard_normal(size[::-1], np.float32)
    _add_ring(frame, inner, reach, brightness, shape.fade)
    for x, y, radius, peak in spots:
        box, dx, dy = _box(frame, x, y, 3 * radius * scale)
        frame[box] += peak * np.exp(-(dx**2 + dy**2) / (2 * (radius * scale) ** 2))
    return np.clip(np.rint(frame), 0, 255).astype(np.uint8)


def _add_ring(frame: NDArray[np.floating], inner: Oval, reach: Doubles, light: Doubles, fade: float) -> None:
    box, dx, dy = _box(frame, inner.x, inner.y, inner.long + 1.2 * reach.max())
    ray = np.rint(np.arctan2(dy, dx) * (ANGLES / (2 * np.pi))).astype(int) % ANGLES
    depth = np.hypot(dx, dy) - inner.radii(directions(ANGLES))[ray]
    along = depth / reach[ray]
    root, tip = np.clip(depth + 0.5, 0, 1), np.clip((1.15 - along) / 0.3, 0, 1)
    frame[box] += light[ray] * root * tip * (1 - fade * np.clip(along, 0, 1))


def _box(
    frame: NDArray[np.floating], x: float, y: float, radius: float
) -> tuple[tuple[slice, slice], Doubles, Doubles]:
    """The part of the frame within `radius` of (x, y), and each of its pixels' offsets from there."""
    rows, columns = (slice(max(0, int(at - radius)), max(0, int(at + radius) + 2)) for at in (y, x))
    dx, dy = np.arange(frame.shape[1], dtype=float)[columns], np.arange(frame.shape[0], dtype=float)[rows]
    return (rows, columns), dx[None, :] - x, dy[:, None] - y


def _power_law(slope: float, rng: np.random.Generator) -> Doubles:
    """A closed curve of unit deviation, whose power falls as n^-slope over the harmonics in a sector."""
    n = np.arange(8, 513)
    return _curve(n, n ** (-slope / 2), rng)


def _streamers(rng: np.random.Generator) -> Doubles:
    n = np.arange(60, 240)
    return _curve(n, np.ones(n.size), rng)


def _curve(
    harmonics: NDArray[np.integer], amplitudes: NDArray[np.floating], rng: np.random.Generator
) -> Doubles:
    spectrum = np.zeros(ANGLES // 2 + 1, complex)
    spectrum[harmonics] = amplitudes * np.exp(2j * np.pi * rng.random(harmonics.size))
    curve = np.fft.irfft(spectrum)
    return curve / float(curve.std())


Spot = tuple[float, float, float, float]  # x, y, radius, peak


def _sparks(count: int, inner: Oval, rng: np.random.Generator) -> list[Spot]:
    rays = directions(ANGLES).take(rng.integers(ANGLES, size=count), axis=1)
    offsets = rays * inner.radii(rays) * 1.03
    return [(inner.x + x, inner.y + y, rng.uniform(1.5, 3), rng.uniform(70, 220)) for x, y in offsets.T]


def _specks(count: int, size: tuple[int, int], rng: np.random.Generator) -> list[Spot]:
    return [(x, y, rng.uniform(0.5, 1.2), rng.uniform(30, 200)) for x, y in rng.random((count, 2)) * size]
