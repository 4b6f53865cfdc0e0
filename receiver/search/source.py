"""One place on the air, and all that has been heard there. Places in time count input samples."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pfdemod.core.arrays import Bits
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.words import recurring_word
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.registry import framing_of, private_framing_in
from pfdemod.receiver.link.gauges import Measures
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Alternative, Frame, Signal

DRIFT_HZ_PER_S = 250  # a low orbit's, overhead, at 435 MHz
FARTHEST_HZ = 10_000  # that a signal is taken to have moved in a pause: less than a channel's spacing
LIKE_WIDTHS = 4
MOST_MODES, MOST_READINGS = 3, 16
SAME_BAUD = 0.012
SAME_TIME, ON_THE_AIR = 2, 10  # seconds
KEPT_BITS = 1 << 15


@dataclass
class Reading:
    """What one mode has made of a source: frames of one framing, or only an open eye."""

    mode: Mode
    measures: Measures
    span: range
    frames: int = 0
    is_withheld: bool = False  # its frames are other people's mail, which nobody has asked for
    bits: Bits = field(default_factory=lambda: np.empty(0, np.uint8))

    def is_twin_of(self, other: "Reading") -> bool:
        """Whether another modem has read the same kind of frames."""
        ours, theirs = self.mode, other.mode
        is_alike = (
            ours.framings[0].name == theirs.framings[0].name and abs(ours.baud / theirs.baud - 1) < SAME_BAUD
        )
        return is_alike and ours.modulation != theirs.modulation

    @cached_property
    def word(self) -> str | None:
        return recurring_word(self.bits)

    @cached_property
    def _mail(self) -> Framing | None:
        return private_framing_in(self.bits)

    @property
    def named(self) -> "Reading":
        """Mail is known even where the settings kept its framing from being tried."""
        if self.frames or not self._mail:
            return self
        return replace(self, mode=replace(self.mode, framings=(self._mail,)), frames=1, is_withheld=True)


class Source:
    def __init__(self, emission: Emission, rate: float) -> None:
        self.emission, self._rate = emission, rate  # its span grows, and the rest is as last well seen
        self._weight = emission.energy
        self._readings: dict[str, Reading] = {}  # by their flags, the newest last
        self.doubted: dict[str, tuple[Frame, Mode]] = {}  # by framing: one that a second would bear out
        self._undoubted: set[str] = set()  # the framings of frames that had no alternative
        self.clocked: range | None = None
        self.is_on_off = False
        self._sensor: Signal | None = None
        self._framed: Emission | None = None  # as it was at its last frame

    def __deepcopy__(self, memo: object) -> "Source":
        """Only the ledger changes it."""
        return self

    @property
    def modes(self) -> list[Mode]:
        """That have given frames, the newest first."""
        return [each.mode for each in reversed(self._readings.values()) if each.frames][:MOST_MODES]

    def is_a_stations(self, emission: Emission) -> bool:
        """Whether it is like the one that has just given frames here. A sensor may share their frequency."""
        last = self._framed
        if not (last and last.width and last.level and emission.width and emission.level):
            return False
        unlikeness = math.hypot(math.log2(emission.width / last.width), math.log(emission.level / last.level))
        return unlikeness < 1 and emission.start - last.stop < ON_THE_AIR * self._rate

    @property
    def framings(self) -> set[str]:
        return {framing.name for each in self._readings.values() for framing in each.mode.framings}

    @property
    def has_mail(self) -> bool:
        return any(each.named.is_withheld for each in self._readings.values())

    @property
    def awaited_until(self) -> int:
        """Some senders are sure to go on after a pause or a fade."""
        pauses = ((each, framing.pause) for each in self._readings.values() for framing in each.mode.framings)
        return max((each.span.stop + round(pause * self._rate) for each, pause in pauses if pause), default=0)

    def settled(self, frame: Frame) -> Frame:
        """A doubt between several readings is over if just one of their framings has been used here."""
        readings = Alternative(frame.data, frame.framing_full), *frame.alternatives
        usual = [each for each in readings if each.framing_full in self._undoubted]
        if len(usual) != 1:
            return frame
        data, full = usual[0]
        return replace(frame, data=data, framing=framing_of(full).name, framing_full=full, alternatives=())

    def distance(self, emission: Emission) -> float:
        """Below 1 if it may have come from here."""
        ours = self.emission
        if ours.centre is None or emission.centre is None or not ours.width or not emission.width:
            return 0
        if max(ours.width, emission.width) > LIKE_WIDTHS * min(ours.width, emission.width):
            return math.inf
        drift = min(DRIFT_HZ_PER_S * abs(emission.stop - ours.stop) / self._rate, FARTHEST_HZ, 2 * ours.width)
        return abs(ours.centre - emission.centre) / (max(ours.width, emission.width) / 2 + drift)

    def see(self, emission: Emission) -> None:
        """A scrap of a burst has poor edges, so it counts only as the earlier figures fade."""
        self._weight /= 2
        best = emission if emission.energy > self._weight else self.emission
        self._weight = max(self._weight, emission.energy)
        self.emission = best._replace(start=self.emission.start, stop=max(self.emission.stop, emission.stop))

    def add_frame(self, frame: Frame, tried: Mode) -> None:
        baud = frame.baud or tried.baud
        rounded = tried.baud if abs(baud / tried.baud - 1) < SAME_BAUD else float(f"{baud:.3g}")
        mode = Mode(tried.modulation, rounded, (framing_of(frame.framing_full),))
        span = range(frame.input_index, frame.input_stop)
        self._framed = self.emission
        self._undoubted.update([] if frame.alternatives else [frame.framing_full])
        reading = self._renew(mode, Measures(baud, frame.carrier, frame.snr_db or 0), span)
        reading.frames, reading.is_withheld = reading.frames + 1, not frame.data

    def add_readings(self, frames: list[Frame]) -> None:
        """A sensor's. They come from no link, so there is no mode to try again."""
        for frame in frames:
            count = 1 + (self._sensor.frames if self._sensor else 0)
            measured = frame.carrier, frame.modulation or "ook", frame.baud, frame.framing, frame.snr_db
            self._sensor = Signal(*measured, count, f"--modulation {frame.modulation}")

    def add_eye(self, tried: Mode, measures: Measures, span: range, bits: Bits) -> None:
        reading = self._renew(Mode(tried.modulation, tried.baud), measures, span)
        reading.bits = np.concatenate((reading.bits, bits))[-KEPT_BITS:]

    def signals(self, now: int) -> list[Signal]:
        """A wrong modem may open an eye too, and even give frames. The best eye stands for all."""
        kept: list[Reading] = []
        readings = [each.named for each in self._readings.values()]
        read = {each.mode.framings[0].name for each in readings if each.frames and not each.is_withheld}
        if mail := [each for each in readings if each.is_withheld]:  # of which any word might be a piece
            readings = [each for each in readings if each.frames and not each.is_withheld]
            readings += {
                str(each.mode): each for each in mail if each.mode.framings[0].name not in read
            }.values()
        for each in sorted(readings, key=lambda each: (not each.frames, -each.measures.snr_db)):
            better = [k for k, other in enumerate(kept) if self._meet(each.span, other.span)]
            if twins := [k for k in better if each.frames and each.is_twin_of(kept[k])]:
                kept[twins[0]] = replace(kept[twins[0]], frames=kept[twins[0]].frames + each.frames)
            elif each.frames or not (better or self.is_on_off):
                kept.append(each)
        _, last, centre, width, level, is_line, _ = self.emission
        level_db = level and round(10 * math.log10(level), 1)
        name = "carrier" if is_line else "ook" if self.is_on_off else "unknown"
        bare = Signal(centre and round(centre, 1), name, None, None, None, 0, "", None, 0, width, level_db)
        if self._sensor:
            sensor = replace(
                self._sensor, heard_age=self._age(range(last), now), width=width, level_db=level_db
            )
            return [sensor, *(self._signal(bare, each, now) for each in kept if each.frames)]
        if not kept and (span := self.clocked if centre is None else range(last - 1, last)):
            return [replace(bare, heard_age=self._age(span, now))]
        return [self._signal(bare, each, now) for each in kept]

    def move(self, by: int) -> None:
        """The input is counted afresh."""
        self.emission = self.emission._replace(start=self.emission.start + by, stop=self.emission.stop + by)
        self.clocked, self.doubted, self._framed = self.clocked and _moved(self.clocked, by), {}, None
        for reading in self._readings.values():
            reading.span = _moved(reading.span, by)

    def _renew(self, mode: Mode, measures: Measures, span: range) -> Reading:
        old = self._readings.pop(str(mode), None) or Reading(mode, measures, span)
        span = range(min(old.span.start, span.start), max(old.span.stop, span.stop))
        self._readings[str(mode)] = new = replace(old, measures=measures, span=span)
        if len(self._readings) > MOST_READINGS:
            del self._readings[min(self._readings, key=lambda flags: bool(self._readings[flags].frames))]
        return new

    def _signal(self, bare: Signal, reading: Reading, now: int) -> Signal:
        mode, (baud, carrier, snr_db) = reading.mode, reading.measures
        flags = str(mode) if bare.carrier is None else f"{mode} --carrier {carrier or bare.carrier:z.0f}"
        framing, word = (mode.framings[0].name, None) if reading.frames else (None, reading.word)
        read = (
            mode.modulation,
            baud,
            framing,
            snr_db,
            0 if reading.is_withheld else reading.frames,
            flags,
            word,
            self._age(reading.span, now),
        )
        return Signal(bare.carrier if carrier is None else carrier, *read, bare.width, bare.level_db)

    def _meet(self, one: range, other: range) -> bool:
        return max(one.start, other.start) - min(one.stop, other.stop) < SAME_TIME * self._rate

    def _age(self, span: range, now: int) -> float:
        return round(max(now - span.stop, 0) / self._rate, 1)


def _moved(span: range, by: int) -> range:
    return range(span.start + by, span.stop + by)
