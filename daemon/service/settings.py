"""The settings that every service has, checked once where they enter."""

from dataclasses import dataclass, field

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.keys import ServerKeys

MIB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    endpoint: str
    prefixes: tuple[str, ...] = ()  # take only the streams whose names start so; none means all
    plain: bool = False  # without CURVE, even where the service has keys


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_message_mib: int = 16
    max_queue_mib: int = 32  # for each input
    max_streams: int = 256
    retire_seconds: float = 600.0


@dataclass(frozen=True, kw_only=True)
class ServiceSettings:
    inputs: tuple[InputSettings, ...]
    output: str
    limits: Limits = field(default_factory=Limits)
    keys: ServerKeys | None = None
    insecure: bool = False

    def __post_init__(self) -> None:
        endpoints = [source.endpoint for source in self.inputs]
        for endpoint in endpoints:
            if endpoints.count(endpoint) > 1:
                raise SettingsError(f"{endpoint} is given as an input twice")
        if self.output in endpoints:
            raise SettingsError(f"{self.output} is both an input and the output. Give each its own port.")
