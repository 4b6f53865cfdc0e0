"""A receiver's settings, checked once where they enter. Light to import: no numba."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Literal, get_args

from pfdemod.core.decision.settings import RuleSettings, Settings
from pfdemod.core.errors import SettingsError

Modulation = Literal["afsk", "fsk", "bpsk"]
Framing = Literal["ax25"]
Scrambler = Literal["g3ruh"]

MAX_RATE = 1e9
MIN_SAMPLES_PER_SYMBOL = 2
MAX_SAMPLES_PER_SYMBOL = 1_000_000
MIN_AFSK_RATE = 6000


@dataclass(frozen=True, kw_only=True)
class ReceiverSettings(RuleSettings):
    """`channels` counts the reals in one input sample. Behind a front end 1 is audio, 2 I/Q, 4 two antennas.

    `sample_rate` may be left for the file or the stream to give; a `Receiver` with a modulation needs it.
    """

    channels: int = Settings.channels
    modulation: Modulation | None = None
    baud: float | None = None
    sample_rate: float | None = None
    carrier: float | None = None
    framing: Framing | None = None
    scrambler: Scrambler | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "channels", self.for_decision(self.channels).channels)
        for name, kind in ("modulation", Modulation), ("framing", Framing), ("scrambler", Scrambler):
            if (value := getattr(self, name)) not in (None, *get_args(kind)):
                raise SettingsError(f"{name} = {value!r} is not one of {', '.join(get_args(kind))}")
        for name, lowest in ("baud", 1), ("sample_rate", 1e-3), ("carrier", -MAX_RATE):
            object.__setattr__(self, name, _hertz(name, getattr(self, name), lowest))
        if self.scrambler and not self.framing:
            raise SettingsError("scrambler needs framing = 'ax25': only frames are descrambled")
        if self.modulation is None:
            for name in "baud", "carrier":
                if getattr(self, name) is not None:
                    raise SettingsError(f"{name} needs a modulation: afsk, fsk or bpsk")
        elif self.baud is None:
            raise SettingsError(f"modulation = {self.modulation!r} needs baud, such as 1200 or 9600")
        else:
            self._check_front_end(self.baud)

    def for_decision(self, values_per_symbol: int) -> Settings:
        """A radio gives no labels, so without a sync word the decision learns blindly."""
        chosen = {field.name: getattr(self, field.name) for field in fields(RuleSettings)}
        if (self.modulation or self.framing) and not self.sync:
            chosen["blind"] = True
        return Settings(channels=values_per_symbol, **chosen)

    def _check_front_end(self, baud: float) -> None:
        if self.channels not in (1, 2, 4):
            raise SettingsError(
                f"channels = {self.channels} fits no radio: give 1 (audio), 2 (I/Q) or 4 (two antennas)"
            )
        if self.sample_rate is None:
            return
        lowest = max(MIN_SAMPLES_PER_SYMBOL * baud, MIN_AFSK_RATE if self.modulation == "afsk" else 0)
        if not lowest <= self.sample_rate <= MAX_SAMPLES_PER_SYMBOL * baud:
            raise SettingsError(
                f"sample_rate = {self.sample_rate:g} cannot carry {self.modulation} at baud = {baud:g}: "
                f"that needs from {lowest:g} to {MAX_SAMPLES_PER_SYMBOL * baud:g} samples a second"
            )
        if self.carrier is not None and abs(self.carrier) >= self.sample_rate / 2:
            raise SettingsError(
                f"carrier = {self.carrier:g} lies outside the ±{self.sample_rate / 2:g} Hz that "
                f"sample_rate = {self.sample_rate:g} covers. Give its offset from the tuned frequency."
            )


def _hertz(name: str, value: object, low: float) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= MAX_RATE:
        raise SettingsError(f"{name} = {value!r} must be a number from {low:g} to {MAX_RATE:g}")
    return float(value)
