"""Wide I/Q: every signal in it is found, followed, and decoded in a channel of its own."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.decision.inputs import as_labels, as_reals
from pfdemod.core.dsp.filter_bank import STEP, FilterBank
from pfdemod.core.dsp.lines import turn_back
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.survey.clicks import HARMFUL, remove_clicks
from pfdemod.core.survey.detector import Detector
from pfdemod.core.survey.extents import Extent
from pfdemod.receiver.band_channel import Channel, MakeDecoder
from pfdemod.receiver.band_channels import MAX_SIGNALS, Channels
from pfdemod.receiver.finder import Finder
from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.link import Link
from pfdemod.receiver.output import Frame, Reception, Signal, nothing
from pfdemod.receiver.settings import MAX_BAND_RATE, ReceiverSettings
from pfdemod.receiver.tuner import Tuner

SPECTRUM_BINS = 512


class Band:
    """Has a link's methods. Its receptions carry frames, and no bits. `make` gives a channel's decoder."""

    def __init__(self, settings: ReceiverSettings, index: int, make: MakeDecoder = Finder) -> None:
        if settings.channels != 2:
            raise SettingsError(f"channels = {settings.channels}, but a band is searched in I/Q, which has 2")
        if not settings.sample_rate or settings.sample_rate > MAX_BAND_RATE:
            raise SettingsError(f"searching a band needs a sample_rate, of at most {MAX_BAND_RATE:,.0f}")
        self._rate = settings.sample_rate
        self._input = Tuner(self._rate, self._rate, 2)  # at this baud it only makes floats of the samples
        self._channels = Channels(settings, self._rate, make)
        self._given = FrameLog(self._rate)  # by `peek` too
        self._waiting: list[Frame] = []
        self._index = self._looked_to = index
        self._channels.begin(index)

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_reals(samples, 2)
        if labels is not None and (as_labels(labels, len(reals)) >= 0).any():
            raise DataError("labels belong to symbols, but a band's input is samples")
        self._push(reals)
        return self._reception()

    def peek(self) -> list[Frame]:
        """Only what no earlier look saw whole: each new reading is another chance for a false frame."""
        if self._looked_to < self._index:
            since, self._looked_to = self._looked_to - STEP * self._channels.bank.hop, self._index
            self._give([frame for frame in self._channels.peek() if frame.input_stop > since])
        return self._reception().frames

    def flush(self) -> Reception:
        self._give(self._channels.flush())
        self._begin(self._index)
        return self._reception()

    def skip(self, n: int) -> None:
        if n <= self._channels.bank.hop:  # it is filled in, so that the decoders run on
            self._push(np.zeros((n, 2), np.float32))
            return
        self._give(self._channels.flush())
        self._begin(self._index + n, lost=n)

    def restart(self, index: int) -> None:
        self._give(self._channels.flush())
        self._given, self._channels.log = FrameLog(self._rate), FrameLog(self._rate)
        self._begin(index)

    @property
    def lead(self) -> Link | None:
        return channel.decoder.lead if (channel := self._leading) else None

    @property
    def _leading(self) -> Channel | None:
        """Of the signals that are on the air now, the one that last gave a frame."""
        proven = (channel for channel in self._channels.running if channel.has_given_frames)
        return min(proven, key=lambda channel: channel.fruitless, default=None)

    @property
    def state(self) -> str:
        if any(channel.decoder.state == "locked" for channel in self._channels.running):
            return "locked"
        return "no-signal" if self._channels.bank.row else "untrained"

    def stats(self) -> dict[str, Any]:
        ignored = self._channels.ignored
        hint = f"{ignored} of the band's signals wait their turn, since {MAX_SIGNALS} are decoded at once."
        channel, lead = self._leading, self.lead
        return (lead.stats(channel.tuned) if channel and lead else {}) | {
            "active_signals": self._channels.active,
            "ignored_signals": ignored,
            "ignored_seconds": round(self._channels.ignored_seconds, 2),
            "invalid": self._input.invalid,
            "hint": hint if ignored else None,
        }

    def signals(self) -> list[Signal]:
        """From the lowest frequency up."""
        signals = sorted(self._channels.signals(), key=lambda signal: signal.carrier or 0)
        return [replace(each, flags=f"{each.flags} --carrier {each.carrier:z.0f}") for each in signals]

    def spectrum(self) -> Floats:
        """The last quarter second's power in dB, from -rate/2 to rate/2. White noise gives its variance."""
        power = self._channels.power
        starts = np.linspace(0, len(power), min(SPECTRUM_BINS, len(power)) + 1).astype(int)
        means = np.add.reduceat(power, starts[:-1]) / np.diff(starts)
        spectrum: Floats = (10 * np.log10(means + 1e-30)).astype(np.float32)
        return spectrum

    def _begin(self, index: int, lost: int = 0) -> None:
        self._index = self._looked_to = index
        self._channels.begin(index, lost)

    def _push(self, reals: NDArray[Any]) -> None:
        self._index += len(reals)
        for floats in self._input.push(reals):
            self._give(self._channels.push(floats.view(np.complex64).ravel()))

    def _give(self, frames: list[Frame]) -> None:
        self._waiting += self._given.fresh(frames)

    def _reception(self) -> Reception:
        reception = nothing(0, self._index)
        reception.frames.extend(self._waiting)
        self._waiting = []
        return reception


def warm_up() -> None:
    """Calls a band's own kernels, on FM by noise. Those of its decoders are not among them."""
    bank = FilterBank(48_000, blanks=True)
    detector = Detector(bank.size, bank.bin_hz)
    noise = np.random.default_rng(0).standard_normal(2 * bank.size * STEP, np.float32).view(np.complex64)
    for step in bank.push(noise + 10 * turn_back(np.ones_like(noise), noise.real.cumsum(dtype=float) / 20)):
        for sighting in detector.see(step):
            remove_clicks(step, Extent(sighting.low, sighting.high, HARMFUL), bank.bin_hz)
