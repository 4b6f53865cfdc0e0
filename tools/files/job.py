"""What `decode` does with any one source, here or in a worker."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols.recordings.file_names import named_format
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.raw import parse_dtype
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.outputs import WriteError
from pfdemod.tools.files.relay import Arrivals
from pfdemod.tools.files.sink import Sink
from pfdemod.tools.text import shown

if TYPE_CHECKING:
    from pfdemod.receiver.combining.combiner import Combiner
    from pfdemod.tools.files.listening import Listening

log = logging.getLogger(__name__)

Pump = Callable[[Iterable[Block], Callable[[Arrivals], None]], None]


@dataclass
class Outcome:
    status: int = 0


@contextmanager
def costing_only_itself(source: str) -> Iterator[Outcome]:
    """A bad source is named, and sets the status. A failed output ends everything."""
    outcome = Outcome()
    try:
        yield outcome
    except (BrokenPipeError, WriteError):
        raise
    except Exception as error:
        outcome.status = 2 if isinstance(error, SettingsError) else 1
        cause = str(error) if isinstance(error, DataError | SettingsError) else f"internal error: {error!r}"
        if isinstance(error, OSError):
            source, cause = str(error.filename or source), error.strerror or str(error)
        log.error("Error: %s: %s", shown(source), cause)


@dataclass(frozen=True)
class Job:
    settings: ReceiverSettings
    reading: ReadOptions

    @classmethod
    def of(cls, given: dict[str, Any], reading: ReadOptions) -> Self:
        """`given` holds the receiver's settings that the user named."""
        settings = ReceiverSettings(**given)
        is_taught = reading.labels or settings.sync or settings.blind
        # Raw samples with a framing and no rate can only be symbols. Of anything else, the source tells.
        are_symbols = is_taught or (settings.framing and reading.dtype and not settings.sample_rate)
        is_signal = settings.takes_signal or not are_symbols
        reading = replace(
            reading,
            channels=given.get("channels"),
            sample_rate=settings.sample_rate,
            symbols=not is_signal,
            bpsk_baud=next((mode.baud for mode in settings.modes if mode.modulation == "bpsk"), None),
            real_channels=1 if is_signal else settings.channels,
        )
        return cls(settings, reading)

    @property
    def knows_its_results(self) -> bool:
        """Whether they are frames or bits. Otherwise that depends on the source."""
        return self.settings.finds_frames or self.settings.takes_signal or self.reading.symbols

    def run(self, source: str, sink: Sink, pump: Pump, path: str | None = None) -> int:
        """`path` is where the source is, if that is not its name. Returns the exit status."""
        with costing_only_itself(source) as outcome, open_source(path or source, self.reading) as recording:
            listening = self.listening(source, recording, sink)
            try:
                pump(listening.blocks(), listening.take)
            except (KeyboardInterrupt, SystemExit):
                listening.summarise()
                raise
            listening.summarise()
        return outcome.status

    def listening(
        self, source: str, recording: Recording, sink: Sink, combiner: "Combiner | None" = None
    ) -> "Listening":
        from pfdemod.tools.files.listening import Listening  # and numba, which a parent of workers is spared

        sink.expect(settings := self._fitted_to(recording, source))
        for mode in settings.wanted_modes:
            if mode not in settings.modes:
                log.warning(
                    "%s: its sample rate cannot carry the transmitter at %g baud", shown(source), mode.baud
                )
        return Listening(source, recording, settings, sink, combiner)

    def _fitted_to(self, recording: Recording, source: str) -> ReceiverSettings:
        settings = replace(self.settings, channels=recording.channels, sample_rate=recording.sample_rate)
        settings = settings if recording.labelled else settings.searching_if_untaught()
        is_taught = recording.labelled or settings.sync or settings.blind
        if settings.takes_signal or (not is_taught and self._is_from_a_radio(source)):
            if recording.sample_rate is None:
                raise SettingsError("it does not state its sample rate: give --sample-rate")
            if recording.labelled:
                raise SettingsError("labels belong to symbols, and --modulation is for oversampled signal")
        elif not (is_taught or settings.framing):
            raise SettingsError(
                "for a radio's signal give --sample-rate. For symbols there is nothing to learn from: "
                "give --labels, --sync with --frame, or --blind."
            )
        return settings

    def _is_from_a_radio(self, source: str) -> bool:
        """Only a radio's converter writes I/Q as whole numbers."""
        dtype, is_complex = parse_dtype(self.reading.dtype or named_format(Path(source))[0] or "f32")
        return is_complex and dtype.kind != "f"
