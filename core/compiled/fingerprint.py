"""A digest of all that numba freezes into a kernel: code, constants, callees and options, in any file.

Line numbers, comments and whatever the kernel does not use are left out, so editing them compiles nothing.
"""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from enum import EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

# Their versions stand for their contents.
_LIBRARIES = {"numba": numba.__version__, "numpy": np.__version__, "math": sys.version}
_NUMBA_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


def fingerprint(*values: object) -> bytes:
    """Of kernels and their arguments' numba types. It is the same in every process."""
    compiler = _LIBRARIES, [getattr(numba.config, name) for name in _NUMBA_SETTINGS]
    return hashlib.sha256(repr(_describe((compiler, values), set())).encode()).digest()


def _describe(value: Any, seen: set[object]) -> object:
    """As plain values whose `repr` is complete. `seen` holds the functions that are described already."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, np.generic):
        return value.dtype, value.tobytes()
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, tuple | list):
        return _describe(type(value), seen), [_describe(item, seen) for item in value]
    if isinstance(value, EnumType):
        return list(map(repr, value))
    if isinstance(value, type):  # of a named tuple, the order of the fields is compiled in
        return value, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
    parts = _parts(value, seen)
    return repr(value) if parts is None else _describe(parts, seen)


def _parts(value: Any, seen: set[object]) -> tuple[object, ...] | None:
    if isinstance(value, Mapping):
        return tuple(sorted(value.items()))
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
    if is_jitted(value):
        return value.py_func, value.targetoptions, value.locals
    if isinstance(value, FunctionType):
        name = value.__module__, value.__qualname__
        if value in seen or _is_library(value.__module__):
            return name
        seen.add(value)
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = list(_used(value.__globals__, sorted(_names(value.__code__))))
        return name, value.__code__, value.__defaults__, cells, used
    if isinstance(value, numba.types.BaseTuple):
        return getattr(value, "instance_class", None), value.types
    if isinstance(value, numba.types.Dispatcher):
        return (value.dispatcher,)
    return (value.__wrapped__,) if hasattr(value, "__wrapped__") else None  # an intrinsic


def _names(code: CodeType) -> set[str]:
    """Of globals and attributes, in inner functions too."""
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


def _used(scope: Mapping[str, object], names: list[str]) -> Iterator[tuple[str, object]]:
    """What these names mean in a module, and in the modules that it reaches by them."""
    for name in filter(scope.__contains__, names):
        value = scope[name]
        if not isinstance(value, ModuleType):
            yield name, value
        elif _is_library(value.__name__):
            yield name, value.__name__
        else:
            yield name, list(_used(vars(value), [other for other in names if other != name]))


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
