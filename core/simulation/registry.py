"""Every channel of symbols, by its name."""

from dataclasses import fields, replace

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.channels import CHANNELS, Channel
from pfdemod.core.simulation.memory_channels import MEMORY_CHANNELS


def make_channel(name: str, **parameters: float) -> Channel:
    """A ready channel with some of its parameters changed."""
    channel = {**CHANNELS, **MEMORY_CHANNELS}[name]
    known = [field.name for field in fields(channel)]
    for parameter in parameters:
        if parameter not in known:
            raise SettingsError(f"the {name} channel has no {parameter}; it takes {', '.join(known)}")
    return replace(channel, **parameters)
