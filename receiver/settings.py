"""A receiver's settings, checked once where they enter. Light to import: no numba."""

from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Literal, get_args

from pfdemod.core.decision.settings import RuleSettings, Settings
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.registry import framings_of, given_options
from pfdemod.protocols.rtl_433 import user_options
from pfdemod.protocols.satyaml import Satellite, Transmitter
from pfdemod.receiver.families.registry import BUILT_IN, FAMILIES
from pfdemod.receiver.mode import Mode, merged

MODULATIONS = ("auto", *BUILT_IN, "dbpsk")  # and those of other packages
Scrambler = Literal["g3ruh"]

MAX_RATE = 1e9
MAX_BAND_RATE = 32e6  # that is searched. Memory grows with it, by about 20 MB for each million
NARROW_RATE = 192_000  # up to which a whole input is one channel
MIN_SAMPLES_PER_SYMBOL = 2
MAX_SAMPLES_PER_SYMBOL = 1_000_000
MIN_AFSK_RATE = 6000
BAUD_TOLERANCE = 0.06
MOST_COMBINED = 8  # inputs
COMBINING_NEEDS = "joins the frames of radios, so it needs a search, or a modulation and a framing"


@dataclass(frozen=True, kw_only=True)
class ReceiverSettings(RuleSettings):
    """`channels` counts the reals in one input sample. Behind a front end 1 is audio, 2 I/Q, 4 two antennas.

    `sample_rate` may be left for the file or the stream to give; a `Receiver` with a modulation needs it.
    `framing` is kept as its text, however it was given. With a `satellite`, the rest narrow its transmitters,
    and the options that `framing` spells out replace theirs.
    """

    channels: int = Settings.channels
    modulation: str | None = None
    baud: float | None = None
    sample_rate: float | None = None
    carrier: float | None = None
    framing: str | None = None
    scrambler: Scrambler | None = None
    satellite: Satellite | None = None
    rtl_433: str | None = None  # its options, for whoever names sensors with it

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "channels", self.for_decision(self.channels).channels)
        if self.modulation not in (None, *MODULATIONS) and self.modulation not in modulations():
            raise SettingsError(f"modulation = {self.modulation!r} is not one of {', '.join(modulations())}")
        if self.scrambler not in (None, *get_args(Scrambler)):
            raise SettingsError(
                f"scrambler = {self.scrambler!r} is not one of {', '.join(get_args(Scrambler))}"
            )
        for name, lowest in ("baud", 1), ("sample_rate", 1e-3), ("carrier", -MAX_RATE):
            object.__setattr__(self, name, _hertz(name, getattr(self, name), lowest))
        if self.scrambler and not (self.framing or self.searches):
            raise SettingsError("scrambler needs framing: only frames are descrambled")
        if self.framing is not None and not (self.satellite and isinstance(self.framing, str)):
            object.__setattr__(self, "framing", "+".join(map(str, framings_of(self.framing))))
        if not isinstance(self.satellite, Satellite | None):
            raise SettingsError(
                "satellite takes what `pfdemod.protocols.satyaml.parse` makes of a file's bytes"
            )
        _ = self.framings  # they may refuse the scrambler
        if self.searches and self.sync:
            raise SettingsError("sync needs both a modulation and a baud, such as fsk and 9600")
        if self.modulation == "ook" and self.framing and not self.baud:
            raise SettingsError("a framing on ook needs its baud. For sensors and remotes give neither.")
        user_options(self.rtl_433 or "")
        if self.takes_signal:
            self._check_front_end()

    @property
    def takes_signal(self) -> bool:
        """Whether the input is a radio's samples, and not symbols."""
        return bool(self.modulation or self.satellite or self.searches)

    @property
    def searches(self) -> bool:
        """Whether it has to find the mode, or a satellite in a wide band. What is given narrows that."""
        if self.satellite:
            is_wide = self.channels == 2 and NARROW_RATE < (self.sample_rate or 0) <= MAX_BAND_RATE
            if not is_wide or self.carrier is not None or self.sync:
                return False
            return all(_rates_for(mode)[0] <= NARROW_RATE / 2 for mode in self.wanted_modes)  # fit a channel
        is_told = self.modulation not in (None, "auto") and self.baud
        return not is_told and any(each is not None for each in (self.modulation, self.baud, self.carrier))

    @property
    def hears_sensors(self) -> bool:
        """In a search of a dongle's band that nothing narrows to other signals; and in any I/Q if told."""
        is_narrowed = self.baud or self.framing or self.scrambler or self.satellite
        is_band = (self.sample_rate or 0) > NARROW_RATE and self.modulation in (None, "auto", "fsk")
        return (
            self.searches and self.channels == 2 and not is_narrowed and (is_band or self.modulation == "ook")
        )

    @property
    def finds_frames(self) -> bool:
        return bool(self.framing or self.satellite or self.searches)

    @property
    def can_be_combined(self) -> bool:
        return self.takes_signal and self.finds_frames

    @property
    def framings_to_try(self) -> tuple[Framing, ...]:
        """In a search; none stands for all. HDLC is tried both plain and scrambled, unless that was said."""
        if self.scrambler:
            return self.framings or framings_of("ax25:scrambler=g3ruh")
        scrambled = (
            each.with_options({"scrambler": "g3ruh"})
            for each in self.framings
            if each.name in ("ax25", "hdlc")
        )
        return tuple(dict.fromkeys((*self.framings, *scrambled)))

    @property
    def framings(self) -> tuple[Framing, ...]:
        """Those of `framing`, with the scrambler."""
        framings = () if self.framing is None else framings_of(self.framing)
        try:
            return tuple(
                each.with_options({"scrambler": self.scrambler} if self.scrambler else {})
                for each in framings
            )
        except SettingsError:
            raise SettingsError(
                f"scrambler = {self.scrambler!r} has no use with framing = {self.framing!r}"
            ) from None

    @property
    def modes(self) -> tuple[Mode, ...]:
        """One for each link that the sample rate can carry."""
        return tuple(mode for mode in self.wanted_modes if self.carries(mode))

    @property
    def wanted_modes(self) -> tuple[Mode, ...]:
        if not self.satellite:
            is_told = self.modulation and self.baud and not self.searches
            return (Mode(str(self.modulation), self.baud or 0, self.framings),) if is_told else ()
        return merged(Mode(each.modulation, each.baud, (each.framing,)) for each in self.transmitters)

    @property
    def transmitters(self) -> tuple[Transmitter, ...]:
        """The satellite's, as the other settings narrow and change them."""
        near = [
            each
            for each in (self.satellite.transmitters if self.satellite else ())
            if self.modulation in (None, "auto", each.modulation, each.modulation.removeprefix("d"))
            and abs((self.baud or each.baud) / each.baud - 1) < BAUD_TOLERANCE
        ]
        if not self.framing:
            return tuple(near)
        chosen: list[Transmitter] = []
        for text, framing in zip(self.framing.split("+"), self.framings, strict=True):
            options = given_options(text) | ({"scrambler": self.scrambler} if self.scrambler else {})
            named = [each for each in near if each.framing.name == framing.name]
            changed = [replace(each, framing=each.framing.with_options(options)) for each in named]
            # Options that some already have select those.
            chosen += [each for each in changed if each in named] or changed
        return tuple(chosen)

    def searching_if_untaught(self) -> "ReceiverSettings":
        """Samples at a known rate, with no modulation and nothing to learn symbols from, are a radio's."""
        is_untaught = self.sample_rate and not (self.takes_signal or self.sync or self.blind)
        return replace(self, modulation="auto") if is_untaught else self

    def for_decision(self, values_per_symbol: int) -> Settings:
        """A radio gives no labels, so without a sync word the decision learns blindly."""
        chosen = {field.name: getattr(self, field.name) for field in fields(RuleSettings)}
        if (self.takes_signal or self.framing) and not self.sync:
            chosen["blind"] = True
        if self.takes_signal:
            chosen |= {"memory": False, "lookahead": 0}
        return Settings(channels=values_per_symbol, **chosen)

    def carries(self, mode: Mode) -> bool:
        return self.sample_rate is None or is_carried(mode, self.sample_rate)

    def _check_front_end(self) -> None:
        if self.satellite and not self.wanted_modes:
            raise SettingsError("none of the satellite's transmitters has this modulation, baud and framing")
        if self.channels not in (1, 2, 4):
            raise SettingsError(
                f"channels = {self.channels} fits no radio: give 1 (audio), 2 (I/Q) or 4 (two antennas)"
            )
        if self.sample_rate is None:
            return
        if self.wanted_modes and not self.modes:
            lowest, highest = _rates_for(mode := self.wanted_modes[0])
            raise SettingsError(
                f"sample_rate = {self.sample_rate:g} cannot carry {mode.modulation} at baud = {mode.baud:g}: "
                f"that needs from {lowest:g} to {highest:g} samples a second"
            )
        if self.carrier is not None and abs(self.carrier) >= self.sample_rate / 2:
            raise SettingsError(
                f"carrier = {self.carrier:g} lies outside the ±{self.sample_rate / 2:g} Hz that "
                f"sample_rate = {self.sample_rate:g} covers. Give its offset from the tuned frequency."
            )


def modulations() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*MODULATIONS, *FAMILIES)))


def is_carried(mode: Mode, sample_rate: float) -> bool:
    lowest, highest = _rates_for(mode)
    return lowest <= sample_rate <= highest


def _rates_for(mode: Mode) -> tuple[float, float]:
    lowest = max(MIN_SAMPLES_PER_SYMBOL * mode.baud, MIN_AFSK_RATE if mode.modulation == "afsk" else 0)
    return lowest, MAX_SAMPLES_PER_SYMBOL * mode.baud


def _hertz(name: str, value: object, low: float) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= MAX_RATE:
        raise SettingsError(f"{name} = {value!r} must be a number from {low:g} to {MAX_RATE:g}")
    return float(value)
