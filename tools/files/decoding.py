"""`pfdemod decode`: each source through a receiver of its own."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.daemon.sources.opening import open_source
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sources import files_of
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.listening import Listening
from pfdemod.tools.files.outputs import WriteError
from pfdemod.tools.files.relay import relay
from pfdemod.tools.files.results import Results, Wanted
from pfdemod.tools.overwriting import guard_outputs

log = logging.getLogger(__name__)


def decode(sources: Sequence[str], given: dict[str, Any], reading: ReadOptions, wanted: Wanted) -> int:
    """`given` holds the receiver's settings that the user named. Return the exit status."""
    settings = ReceiverSettings(**given)
    is_taught = bool(reading.labels or settings.sync or settings.blind)
    # Raw samples with a framing and no rate can only be symbols. Of anything else, the source tells.
    may_search = not (is_taught or (settings.framing and reading.dtype and not settings.sample_rate))
    is_signal = settings.takes_signal or may_search
    reading = replace(
        reading,
        channels=given.get("channels"),
        sample_rate=settings.sample_rate,
        symbols=not is_signal,
        bpsk_baud=next((mode.baud for mode in settings.modes if mode.modulation == "bpsk"), None),
        real_channels=1 if is_signal else settings.channels,
    )
    with ExitStack() as closing:

        @cache
        def results_of(frames: bool) -> Results:
            if results_of.cache_info().currsize:
                raise SettingsError(
                    "one source holds symbols and another a radio's signal. Decode them apart."
                )
            results = Results(wanted, frames, closing)
            _check_usage(sources, settings, reading, wanted, results)
            if wanted.kiss_port is not None:
                _serve_kiss(wanted.kiss_port, sources, results, closing)
            return results

        if settings.takes_signal or settings.framing or not may_search:
            results_of(settings.finds_frames)
        return max(_try_source(source, settings, reading, results_of) for source in sources)


def _check_usage(
    sources: Sequence[str], settings: ReceiverSettings, reading: ReadOptions, wanted: Wanted, results: Results
) -> None:
    if len(sources) > 1 and (results.per_symbol or reading.labels):
        raise SettingsError(
            "bits, llr values and labels go with one file. For several, give --framing or --json."
        )
    if wanted.kiss_port is not None and not results.gives_frames:
        raise SettingsError("--kiss-port serves frames, so it needs --framing or --satellite")
    if wanted.frame_starts and not settings.sync:
        raise SettingsError("--frame-starts tells where the sync word is, so it needs --sync and --frame")
    if (
        wanted.llr
        and results.gives_frames
        and not (settings.modes or settings.blind or settings.sync or reading.labels or settings.framing)
    ):
        raise SettingsError("a search gives frames only. For llr values give --modulation and --baud.")
    if wanted.form and results.gives_frames:
        raise SettingsError("--format is for bits. Frames come as monitor lines, or with --json.")
    if wanted.plot:
        from pfdemod.tools.files.plot import check_plot

        check_plot(wanted.plot, sources)
    inputs = [path for name in (*sources, reading.labels) if name for path in files_of(name)]
    guard_outputs(inputs, out=wanted.out, llr=wanted.llr, frame_starts=wanted.frame_starts, plot=wanted.plot)


def _serve_kiss(port: int, sources: Sequence[str], results: Results, closing: ExitStack) -> None:
    from pfdemod.daemon.kiss_server import serve_in_background

    server = closing.enter_context(serve_in_background(port))
    results.forward = server.send
    if Path(sources[0]).is_file():
        log.info("Waiting for a KISS client, since a file is over in a moment")
        server.wait_for_client()


def _try_source(
    source: str, settings: ReceiverSettings, reading: ReadOptions, results_of: Callable[[bool], Results]
) -> int:
    """A bad source costs only itself."""
    try:
        with open_source(source, reading) as recording:
            fitted = _fit(settings, recording)
            _decode_source(source, recording, fitted, results_of(fitted.finds_frames))
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        log.error("Error: %s: %s", error.filename or source, error.strerror or error)
        return 1
    except (DataError, SettingsError) as error:
        log.error("Error: %s: %s", source, error)
        return 2 if isinstance(error, SettingsError) else 1
    return 0


def _fit(settings: ReceiverSettings, recording: Recording) -> ReceiverSettings:
    settings = replace(settings, channels=recording.channels, sample_rate=recording.sample_rate)
    settings = settings if recording.labelled else settings.searching_if_untaught()
    if settings.takes_signal:
        if recording.sample_rate is None:
            raise SettingsError("it does not state its sample rate: give --sample-rate")
        if recording.labelled:
            raise SettingsError("labels belong to symbols, and --modulation is for oversampled signal")
    elif not (recording.labelled or settings.sync or settings.blind or settings.framing):
        raise SettingsError(
            "there is nothing to learn from. For symbols give --labels, --sync with --frame, or --blind; "
            "for a radio's signal, --sample-rate."
        )
    return settings


def _decode_source(source: str, recording: Recording, settings: ReceiverSettings, results: Results) -> None:
    for mode in settings.wanted_modes:
        if mode not in settings.modes:
            log.warning("%s: its sample rate cannot carry the transmitter at %g baud", source, mode.baud)
    listening = Listening(source, recording, Receiver.of(settings), results)
    try:
        relay(_with_progress(recording), listening.take)
    except (KeyboardInterrupt, SystemExit):
        listening.summarise()
        raise
    listening.summarise()


def _with_progress(recording: Recording) -> Iterator[Block]:
    """A bar, on a terminal that the results do not go to."""
    if not recording.length or not sys.stderr.isatty() or sys.stdout.isatty():
        yield from recording.blocks
        return
    with click.progressbar(length=recording.length, file=sys.stderr) as bar:
        for block in recording.blocks:
            yield block
            bar.update(len(block.samples))
