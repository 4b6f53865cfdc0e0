"""What `decode` makes of a receiver's output: frames, bits, llr values and a summary."""

import json
import logging
import select
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.display import frame_text
from pfdemod.receiver.output import Frame, Reception
from pfdemod.tools.files.outputs import STANDARD_OUTPUT, ArrayOutput, Format, Output

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """The flags of `decode` that say what to write, and where."""

    out: Path | None = None
    form: Format | None = None
    llr: Path | None = None
    frame_starts: Path | None = None
    plot: Path | None = None
    as_json: bool = False
    kiss_port: int | None = None


class Results:
    """With framing, `out` takes frames. Without, it takes bits, and JSON stats go to standard output."""

    def __init__(self, wanted: Wanted, framing: bool, closing: ExitStack) -> None:
        self._as_json, self.gives_frames = wanted.as_json, framing
        out = wanted.out or STANDARD_OUTPUT
        self._lines = Output(out if framing else STANDARD_OUTPUT)
        wants_bits = not framing and (
            wanted.out or not (wanted.as_json or STANDARD_OUTPUT in (wanted.llr, wanted.frame_starts))
        )
        self._bits = ArrayOutput(out, wanted.form) if wants_bits else None
        self._llr = ArrayOutput(wanted.llr) if wanted.llr else None
        self._starts = ArrayOutput(wanted.frame_starts) if wanted.frame_starts else None
        outputs = [self._lines if framing or wanted.as_json else None, self._bits, self._llr, self._starts]
        if len({each.path.resolve() for each in outputs if each}) < sum(map(bool, outputs)):
            raise SettingsError("two kinds of result would be mixed in one place. Give each a file.")
        self._hangups = select.poll()
        for output in filter(None, outputs):
            closing.callback(output.close)
            if output.path == STANDARD_OUTPUT:
                self._hangups.register(1, 0)  # standard output, for errors alone
        self._symbols = self._undecided = 0
        self.plot = wanted.plot
        self.forward: Callable[[bytes], None] | None = None  # takes each frame too

    @property
    def per_symbol(self) -> bool:
        return bool(self._bits or self._llr or self._starts)

    def add(self, source: str, reception: Reception) -> None:
        if self._bits:
            self._bits.append(reception.bits)
            self._undecided += int(np.count_nonzero(reception.llr == 0))
        if self._starts:
            self._starts.append(self._symbols + reception.frame_starts)
        self._symbols += len(reception.bits)
        if self._llr:
            self._llr.append(reception.llr)
        self.add_frames(source, reception.frames)

    def add_frames(self, source: str, frames: list[Frame]) -> None:
        if self.gives_frames:
            self._lines.write("".join(self._line(source, frame) + "\n" for frame in frames).encode())
        if self.forward:
            for frame in frames:
                self.forward(frame.data)

    def check_readers(self) -> None:
        """Without this, only the next result would show that a pipe's reader has gone."""
        if self._hangups.poll(0):
            raise BrokenPipeError

    def summarise(self, source: str, stats: dict[str, Any]) -> None:
        frames = stats.get("frames")
        if "signals" in stats:
            found = "".join(f"\n  {_found(each)}" for each in stats["signals"]) or ", and no signal was found"
            log.info("%s: %s%s", source, _counted(frames), found)
            return
        parts = [f"{stats['symbols']:,} symbols", _accuracy(stats)]
        parts.insert(0, _counted(frames) if self.gives_frames else stats["state"])
        if stats.get("invalid"):
            parts.append(f"{stats['invalid']:,} not finite")
        if self._undecided:
            parts.append(f"{self._undecided:,} undecided and written as 0")
        log.info("%s: %s", source, ", ".join(parts + _signal(stats)))
        if self._as_json and not self.gives_frames:
            # JSON has no infinity, and a dead channel's level is one.
            strict = json.loads(json.dumps(stats), parse_constant=lambda _: None)
            self._lines.write(json.dumps({"file": source, **strict}).encode() + b"\n")

    def _line(self, source: str, frame: Frame) -> str:
        text = frame_text(frame.framing, frame.data)
        if not self._as_json:
            # Programs that read NMEA take nothing after the checksum.
            return text + " [repaired]" * (frame.repaired and frame.framing != "ais")
        time = None if frame.time is None else round(frame.time, 6)
        return json.dumps(
            {"file": source, "time": time, "frame": frame.data.hex(), **frame.facts(), "text": text}
        )


def _counted(frames: int | None) -> str:
    return f"{frames:,} frame{'s' * (frames != 1)}"


def _found(signal: dict[str, Any]) -> str:
    carrier, flags = signal["carrier"], signal["flags"]
    place = "" if carrier is None else f" at {carrier:z,.0f} Hz"
    word = f", where {signal['word']} keeps recurring" if signal["word"] else ""
    content = (
        f"{_counted(signal['frames'])} of {signal['framing']}" if signal["frames"] else "an unknown framing"
    )
    heard = f"{signal['modulation']} {signal['baud']:.0f} baud{place}, SNR {signal['snr_db']:z.1f} dB"
    return f"{heard}: {content}{word} ({flags})"


def _signal(stats: dict[str, Any]) -> list[str]:
    parts = []
    if stats.get("baud"):
        carrier = "" if stats["carrier"] is None else f" at {stats['carrier']:z.0f} Hz"
        parts.append(f"last heard {stats['baud']:.0f} baud{carrier} with an SNR of {stats['snr_db']:.1f} dB")
    if cleaned := stats.get("cleaned_seconds"):
        parts.append(
            "removed " + " and ".join(f"{kind} for {seconds:.1f} s" for kind, seconds in cleaned.items())
        )
    if stats.get("uncovered"):
        parts.append(f"{stats['uncovered']:,} found beneath other frames")
    return parts


def _accuracy(stats: dict[str, Any]) -> str:
    if stats["p_star"] is None:
        last = stats["p_star_last"]
        return "no known symbols to measure P* on" if last is None else f"P* {last:.4f} while it was heard"
    interval = ""
    if stats.get("p_star_low") is not None:
        interval = f" ({stats['p_star_low']:.4f} to {stats['p_star_high']:.4f})"
    return f"P* {stats['p_star']:.4f}{interval} on the last {stats['p_star_n']:,} known"
