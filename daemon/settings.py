"""The demodulator daemon's settings, checked once where they enter."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.endpoints import is_local, is_loopback
from pfdemod.daemon.service.settings import InputSettings, ServiceSettings
from pfdemod.protocols.formats import Format, NativeFormat
from pfdemod.protocols.gnuradio import GnuRadioFormat
from pfdemod.protocols.messages import Samples, check_stream_name, decode_samples
from pfdemod.receiver.settings import ReceiverSettings

InputFormat = Literal["pfdemod", "gnuradio"]


@dataclass(frozen=True, kw_only=True)
class SampleInput(InputSettings):
    input_format: InputFormat = "pfdemod"
    # What GNU Radio's messages leave unsaid.
    dtype: str = "float"
    channels: int | None = None
    stream: str = "gnuradio"

    def __post_init__(self) -> None:
        try:
            check_stream_name(self.stream)
        except DataError as error:
            raise SettingsError(str(error)) from None
        self.message_format()

    def message_format(self) -> Format[Samples]:
        if self.input_format == "gnuradio":
            channels = ReceiverSettings.channels if self.channels is None else self.channels
            return GnuRadioFormat(self.dtype, channels, self.stream)
        return NativeFormat("samples", decode_samples)


@dataclass(frozen=True, kw_only=True)
class DaemonSettings(ServiceSettings):
    receiver: ReceiverSettings = field(default_factory=ReceiverSettings)
    streams: Mapping[str, ReceiverSettings] = field(default_factory=dict)  # in place of `receiver`
    state: Path | None = None
    save_seconds: float = 30.0
    bits_output: str | None = None
    kiss_port: int | None = None
    kiss_host: str = "127.0.0.1"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kiss_port and not any(each.finds_frames for each in (self.receiver, *self.streams.values())):
            raise SettingsError("kiss-port serves frames, so it needs framing or satellite")
        if self.insecure:
            return
        if self.kiss_port and not is_loopback(self.kiss_host):
            raise SettingsError(f"KISS has no keys, so kiss-host = {self.kiss_host!r} takes --insecure")
        if self.bits_output and not is_local(self.bits_output):
            raise SettingsError(
                f"GNU Radio has no keys, so bits-output = {self.bits_output!r} takes --insecure"
            )

    def receiver_for(self, stream: str, channels: int, sample_rate: float | None) -> ReceiverSettings:
        """A stream's settings, completed by what its messages say."""
        settings = self.streams.get(stream, self.receiver)
        # Symbols need no rate, and a change in it must not disturb them.
        sample_rate = (sample_rate or settings.sample_rate) if settings.takes_signal else None
        if settings.takes_signal and sample_rate is None:
            raise SettingsError("a modulation needs sample_rate, in the samples header or in the settings")
        return replace(settings, channels=channels, sample_rate=sample_rate)
