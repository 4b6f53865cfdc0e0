"""Where a simulated signal lies, which is what places a trouble in it or beside it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Band:
    centre_hz: float
    half_width_hz: float
    baud: float
    sample_rate: float
    audio: bool

    @property
    def heard_hz(self) -> tuple[float, float]:
        """The lowest and the highest frequency that the samples can hold."""
        return 0.0 if self.audio else -self.sample_rate / 2, self.sample_rate / 2

    def inside(self, share: float) -> float:
        """The frequency this far from the centre: -1 and 1 are the signal's edges."""
        return self.centre_hz + share * self.half_width_hz
