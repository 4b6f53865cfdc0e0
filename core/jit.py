"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from pfdemod.core.compiled.cache import KernelCache
from pfdemod.core.heap import keep_freed_memory

keep_freed_memory()  # kernels and their callers make many arrays that live for microseconds

Function = TypeVar("Function", bound=Callable[..., Any])

# numpy's error model drops the zero check from each division, which would stop loops from vectorising.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk and release the GIL."""
    return cast(Function, _cached(njit(**_OPTIONS)(function)))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered and fused, so that they vectorise. NaN keeps its meaning."""
    return cast(Function, _cached(njit(fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function)))


def inline_kernel(function: Function) -> Function:
    """A piece of other kernels, compiled into each of them."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = KernelCache(dispatcher)  # where `enable_caching` would put numba's own
    return dispatcher
