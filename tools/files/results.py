"""What `decode` makes of a receiver's output: frames, bits, llr values and a summary."""

import json
import logging
import select
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.records import Record
from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.receiver.output import Reception
from pfdemod.receiver.settings import ReceiverSettings
from pfdemod.tools.files.outputs import STANDARD_OUTPUT, ArrayOutput, Format, Output
from pfdemod.tools.files.summary import summary
from pfdemod.tools.progress import progress
from pfdemod.tools.text import shown

if TYPE_CHECKING:
    from pfdemod.daemon.sinks.sinks import Sinks

log = logging.getLogger(__name__)

KISS_SUFFIXES = ".kss", ".kiss"


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """The flags of `decode` that say what to write, and where."""

    out: Path | None = None
    form: Format | None = None
    llr: Path | None = None
    frame_starts: Path | None = None
    plot: Path | None = None
    as_json: bool = False
    kiss_out: Path | None = None
    destinations: Destinations = field(default_factory=Destinations)


class Results:
    """`out` takes frames, if any are sought. Otherwise it takes bits, and JSON stats go to standard output.

    `files` is their number in an archive, and None for one source that was named alone.
    """

    def __init__(self, wanted: Wanted, files: int | None, closing: ExitStack) -> None:
        self.plot = wanted.plot
        self.gives_frames: bool | None = None  # until `expect`
        self.done = self.frames = 0
        self._wanted, self._files, self._closing = wanted, files, closing
        self._lines: Output | None = None
        self._kiss_files: list[Output] = []
        self._bits: ArrayOutput | None = None
        self._llr = ArrayOutput(wanted.llr) if wanted.llr else None
        self._starts = ArrayOutput(wanted.frame_starts) if wanted.frame_starts else None
        self._sinks: Sinks | None = None
        self.are_all_delivered = True  # known once it has closed
        self._hangups = select.poll()
        self._symbols = self._undecided = 0

    def expect(self, settings: ReceiverSettings) -> None:
        """The first call chooses the outputs."""
        self._check_fit(settings)
        if self.gives_frames is None:
            self._choose_outputs(settings.finds_frames)
        elif self.gives_frames != settings.finds_frames:
            raise SettingsError("one source holds symbols and another a radio's signal. Decode them apart.")

    def open_sinks(self, settings: ReceiverSettings, is_live: bool) -> None:
        asked_for = frozenset(each.name for each in settings.framings)
        destinations = replace(self._wanted.destinations, kiss_framings=asked_for)
        if not destinations.wanted:
            return
        from pfdemod.daemon.sinks.sinks import Sinks

        def close(error_type: object, *_: object) -> None:
            self.are_all_delivered = sinks.close(is_hurried=error_type is not None)

        self._sinks = sinks = Sinks(lambda: destinations, "decode" if is_live else "files", is_live)
        self._closing.push(close)
        sinks.open()
        if sinks.kiss_server and not is_live:
            log.info("Waiting for a KISS client, since a file is over in a moment")
            sinks.kiss_server.has_client.wait()

    def advance(self, share: float) -> None:
        """Sources that are combined have no turns, and go side by side."""
        progress.share = (self.done - 1 + share) / (self._files or 1) if self.done else share

    def add_symbols(self, reception: Reception) -> None:
        if self._bits:
            self._bits.append(reception.bits)
            self._undecided += int(np.count_nonzero(reception.llr == 0))
        if self._starts:
            self._starts.append(self._symbols + reception.frame_starts)
        self._symbols += len(reception.bits)
        if self._llr:
            self._llr.append(reception.llr)

    def add_frames(self, source: str, records: list[Record]) -> None:
        self.frames += len(records)
        if self.gives_frames and self._lines:
            self._lines.write(b"".join(self._line(source, record) for record in records))
        for file in self._kiss_files:
            file.write(b"".join(record.kiss_entry() for record in records))
        if self._sinks:
            for record in records:
                self._sinks.send({"file": source}, record)

    def check_readers(self) -> None:
        """Without this, only the next result would show that a pipe's reader has gone."""
        if self._hangups.poll(0):
            raise BrokenPipeError

    def summarise(self, source: str, stats: dict[str, Any]) -> None:
        place = f"[{self.done}/{self._files}] " if self._files else ""
        log.info("%s%s: %s", place, shown(source), summary(stats, self._undecided))
        if self._lines and not self.gives_frames:
            # JSON has no infinity, and a dead channel's level is one.
            strict = json.loads(json.dumps(stats), parse_constant=lambda _: None)
            self._lines.write(json.dumps({"file": source, **strict}).encode() + b"\n")

    def _check_fit(self, settings: ReceiverSettings) -> None:
        wanted = self._wanted
        if not settings.finds_frames and (
            wanted.destinations.kiss_port is not None or wanted.kiss_out or _is_kiss(wanted.out)
        ):
            raise SettingsError("KISS carries frames, so it needs --framing or --satellite")
        wanted.destinations.check_fit([settings])
        if wanted.frame_starts and not settings.sync:
            raise SettingsError("--frame-starts tells where the sync word is, so it needs --sync and --frame")
        if wanted.llr and settings.searches:
            missing = "--carrier" if settings.satellite else "--modulation and --baud"
            raise SettingsError(f"a search gives only frames. For --llr give {missing}.")
        if wanted.form and settings.finds_frames:
            raise SettingsError("--format is for bits. Frames come as monitor lines, or with --json.")
        if wanted.as_json and _is_kiss(wanted.out):
            raise SettingsError(f"{wanted.out} would be KISS. For that and --json together, give --kiss-out.")

    def _choose_outputs(self, frames: bool) -> None:
        wanted, out = self._wanted, self._wanted.out or STANDARD_OUTPUT
        lines = bits = None
        kiss_files = [Output(path) for path in (wanted.kiss_out, out if _is_kiss(out) else None) if path]
        is_taken = STANDARD_OUTPUT in (wanted.llr, wanted.frame_starts)
        if (
            frames
            and not _is_kiss(out)
            and (wanted.out or wanted.as_json or wanted.kiss_out != STANDARD_OUTPUT)
        ):
            lines = Output(out)
        elif not frames:
            lines = Output(STANDARD_OUTPUT) if wanted.as_json else None
            bits = ArrayOutput(out, wanted.form) if wanted.out or not (wanted.as_json or is_taken) else None
        if (self._files or 0) > 1 and (bits or self._llr or self._starts):
            raise SettingsError(
                "bits and llr values go with one file. For several, give --framing or --json."
            )
        outputs = [each for each in (lines, bits, self._llr, self._starts, *kiss_files) if each]
        if len({each.path.resolve() for each in outputs}) < len(outputs):
            raise SettingsError("two kinds of result would be mixed in one place. Give each a file.")
        for output in outputs:
            self._closing.callback(output.close)
            if output.path == STANDARD_OUTPUT:
                self._hangups.register(1, 0)  # standard output, for errors alone
        self.gives_frames, self._lines, self._bits, self._kiss_files = frames, lines, bits, kiss_files

    def _line(self, source: str, record: Record) -> bytes:
        if self._wanted.as_json:
            return record.json_line(file=source)
        # Programs that read NMEA take nothing after the checksum.
        text = record.text + " [repaired]" * (record.frame.repaired and record.frame.framing != "ais")
        sources = (" + " if record.frame.is_joint else ", ").join(map(shown, record.frame.inputs or [source]))
        name = f"{sources}: " if self._files else ""
        lines = "".join(f"{name}{line}\n" for line in text.split("\n"))
        return (f"{lines}  {gloss}\n" if (gloss := record.gloss) else lines).encode()


def _is_kiss(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in KISS_SUFFIXES
