"""A frame or a signal with its UTC and radio frequency, as `decode` and the daemon both give them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pfdemod.protocols import kiss
from pfdemod.protocols.framings.display import SENSOR, fields_text, frame_text
from pfdemod.protocols.timeline import Mark, Timeline, as_utc
from pfdemod.receiver.output import Frame

NOT_AMATEUR = ("ais", "hdlc", "pocsag", "rs41", "dfm", SENSOR)

Origin = Mapping[str, str]  # a frame's `stream` or `file`


@dataclass(frozen=True, slots=True)
class Record:
    frame: Frame
    utc_ns: int | None  # of its start
    frequency: float | None
    is_dated_truly: bool = True  # not by the clock at which a recording was played

    @classmethod
    def of(cls, frame: Frame, timeline: Timeline, channels: int, is_dated_truly: bool = True) -> Self:
        mark = timeline.at(frame.input_index)
        return cls(frame, mark.time_ns, _frequency(mark, frame.carrier, channels), is_dated_truly)

    @property
    def text(self) -> str:
        text = frame_text(self.frame.framing, self.frame.data, self.frequency, self.frame.fields)
        others = " or ".join(each.framing_full for each in self.frame.alternatives)
        return f"{text} [in doubt: may be {others}]" if others else text

    @property
    def gloss(self) -> str | None:
        """What it says, in one line, where `text` is in a notation of its own."""
        line = fields_text(self.frame.fields) if self.frame.fields else None
        return None if line is None or self.text.startswith(line) else line

    @property
    def is_for_packet_programs(self) -> bool:
        """They take whatever comes over KISS for amateur radio's, and an igate would pass it on."""
        return self.frame.framing not in NOT_AMATEUR

    def facts(self) -> dict[str, Any]:
        return _known(self.utc_ns, self.frequency) | self.frame.facts() | {"text": self.text}

    def json_line(self, **source: str) -> bytes:
        """It starts with the `file` or the `stream`."""
        time = None if self.frame.time is None else round(self.frame.time, 6)
        fields = {**source, "time": time, "frame": self.frame.data.hex(), **self.facts()}
        return json.dumps(fields).encode() + b"\n"

    def kiss_entry(self) -> bytes:
        return kiss.encode_for_file(self.frame.data, self.utc_ns)


def placed(signal: Mapping[str, Any], timeline: Timeline, channels: int, now: int) -> dict[str, Any]:
    """One of the stats' signals, with when and where it was last heard. `now` is the next input sample."""
    mark = timeline.at(now - round(signal["heard_age"] * (timeline.rate or 0)))
    return {**signal, **_known(mark.time_ns, _frequency(mark, signal["carrier"], channels))}


def _frequency(mark: Mark, carrier: float | None, channels: int) -> float | None:
    """In audio the carrier is a pitch, which says nothing of where the signal lies beside the dial."""
    if mark.frequency is None:
        return None
    return round(mark.frequency + (carrier if carrier and channels > 1 else 0.0), 1)


def _known(utc_ns: int | None, frequency: float | None) -> dict[str, Any]:
    fields = {"utc": as_utc(utc_ns), "frequency": frequency}
    return {key: value for key, value in fields.items() if value is not None}
