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
        raise DataError(f"{path} is damaged ({error!r}). Train it again.") from None


def _as_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _model_of(content: dict[str, Any]) -> Model:
    return Model(
        labels=tuple(map(check_label, content["labels"])),
        classifier=content["classifier"],
        features=tuple(content["features"]),
        rule=_part(_RULES[content["classifier"]], content["rule"]),
        known=_part(KnownFrames, content["known"]),
        steady=_part(GreyRule, content["steady"]),
    )


def _part(kind: Any, content: dict[str, Any]) -> Any:
    values = {}
    for field in fields(kind):
        numbers = np.array(content[field.name], np.int64 if field.type == Indices else np.float64)
        if not np.isfinite(numbers).all():
            raise ValueError(f"{field.name} is not finite")
        values[field.name] = field.type(numbers) if field.type in (bool, float) else numbers
    return kind(**values)
