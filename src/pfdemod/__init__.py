"""A receiver that finds signals by itself, and learns its decision rule from the channel."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pfdemod.core.decision.demodulator import Decisions, Demodulator
    from pfdemod.core.errors import DataError, SettingsError
    from pfdemod.daemon.client import Publisher, Subscriber
    from pfdemod.daemon.keys import ClientKeys
    from pfdemod.receiver.combining.combiner import Combiner
    from pfdemod.receiver.output import Frame, Reception
    from pfdemod.receiver.receiver import Receiver

__all__ = [
    "ClientKeys",
    "Combiner",
    "DataError",
    "Decisions",
    "Demodulator",
    "Frame",
    "Publisher",
    "Receiver",
    "Reception",
    "SettingsError",
    "Subscriber",
]

# Loaded on first use, so that `pfdemod --help` does not wait for numba.
_HOMES = {
    "ClientKeys": "daemon.keys",
    "Combiner": "receiver.combining.combiner",
    "DataError": "core.errors",
    "Decisions": "core.decision.demodulator",
    "Demodulator": "core.decision.demodulator",
    "Frame": "receiver.output",
    "Publisher": "daemon.client",
    "Receiver": "receiver.receiver",
    "Reception": "receiver.output",
    "SettingsError": "core.errors",
    "Subscriber": "daemon.client",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
