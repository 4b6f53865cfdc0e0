"""Synthetic classes on disk, laid out as `gdv train` takes them."""

from pathlib import Path

import numpy as np
from PIL import Image

from pfdemod.core.gdv.synthetic import CLASSES, random_scene, render
from pfdemod.tools.gdv.batch import with_progress
from pfdemod.tools.overwriting import guard_outputs


def write_classes(folder: Path, count: int, seed: int, size: tuple[int, int] = (640, 480)) -> list[Path]:
    """8-bit grey BMP files, as instruments write them. Returns their paths, class by class."""
    rng = np.random.default_rng(seed)
    paths = [folder / label / f"synthetic-{seed}-{i:04}.bmp" for label in CLASSES for i in range(count)]
    guard_outputs(frames=paths)
    for path in with_progress(paths, "Drawing"):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(render(CLASSES[path.parent.name], random_scene(rng), rng, size)).save(path)
    return paths
