"""The receiver: one stream's samples in, bits and frames out."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.decision.settings import require_whole
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings.several import any_of
from pfdemod.protocols.hints import hint_stats
from pfdemod.receiver.decoder import Decoder
from pfdemod.receiver.finisher import Finisher
from pfdemod.receiver.link.framer import Framer
from pfdemod.receiver.link.link import Link
from pfdemod.receiver.link.links import Links
from pfdemod.receiver.link.symbol_link import SymbolLink
from pfdemod.receiver.output import Frame, Reception, Signal
from pfdemod.receiver.sensors.burst import Namer, repeated_rows
from pfdemod.receiver.settings import ReceiverSettings

MAX_INDEX = 2**64


class Receiver:
    """Finds the signal in a radio's samples, takes out what disturbs it, and gives its bits and frames.

    sample_rate: samples a second
    channels:    reals in a sample: 1 is audio, 2 is I/Q, 4 is two antennas
    modulation:  "afsk", "fsk", "bpsk", "dbpsk" or "ook"
    baud:        symbols a second, to within 6%
    carrier:     where to look in a wide band, in Hz from its centre
    framing:     such as "ax25" or "ccsds-rs:frame-size=114"; or the table of a TOML description
    scrambler:   "g3ruh"
    satellite:   its transmitters, from `protocols.satyaml.parse`, in place of modulation, baud and framing
    index:       that of the first sample
    namer:       makes frames of sensors' bursts; by default, of the rows that repeat

    Without a modulation or a baud it searches for them, and for the framing. But without a `sample_rate`, or
    with `sync` or `blind`, each sample is a symbol.

    The other settings are `Demodulator`'s. Results never depend on how the stream was cut into calls.
    """

    def __init__(self, *, index: int = 0, namer: Namer = repeated_rows, **settings: Any) -> None:
        require_whole("index", index, 0, MAX_INDEX)
        self._open(settings_of(settings), int(index), namer)

    @classmethod
    def of(cls, settings: ReceiverSettings, index: int = 0, namer: Namer = repeated_rows) -> Self:
        """With just these settings: without a modulation, each sample is a symbol."""
        receiver = cls.__new__(cls)
        receiver._open(settings, index, namer)
        return receiver

    def _open(self, settings: ReceiverSettings, index: int, namer: Namer) -> None:
        self.settings, self._decoder = settings, _decoder_for(settings, index, namer)
        self.demodulator = self._decoder.demodulator  # the first link's. A search's stays untrained
        self._finisher, self._waiting = Finisher(settings), list[Frame]()
        self._index = self._peeked_to = index

    def process(self, samples: ArrayLike, labels: ArrayLike | None = None) -> Reception:
        """Take (n, channels) samples of any real type, or complex ones with half as many columns."""
        reception = self._decoder.process(samples, labels)
        self._index += len(np.asarray(samples))
        return self._with_fresh_frames(reception)

    def peek(self) -> list[Frame]:
        """The frames that end in the samples still held. They will not come again, and no bit is changed.

        `process` gives a frame only once its segment is whole, which can take seconds. So call this ten
        times a second or so on a live stream, whether input goes on or stops. It costs about as much as
        a segment, and nothing if no sample is new.
        """
        since, self._peeked_to = self._peeked_to, self._index
        return self._fresh(self._decoder.peek(since) if since < self._index else [])

    def flush(self) -> Reception:
        """The input has ended or paused: answer what is still held."""
        self._peeked_to = self._index
        return self._with_fresh_frames(self._decoder.flush())

    def skip(self, n: int) -> None:
        """n input samples were lost."""
        if count := _counted("n", n):
            self._index += count
            self._waiting = self._fresh(self._decoder.skip(count))

    def restart(self, index: int = 0) -> None:
        """The sender began again at this input index. The training stands."""
        self._index = self._peeked_to = _counted("index", index)
        self._waiting = self._fresh(self._decoder.restart(self._index))
        self._finisher.restart()

    @property
    def state(self) -> str:
        """As in `stats`, but cheap enough for every message."""
        return self._decoder.state

    @property
    def p_star(self) -> float | None:
        """Measured on idle flags and the sync words of frames, unless the demodulator has known symbols."""
        return self._decoder.p_star

    def signals(self) -> list[Signal]:
        """What a search has found so far."""
        return self._decoder.signals()

    def stats(self) -> dict[str, Any]:
        """The map that a stats message carries."""
        stats = hint_stats(None) | self._decoder.stats() | {"state": self.state}
        if stats["state"] == "no-signal":
            stats["p_implied"] = None
        if self.settings.finds_frames:
            stats |= {"frames": self._finisher.frames, "repaired": self._finisher.repaired}
        return stats

    def _with_fresh_frames(self, reception: Reception) -> Reception:
        if reception.frames or self._waiting:
            reception.frames[:] = self._fresh(reception.frames)
        return reception

    def _fresh(self, frames: list[Frame]) -> list[Frame]:
        earlier, self._waiting = self._waiting, []
        return earlier + self._finisher.finished(frames)


def settings_of(given: dict[str, Any]) -> ReceiverSettings:
    if unknown := given.keys() - {field.name for field in fields(ReceiverSettings)}:
        raise SettingsError(f"there is no setting {', '.join(sorted(unknown))}")
    return ReceiverSettings(**given).searching_if_untaught()


def _decoder_for(settings: ReceiverSettings, index: int, namer: Namer) -> Decoder:
    if settings.searches:
        from pfdemod.receiver.search.search import Search  # only now, which keeps a short job short

        return Search(settings, index, namer)
    if links := [Link(settings, mode, index) for mode in settings.modes]:
        return links[0] if len(links) == 1 else Links(links)
    framer = Framer(any_of(settings.framings)) if settings.framing else None
    return SymbolLink(settings, Demodulator(**vars(settings.for_decision(settings.channels))), framer, index)


def _counted(name: str, value: object) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise DataError(f"{name} = {value!r} counts samples: give a whole number, 0 or more")
    return int(value)
