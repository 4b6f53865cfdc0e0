"""Which frames a search has given, and which signals it has heard."""

from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.frame_log import FrameLog
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Signal
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.search.trial import CONVINCING

REPEAT = 12  # the bits of evidence in a framing that the same source has used before
MOST_SOURCES, MOST_MET = 256, 8
PLAIN = 1.5  # the level from which a signal that nothing reads is listed


class Ledger:
    def __init__(self, rate: float) -> None:
        self._rate, self._given = rate, FrameLog(rate)
        self._sources: list[Source] = []
        self.met: list[Mode] = []  # the modes that have given frames, the newest first

    def find(self, emission: Emission) -> Source:
        """A new source is not yet entered."""
        nearest = min(self._sources, key=lambda each: each.distance(emission), default=None)
        return nearest if nearest and nearest.distance(emission) < 1 else Source(emission, self._rate)

    def enter(self, emission: Emission) -> Source:
        (source := self.find(emission)).see(emission)
        if source not in self._sources:
            if len(self._sources) == MOST_SOURCES:
                self._sources.remove(
                    min(self._sources, key=lambda each: (bool(each.modes), each.emission.stop))
                )
            self._sources.append(source)
        return source

    def admit(self, frame: Frame, mode: Mode, source: Source) -> list[Frame]:
        """Nothing, if it is a repeat or in doubt. It may also bear out an earlier one."""
        earlier = source.doubted.get(frame.framing)
        is_second = earlier is not None and not frame.repeats(earlier[0])
        if not is_believed(frame, source, is_second):
            source.doubted[frame.framing] = frame, mode
            return []
        source.doubted.pop(frame.framing, None)
        believed = [earlier] if earlier and is_believed(earlier[0], source, True) else []
        admitted = []
        for each, its_mode in *believed, (frame, mode):
            if self._given.fresh([each]):
                source.add_frame(each := source.settled(each), its_mode)
                admitted.append(each)
                bare = Mode(its_mode.modulation, its_mode.baud)
                self.met = list(dict.fromkeys((bare, *self.met)))[:MOST_MET]
        return admitted

    def admit_readings(self, frames: list[Frame], source: Source) -> list[Frame]:
        """A sensor's, which have been judged already."""
        source.add_readings(fresh := self._given.fresh(frames))
        return fresh

    def signals(self, now: int) -> list[Signal]:
        """From the lowest frequency up."""
        listed = [(source, signal) for source in self._sources for signal in source.signals(now)]
        plain = (signal for source, signal in listed if signal.framing or self._stands_alone(source, signal))
        return sorted(plain, key=lambda signal: signal.carrier or 0)

    def restart(self, moved_by: int) -> None:
        self._given = FrameLog(self._rate)
        for source in self._sources:
            source.move(moved_by)

    def _stands_alone(self, source: Source, signal: Signal) -> bool:
        ours = source.emission
        if ours.level is None:
            return True
        others = (each for each in self._sources if each is not source)
        return (signal.baud is not None or (ours.level > PLAIN and not ours.is_shadowed)) and not any(
            _is_part(ours, each.emission, bool(each.modes)) for each in others
        )


def is_believed(frame: Frame, source: Source, is_second: bool = False) -> bool:
    """A repeat proves nothing among pages: they repeat themselves, and so would a false reading of them."""
    if frame.evidence >= CONVINCING:
        return True
    is_repeat = is_second or frame.framing in source.framings
    return is_repeat and frame.evidence + REPEAT >= CONVINCING and not source.has_mail


def _is_part(part: Emission, whole: Emission, is_decoded: bool) -> bool:
    """Whether it lay in another signal while that was on the air."""
    if not (part.width and whole.width and part.level and whole.level):
        return False
    if part.stop < whole.start or whole.stop < part.start:
        return False
    gap = abs((part.centre or 0) - (whole.centre or 0)) - (part.width + whole.width) / 2
    is_lesser = (whole.is_line, -whole.level * whole.width) < (part.is_line, -part.level * part.width)
    return gap < min(part.width, whole.width) / 2 and (is_decoded or is_lesser)
