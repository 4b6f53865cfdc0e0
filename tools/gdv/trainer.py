"""From a folder of classes to a model file, and the report on it."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pfdemod.core.arrays import Doubles
from pfdemod.core.classifiers import CLASSIFIERS
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.gdv.model import check_label
from pfdemod.core.gdv.names import FEATURE_SETS
from pfdemod.core.gdv.training import Recipe, Training, check_amount, train
from pfdemod.protocols.gdv.model_file import save_model
from pfdemod.tools.gdv.batch import Place, files_under, is_hidden, warn, with_progress
from pfdemod.tools.gdv.results import Measured, measure_file

log = logging.getLogger(__name__)

FRAMES_PER_VIDEO = 50  # they are much alike, and a long video must not outweigh the rest of its class


def train_folder(
    folder: Path,
    out: Path,
    classifiers: Sequence[str] = CLASSIFIERS,
    feature_sets: Sequence[str] = FEATURE_SETS,
) -> None:
    if not out.parent.is_dir():
        raise SettingsError(f"cannot write {out}: there is no folder {out.parent}")
    files = _labelled_files(folder)
    log.info("measuring %d files", len(files))
    values, labels, sources = [], [], []
    # Copies of a file are one source, or one would be tested on the other.
    source_of: dict[tuple[str, bytes], int] = {}
    for label, file in with_progress(files, "Measuring"):
        for row in (rows := _features_of(file)):
            values.append(row)
            labels.append(label)
            sources.append(source_of.setdefault((label, rows[0].tobytes()), len(source_of)))
    if empty := sorted({label for label, _ in files} - set(labels)):
        raise DataError(f"no frame of the class {empty[0]!r} shows a corona")

    log.info("cross-validating on %d frames", len(labels))
    training = train(
        np.array(values),
        labels,
        sources,
        classifiers,
        feature_sets,
        lambda folds: with_progress(folds, "Folds"),
    )
    save_model(training.model, out)
    sources_by_class = Counter(label for label, _ in source_of)
    _print_choice(training, classifiers, feature_sets)
    _print_accuracy(training, [label for label, count in sources_by_class.items() if count < 2])
    log.info("wrote %s", out)


def _labelled_files(folder: Path) -> list[tuple[str, str]]:
    files = []
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name):
            continue
        if found := files_under(path) if path.is_dir() else []:
            files += [(check_label(path.name), file) for file in found]
        else:
            warn(Place(str(path)), "passed over, as it is not a folder of images")
    classes = len({label for label, _ in files})
    if classes < 2:
        raise DataError(
            f"{folder} needs a folder of images for each of two or more classes; it has {classes}"
        )
    check_amount(classes, len(files))
    return files


def _features_of(file: str) -> list[Doubles]:
    rows = [frame.measurement.values for frame in measure_file(file) if isinstance(frame, Measured)]
    return [rows[int(index)] for index in np.linspace(0, len(rows) - 1, min(len(rows), FRAMES_PER_VIDEO))]


def _print_choice(training: Training, classifiers: Sequence[str], feature_sets: Sequence[str]) -> None:
    if len(training.accuracies) > 1:
        print("Cross-validated accuracy, used only to choose:")
        rows = [
            [name, *(f"{training.accuracies[Recipe(name, features)]:.1%}" for features in feature_sets)]
            for name in classifiers
        ]
        _print_table([["", *feature_sets], *rows])
    classifier, feature_set = training.recipe
    features = (
        "all 12 features" if feature_set == "all" else f"{feature_set} ({', '.join(training.model.features)})"
    )
    print(f"Kept: {classifier}, on {features}")


def _print_accuracy(training: Training, lone_classes: Sequence[str]) -> None:
    confusion, labels = training.confusion, training.model.labels
    names = ", ".join(map(repr, lone_classes))
    if confusion is None:
        print(f"Accuracy: not measured. That takes a second image or video of {names}.")
        return
    print("\nFrames that had no part in the choice or the training; a row for each true class:")
    rows = [[label, *map(str, row)] for label, row in zip(labels, confusion.tolist(), strict=True)]
    _print_table([["", *labels], *rows])
    print(f"Accuracy: {training.accuracy:.1%}, the mean over the classes, on {confusion.sum():,} frames")
    if lone_classes:
        print(f"It leaves out {names}: testing a class takes a second image or video.")


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(" ", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print()
