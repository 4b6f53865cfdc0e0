"""A model as one JSON file: names and numbers, and nothing that runs.

The fields of the rules' dataclasses are the file's keys. To rename one is to change the format.
"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from pfdemod.core.arrays import Indices
from pfdemod.core.classifiers import CLASSIFIERS
from pfdemod.core.classifiers.grey import GreyRule
from pfdemod.core.classifiers.network import NetworkRule
from pfdemod.core.classifiers.potential import PotentialRule
from pfdemod.core.errors import DataError
from pfdemod.core.gdv.model import Model, check_label
from pfdemod.core.gdv.novelty import KnownFrames

FORMAT, VERSION = "pfdemod GDV model", 1
MAX_BYTES = 64 << 20  # five times the largest model that training makes

# Training stays far inside these. A single number beyond them can make every score NaN.
LARGEST, LEAST_DIVISOR = 1e60, 1e-60

_DIVISORS = {"span", "limits", "width"}
_MATRICES = {"low", "high", "metric", "points", "hidden_weights", "output_weights"}  # other arrays are lists
_RULES = dict.fromkeys(CLASSIFIERS, GreyRule) | {"potential": PotentialRule, "network": NetworkRule}


def save_model(model: Model, path: Path) -> None:
    """Replaces the file in one step, so that a daemon never reloads half of it."""
    content = {"format": FORMAT, "version": VERSION, **_as_plain(model)}
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(content, default=_as_plain) + "\n", encoding="ascii")
    partial.replace(path)


def load_model(path: Path) -> Model:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise DataError(f"{path} is not a whole GDV model. `pfdemod gdv train` makes one.")
    if content.get("version") != VERSION:
        raise DataError(f"{path} is of a later format than version {VERSION}. Upgrade pfdemod.")
    try:
        return _model_of(content)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise DataError(f"{path} is damaged ({error!r:.200}). Train it again.") from None


def _as_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _model_of(content: dict[str, Any]) -> Model:
    labels = tuple(map(check_label, content["labels"]))
    if len(set(labels)) < max(len(labels), 2):
        raise ValueError("it needs two or more labels, each of them once")
    return Model(
        labels=labels,
        classifier=content["classifier"],
        features=tuple(content["features"]),
        rule=_part(_RULES[content["classifier"]], content["rule"]),
        known=_part(KnownFrames, content["known"]),
        steady=_part(GreyRule, content["steady"]),
    )


def _part(kind: Any, content: dict[str, Any]) -> Any:
    return kind(**{field.name: _value(field.name, field.type, content[field.name]) for field in fields(kind)})


def _value(name: str, kind: Any, content: Any) -> Any:
    """The kernels check nothing, and would first meet a fault on a frame."""
    numbers = np.array(content, np.int64 if kind == Indices else np.float64)
    is_scalar = kind in (bool, float)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} is not finite")
    if not numbers.size or numbers.ndim != (0 if is_scalar else 2 if name in _MATRICES else 1):
        raise ValueError(f"{name} cannot have the shape {numbers.shape}")
    if np.abs(numbers).max() > LARGEST or (name in _DIVISORS and numbers.min() < LEAST_DIVISOR):
        raise ValueError(f"{name} is out of range")
    return kind(numbers) if is_scalar else numbers
