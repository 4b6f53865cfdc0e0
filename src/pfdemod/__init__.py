"""A demodulator that learns its decision rule from the channel."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pfdemod.core.demodulator import Decisions, Demodulator
    from pfdemod.core.errors import DataError, SettingsError

__all__ = ["DataError", "Decisions", "Demodulator", "SettingsError"]

# Loaded on first use, so that `pfdemod --help` does not wait for numba.
_HOMES = {
    "DataError": "core.errors",
    "Decisions": "core.demodulator",
    "Demodulator": "core.demodulator",
    "SettingsError": "core.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
