"""What `gdv features` and `gdv classify` say about a frame."""

import math
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from pfdemod.core.gdv.model import Verdict
from pfdemod.core.gdv.names import FEATURES
from pfdemod.protocols.gdv.model_file import load_model
from pfdemod.tools.gdv.results import Measured, Result, print_results
from pfdemod.tools.overwriting import guard_outputs

_GEOMETRY = ("long_radius", "short_radius", "tilt_degrees", "ring_width", "dimension_a", "dimension_b")


def print_features(images: Sequence[str], as_json: bool, as_csv: bool, plots: Path | None) -> None:
    numbers = count(1)

    def result_of(frame: Measured) -> Result:
        if plots is not None:
            from pfdemod.tools.gdv.plot import plot_frame

            path = plots / f"{next(numbers):04}-{Path(frame.place.file).stem[:50]}-ovals.png"
            guard_outputs(plot=path)
            plots.mkdir(parents=True, exist_ok=True)
            plot_frame(frame, path)
        return _features_result(frame)

    print_results(images, result_of, ["centre_x", "centre_y", *_GEOMETRY, *FEATURES], as_json, as_csv)


def print_labels(model_path: Path, images: Sequence[str], as_json: bool, as_csv: bool) -> None:
    model = load_model(model_path)

    def result_of(frame: Measured) -> Result:
        return _label_result(model.classify(frame.measurement.values))

    columns = ["label", "unknown", "novelty", *(f"score_{label}" for label in model.labels)]
    print_results(images, result_of, columns, as_json, as_csv)


def _features_result(frame: Measured) -> Result:
    corona, features = frame.measurement.corona, frame.measurement.features
    oval, dimensions = corona.inner, frame.measurement.dimensions
    geometry = [oval.long, oval.short, math.degrees(oval.tilt), corona.width, *dimensions]
    lines = [
        f"centre ({oval.x:.1f}, {oval.y:.1f}), radii {oval.long:.1f} and {oval.short:.1f}, "
        f"ring {corona.width:.1f} wide, fractal dimension {dimensions[1]:.3f}",
        f"  {'':8}{'mean':>11}{'spread':>11}{'sigma':>11}",
    ]
    for name, row in zip(FEATURES[::3], frame.measurement.values.reshape(4, 3), strict=True):
        lines.append(f"  {name.removesuffix('_mean'):8}" + "".join(f"{value:11.4g}" for value in row))
    fields = {"centre": [oval.x, oval.y], **dict(zip(_GEOMETRY, geometry, strict=True)), "features": features}
    return Result("\n".join(lines), fields, [oval.x, oval.y, *geometry, *features.values()])


def _label_result(verdict: Verdict) -> Result:
    text = f"{verdict.label} ({verdict.scores[verdict.label]:.2f})"
    if verdict.unknown:
        text = (
            f"unlike any training frame (novelty {verdict.novelty:.1f}); the nearest class is {verdict.label}"
        )
    cells = [verdict.label, int(verdict.unknown), verdict.novelty, *verdict.scores.values()]
    return Result(text, verdict.as_fields(), cells)
