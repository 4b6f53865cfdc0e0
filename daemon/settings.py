"""The demodulator daemon's settings, checked once where they enter."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.endpoints import is_local, is_loopback
from pfdemod.daemon.service.settings import InputSettings, ServiceSettings
from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.daemon.sources.opening import is_udp
from pfdemod.daemon.sources.radio import Radio, host_and_port
from pfdemod.protocols.formats import Format, NativeFormat
from pfdemod.protocols.gnuradio import GnuRadioFormat
from pfdemod.protocols.messages import Samples, check_stream_name, decode_samples
from pfdemod.protocols.recordings.sides import RIGHT_SUFFIX
from pfdemod.receiver.settings import COMBINING_NEEDS, MOST_COMBINED, ReceiverSettings

InputFormat = Literal["pfdemod", "gnuradio"]
EVERY_STREAM = "all"  # the name of that group


@dataclass(frozen=True, kw_only=True)
class SampleInput(InputSettings):
    input_format: InputFormat = "pfdemod"
    # What GNU Radio's messages leave unsaid.
    dtype: str = "float"
    channels: int | None = None
    stream: str = "gnuradio"

    def __post_init__(self) -> None:
        _check_name(self.stream)
        self.message_format()

    def message_format(self) -> Format[Samples]:
        if self.input_format == "gnuradio":
            channels = ReceiverSettings.channels if self.channels is None else self.channels
            return GnuRadioFormat(self.dtype, channels, self.stream)
        return NativeFormat("samples", decode_samples)


@dataclass(frozen=True, kw_only=True)
class RadioInputSettings(InputSettings):
    radio: Radio
    stream: str

    def __post_init__(self) -> None:
        _check_name(self.stream)


@dataclass(frozen=True, kw_only=True)
class DaemonSettings(ServiceSettings, Destinations):
    # Text says why the settings at the top cannot stand without a stream's own.
    receiver: ReceiverSettings | str = field(default_factory=ReceiverSettings)
    streams: Mapping[str, ReceiverSettings] = field(default_factory=dict)  # in place of `receiver`
    state: Path | None = None
    save_seconds: float = 30.0
    bits_output: str | None = None
    combine: bool = False  # every stream that is in no other group
    groups: Mapping[str, str] = field(default_factory=dict)  # of streams

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [each.stream for each in self._radios]
        if twice := [name for name in names if names.count(name) > 1]:
            raise SettingsError(f"two radios have the stream {twice[0]!r}. Give each a name of its own.")
        if len(names) > self.limits.max_streams:
            raise SettingsError(
                f"there are {len(names)} radios, and max-streams is {self.limits.max_streams}"
            )
        if self.frame_log and self.frame_log == self.kiss_out:
            raise SettingsError("frame-log and kiss-out would be mixed in one file. Give each its own.")
        self.check_fit(self.receivers)
        self._check_groups()
        if not self.insecure:
            self._check_it_stays_local()

    @property
    def receivers(self) -> list[ReceiverSettings]:
        """All that may be needed."""
        takes_any_stream = len(self._radios) < len(self.inputs)
        top = [self.receiver] if takes_any_stream and isinstance(self.receiver, ReceiverSettings) else []
        return [*top, *self.streams.values()]

    @property
    def _radios(self) -> list[RadioInputSettings]:
        return [each for each in self.inputs if isinstance(each, RadioInputSettings)]

    def group_of(self, stream: str) -> str | None:
        """The streams of a group hear one transmitter, and are combined."""
        name = stream if stream in self.streams else stream.removesuffix(RIGHT_SUFFIX)
        return self.groups.get(name, EVERY_STREAM if self.combine else None)

    def _check_groups(self) -> None:
        if self.combine and not any(each.can_be_combined for each in self.receivers):
            raise SettingsError(f"combine {COMBINING_NEEDS}")
        for stream, group in self.groups.items():
            if not self.streams[stream].can_be_combined:
                raise SettingsError(f"the group of stream {stream!r} {COMBINING_NEEDS}")
            if list(self.groups.values()).count(group) > MOST_COMBINED:
                raise SettingsError(f"group {group!r} has over {MOST_COMBINED} streams, which is the most")

    def _check_it_stays_local(self) -> None:
        self.check_they_stay_local()
        for address in (each.endpoint for each in self._radios):
            if is_udp(address) and not is_loopback(host_and_port(address, 0)[0]):
                raise SettingsError(f"UDP has no keys, so listening on {address} takes --insecure")
        if self.bits_output and not is_local(self.bits_output):
            raise SettingsError(
                f"GNU Radio has no keys, so bits-output = {self.bits_output!r} takes --insecure"
            )

    def receiver_for(self, stream: str, channels: int, sample_rate: float | None) -> ReceiverSettings:
        """A stream's settings, completed by what its messages say."""
        name = stream if stream in self.streams else stream.removesuffix(RIGHT_SUFFIX)
        settings = self.streams.get(name, self.receiver)
        if isinstance(settings, str):
            raise SettingsError(f"it needs a [streams.NAME] table to complete the settings: {settings}")
        # Symbols need no rate, and a change in it must not disturb them.
        sample_rate = (sample_rate or settings.sample_rate) if settings.takes_signal else None
        if settings.takes_signal and sample_rate is None:
            raise SettingsError("a modulation needs sample_rate, in the samples header or in the settings")
        return replace(settings, channels=channels, sample_rate=sample_rate)


def _check_name(stream: str) -> None:
    try:
        check_stream_name(stream)
    except DataError as error:
        raise SettingsError(str(error)) from None
