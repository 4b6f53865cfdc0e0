"""Checks a caller's arrays once, before anything has changed."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.arrays import Doubles, Labels
from pfdemod.core.errors import DataError
from pfdemod.core.jit import inline_kernel, kernel

_LARGEST = 1e150
_STRIDE = 32
_INT8 = np.dtype(np.int8)


def as_reals(samples: ArrayLike, channels: int) -> NDArray[Any]:
    """(n, channels) of some real type, without a copy where none is needed."""
    given = reals = _as_array("samples", samples)
    kind = given.dtype.kind
    if kind not in "fiuc":
        raise DataError(f"samples must be real or complex numbers, not {given.dtype}")
    if given.ndim == 1:
        reals = given[:, None] if len(given) else np.empty((0, channels))
    if reals.ndim == 2 and reals.dtype.kind == "c":
        reals = np.ascontiguousarray(reals).view(reals.real.dtype)
    if reals.ndim != 2 or reals.shape[1] != channels:
        raise DataError(
            f"samples of shape {given.shape} and type {given.dtype} do not fit channels = {channels}: "
            f"give (n, {channels}) reals, or set channels to suit. A complex value counts as two."
        )
    return reals


def as_labels(labels: ArrayLike, count: int) -> Labels:
    some = as_labels_if_any(labels, count)
    return np.full(count, -1, _INT8) if some is None else some


def as_labels_if_any(labels: ArrayLike, count: int) -> Labels | None:
    """None if every symbol is unknown, as in most short calls."""
    given = _as_array("labels", labels)
    if given.shape != (count,):
        raise DataError(f"labels of shape {given.shape} do not fit {count} symbols: give one for each")
    if given.dtype is _INT8 or not count:
        narrow = given.astype(_INT8)  # a copy, so that kernels see one kind of array
    elif given.dtype.kind in "iub":
        narrow = np.where(given > 1, 2, np.where(given < -1, 2, given)).astype(_INT8)
    else:
        raise DataError(f"labels must be integers, not {given.dtype}")
    if (highest := _highest(narrow)) > 1:
        first = int(np.argmax((narrow > 1) | (narrow < -1)))
        raise DataError(f"labels[{first}] = {given[first]}, but a label is 0, 1, or -1 for unknown")
    return narrow if highest >= 0 else None


def usable(samples: Doubles) -> NDArray[np.bool_]:
    """Which symbols are finite, and small enough that their squares are too."""
    small = np.abs(samples) < _LARGEST
    return np.ones(len(samples), bool) if small.all() else np.logical_and.reduce(small, 1)


@inline_kernel
def next_known(labels: Labels, start: int) -> int:
    """The first row from `start` on that has a label, or else the end. It passes over most in strides."""
    while start + _STRIDE <= len(labels) and labels[np.uint64(start)] < 0:
        known = np.uint8(0)
        for i in range(_STRIDE):
            known |= np.uint8(labels[np.uint64(start + i)] >= 0)
        if known:
            break
        start += _STRIDE
    while start < len(labels) and labels[np.uint64(start)] < 0:
        start += 1
    return start


def _as_array(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise DataError(f"{name} do not form an array: {error}") from error


@kernel
def _highest(labels: Labels) -> int:
    """What is below -1 counts as high."""
    highest = np.uint8(0)
    for i in range(len(labels)):
        highest = max(highest, np.uint8(labels[i] + 1))
    return int(highest) - 1
