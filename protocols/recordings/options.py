"""What the user can say about a source. Light to import: no numpy."""

from dataclasses import dataclass

from pfdemod.core.decision.settings import MAX_CHANNELS, require_whole
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.timeline import Mark

MIN_RATE = 1e-3  # samples a second


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    dtype: str | None = None  # of raw samples
    channels: int | None = None  # reals in one sample
    sample_rate: float | None = None  # overrides the source's own
    labels: str | None = None  # a file of known bits
    frequency: float | None = None  # in Hz, to which the radio is tuned; overrides the source's own
    start_ns: int | None = None  # the UTC of the first sample
    own_start_wins: bool = False  # over `start_ns`
    named_origin: Mark | None = None  # what its name says, as read in the user's time zone
    gain: float | None = None  # in dB, for a radio
    symbols: bool = False  # no front end follows, so two like channels are still two
    bpsk_baud: float | None = None  # BPSK's I and Q may be alike too, and are told by their spectrum
    real_channels: int | None = None  # what to take raw reals for when `channels` is not given

    def __post_init__(self) -> None:
        if self.channels is not None:
            require_whole("channels", self.channels, 1, MAX_CHANNELS)
        if self.sample_rate is not None and not MIN_RATE <= self.sample_rate <= 1e12:
            raise SettingsError(f"sample_rate = {self.sample_rate:g} is not a number of samples a second")
        if self.frequency is not None and not 0 <= self.frequency <= 1e12:
            raise SettingsError(f"frequency = {self.frequency:g} is not a number of Hz")

    @property
    def is_signal(self) -> bool:
        """A front end is known to follow. `feed` cannot tell, and so leaves `real_channels` open."""
        return not self.symbols and self.real_channels is not None
