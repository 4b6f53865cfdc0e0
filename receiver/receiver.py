"""The receiver: one stream's samples in, bits and frames out."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.inputs import as_reals
from pfdemod.core.decision.settings import require_whole
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings.several import any_of
from pfdemod.receiver.framer import Framer
from pfdemod.receiver.hints import search_hint
from pfdemod.receiver.link import Link
from pfdemod.receiver.links import Links
from pfdemod.receiver.output import Frame, Reception, Signal
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.receiver.silence import Silence
from pfdemod.receiver.symbol_link import SymbolLink

if TYPE_CHECKING:
    from pfdemod.receiver.band import Band
    from pfdemod.receiver.finder import Finder

MAX_INDEX = 2**64


class Receiver:
    """Finds the signal in a radio's samples, takes out what disturbs it, and gives its bits and frames.

    sample_rate: samples a second
    channels:    reals in a sample: 1 is audio, 2 is I/Q, 4 is two antennas
    modulation:  "afsk", "fsk", "bpsk" or "dbpsk"
    baud:        symbols a second, to within 4%
    carrier:     where to look in a wide band, in Hz from its centre
    framing:     such as "ax25" or "ccsds-rs:frame-size=114"; or the table of a TOML description
    scrambler:   "g3ruh"
    satellite:   its transmitters, from `protocols.satyaml.parse`, in place of modulation, baud and framing
    index:       that of the first sample

    Without a modulation or a baud it searches for them, and for the framing. But without a `sample_rate`, or
    with `sync` or `blind`, each sample is a symbol.

    The other settings are `Demodulator`'s. Results never depend on how the stream was cut into calls.
    """

    def __init__(self, *, index: int = 0, **settings: Any) -> None:
        if unknown := settings.keys() - {field.name for field in fields(ReceiverSettings)}:
            raise SettingsError(f"there is no setting {', '.join(sorted(unknown))}")
        require_whole("index", index, 0, MAX_INDEX)
        self._open(ReceiverSettings(**settings).searching_if_untaught(), int(index))

    @classmethod
    def of(cls, settings: ReceiverSettings, index: int = 0) -> Self:
        """With just these settings: without a modulation, each sample is a symbol."""
        receiver = cls.__new__(cls)
        receiver._open(settings, index)
        return receiver

    def _open(self, settings: ReceiverSettings, index: int) -> None:
        self.settings, self._frames, self._repaired = settings, 0, 0
        self._silence = Silence()
        self._link: Link | Links | SymbolLink | Finder | Band
        self._search = _search_for(settings, index) if settings.searches else None
        if self._search:
            self._link = self._search
        elif links := [Link(settings, mode, index) for mode in settings.modes]:
            self._link = links[0] if len(links) == 1 else Links(links, settings.sample_rate or 1)
        else:
            framer = Framer(any_of(settings.framings)) if settings.framing else None
            demodulator = Demodulator(**vars(settings.for_decision(settings.channels)))
            self._link = SymbolLink(settings, demodulator, framer, index)
        # The first link's. A search has none that lasts, so this one stays untrained.
        self.demodulator = self._lead.demodulator if self._lead else Demodulator(blind=True)

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Reception:
        """Take (n, channels) samples of any real type, or complex ones with half as many columns."""
        reception = self._link.process(samples, labels)
        if self._search:
            reals = as_reals(samples, self.settings.channels)
            self._silence.see(reals, len(reals) / (self.settings.sample_rate or 1))
        self._count(reception.frames)
        return reception

    def peek(self) -> list[Frame]:
        """The frames that end in the samples still held. They will not come again, and no bit is changed.

        `process` gives a frame only once its segment is whole, which can take seconds. So call this ten
        times a second or so on a live stream, whether input goes on or stops. It costs about as much as
        a segment, and nothing if no sample is new.
        """
        frames = self._link.peek()
        self._count(frames)
        return frames

    def flush(self) -> Reception:
        """The input has ended or paused: answer what is still held."""
        reception = self._link.flush()
        self._count(reception.frames)
        return reception

    def skip(self, n: int) -> None:
        """n input samples were lost."""
        if count := _counted("n", n):
            self._link.skip(count)

    def restart(self, index: int = 0) -> None:
        """The sender began again at this input index. The training stands."""
        self._link.restart(_counted("index", index))

    @property
    def state(self) -> str:
        """As in `stats`, but cheap enough for every message."""
        return self._link.state

    @property
    def p_star(self) -> float | None:
        """Measured on idle flags and the sync words of frames, unless the demodulator has known symbols."""
        if not (lead := self._lead):
            return None
        known = lead.demodulator.p_star
        return lead.framer.p_star if known is None and lead.framer else known

    def signals(self) -> list[Signal]:
        """What a search has found so far."""
        return self._search.signals() if self._search else []

    def stats(self) -> dict[str, Any]:
        """The map that a stats message carries."""
        lead = self._lead
        stats = (lead.demodulator if lead else self.demodulator).stats() | {"hint": None} | self._link.stats()
        stats["state"] = self.state
        if stats["state"] == "no-signal":
            stats["p_implied"] = None
        if self.settings.finds_frames:
            stats |= {"frames": self._frames, "repaired": self._repaired}
        if self.settings.searches:
            stats["signals"] = list(map(asdict, signals := self.signals()))
            stats["hint"] = stats["hint"] or search_hint(signals, self._silence)
        if lead and lead.framer and stats["p_star_last"] is None:
            stats |= lead.framer.accuracy()
        return stats

    @property
    def _lead(self) -> Link | SymbolLink | None:
        return self._link if isinstance(self._link, Link | SymbolLink) else self._link.lead

    def _count(self, frames: list[Frame]) -> None:
        for frame in frames:
            self._frames += 1
            self._repaired += frame.repaired


def _search_for(settings: ReceiverSettings, index: int) -> "Band | Finder":
    """Each is loaded only when it is needed, which keeps a short job short."""
    if settings.channels == 2:
        from pfdemod.receiver.band import Band

        return Band(settings, index)
    from pfdemod.receiver.finder import Finder

    return Finder(settings, index)


def _counted(name: str, value: object) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise DataError(f"{name} = {value!r} counts samples: give a whole number, 0 or more")
    return int(value)
