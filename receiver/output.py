"""What a receiver gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pfdemod.core.arrays import Bits, Floats, Indices
from pfdemod.protocols.framings.framing import Found


class Alternative(NamedTuple):
    frame: bytes
    framing_full: str


@dataclass(frozen=True, slots=True)
class Frame:
    data: bytes  # its check held, and is left out
    input_index: int  # the input sample where it starts
    input_stop: int  # and the one after its last
    time: float | None  # its start in seconds, where the sample rate is known
    framing: str  # its name
    framing_full: str  # with its options, as the `framing` setting takes it
    corrected: int  # symbols that were read wrongly
    repaired: bool  # whether it rests on a short check that held only after trials
    # What a modem measured on it.
    modulation: str | None = None
    baud: float | None = None
    carrier: float | None = None  # Hz from the centre; in audio, the middle of the tones
    snr_db: float | None = None
    evidence: float = math.inf  # in bits, as its framing counts it
    alternatives: tuple[Alternative, ...] = ()  # other readings of its symbols, which are as good
    fields: Mapping[str, Any] | None = field(default=None, hash=False)  # what it says, where that is known
    count: int | None = None  # of a sensor's: how often the burst repeated it
    satellite: str | None = None  # its name, where one was named
    norad: int | None = None
    inputs: tuple[
        str, ...
    ] = ()  # that gave it, where several are combined. Its places are those of the first
    is_joint: bool = False  # whether none of those could read it alone

    def repeats(self, other: "Frame") -> bool:
        """Whether both are readings of one transmission."""
        apart = abs(self.input_index - other.input_index)
        is_alike = bool(self.readings & other.readings) and self.fields == other.fields
        return 2 * apart < self.input_stop - self.input_index and is_alike

    @property
    def readings(self) -> set[bytes]:
        return {self.data, *(each.frame for each in self.alternatives)}

    def facts(self) -> dict[str, Any]:
        """All but its bytes and its time, as messages and JSON lines give them."""
        names = "input_index repaired corrected framing framing_full modulation baud carrier snr_db"
        facts = {name: getattr(self, name) for name in names.split()}
        others = [each._asdict() | {"frame": each.frame.hex()} for each in self.alternatives]
        extras: dict[str, Any] = {"alternatives": others, "fields": self.fields, "repeats": self.count}
        extras |= {
            "satellite": self.satellite,
            "norad": self.norad,
            "inputs": list(self.inputs),
            "joint": self.is_joint,
        }
        return facts | {name: value for name, value in extras.items() if value}


def frame_of(found: Found, start: int, stop: int, time: float | None, *measured: Any) -> Frame:
    framing = found.framing
    read = framing.name, str(framing), found.corrected, found.repaired
    others = tuple(Alternative(each.data, str(each.framing)) for each in found.alternatives)
    frame = Frame(found.data, start, stop, time, *read, *measured)
    return replace(frame, evidence=found.evidence, alternatives=others, fields=found.fields)


@dataclass(frozen=True, slots=True)
class Signal:
    """What a search has found, as it was last heard."""

    carrier: float | None  # as for a frame
    modulation: str  # a family's name, "ook", "carrier" or "unknown"
    baud: float | None
    framing: str | None  # None if it gave no frame
    snr_db: float | None
    frames: int
    flags: str  # that select it, if its mode is known
    word: str | None = None  # without a framing: 32 bits that keep recurring, in hex
    heard_age: float = 0  # seconds of input since then
    width: float | None = None  # Hz; in I/Q only
    level_db: float | None = None  # its power over that of the noise in its width


@dataclass(frozen=True, slots=True)
class Reception:
    index: int  # of the first symbol
    input_index: int  # the input sample where that symbol starts
    bits: Bits
    llr: Floats
    frame_starts: Indices  # offsets into `bits`
    frames: list[Frame]


def undecided(index: int, input_index: int, count: int) -> Reception:
    return Reception(
        index, input_index, np.zeros(count, np.uint8), np.zeros(count, np.float32), np.empty(0, np.int64), []
    )


def nothing(index: int, input_index: int) -> Reception:
    return undecided(index, input_index, 0)


def joined(parts: Sequence[Reception]) -> Reception:
    offsets = np.cumsum([0] + [len(part.bits) for part in parts[:-1]])
    return Reception(
        parts[0].index,
        parts[0].input_index,
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.llr for part in parts]),
        np.concatenate([part.frame_starts + offset for part, offset in zip(parts, offsets, strict=True)]),
        [frame for part in parts for frame in part.frames],
    )
