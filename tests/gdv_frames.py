"""Synthetic frames and a model, made once for all the GDV tests."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import numpy as np

from pfdemod.core.gdv.features import measure
from pfdemod.core.gdv.synthetic import CLASSES, random_scene, render

# Written by release 0.1.0, from `gdv gen --count 8`. Never make them again: they must open for good.
MODELS_V1 = {
    classifier: Path(__file__).parent / "protocols" / f"gdv-model-v1-{classifier}.json"
    for classifier in ("potential", "network", "adaptive-grey")
}
BLANK = np.full((480, 640), 14, np.uint8)


@cache
def frame(label="smooth", seed=100, size=(640, 480), **scene):
    rng = np.random.default_rng([seed, list(CLASSES).index(label)])
    return render(CLASSES[label], replace(random_scene(rng), **scene), rng, size)


@cache
def measured_classes(count, first_seed=0):
    """Features, (classes × count, 12), and their labels."""
    pairs = [(label, first_seed + i) for label in CLASSES for i in range(count)]
    return np.array([measure(frame.__wrapped__(*pair)).values for pair in pairs]), [
        label for label, _ in pairs
    ]


def write_video(path, frames, codec="rawvideo", pixel_format="gray"):
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate=25)
        stream.height, stream.width = frames[0].shape
        stream.pix_fmt = pixel_format
        for pixels in frames:
            if pixel_format == "pal8":
                palette = np.c_[np.full(256, 255), np.arange(256).repeat(3).reshape(256, 3)].astype(np.uint8)
                picture = av.VideoFrame.from_ndarray((pixels, palette), "pal8")
            else:
                picture = av.VideoFrame.from_ndarray(pixels, "gray").reformat(
                    format=pixel_format, **_range(pixel_format)
                )
            video.mux(stream.encode(picture))
        video.mux(stream.encode())
    return path


def _range(pixel_format):
    return {"src_color_range": "JPEG", "dst_color_range": "MPEG" if pixel_format == "yuv420p" else "JPEG"}
