"""Why nothing decodes: a guess at the wrong setting, from what has come in since the last success."""

import math
from enum import IntEnum, auto

import numpy as np

from pfdemod.core.dsp.presence import Presence
from pfdemod.protocols.framings.ax25.idle_flags import IdleFlags
from pfdemod.protocols.hints import Hint, HintKind
from pfdemod.receiver.link import silence
from pfdemod.receiver.link.chain import Stretch
from pfdemod.receiver.link.lookout import Lookout
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.settings import ReceiverSettings

NOW = 5.0  # seconds for which a success, or a clue, stays current


class Clue(IntEnum):
    """The later, the more telling."""

    OTHER_RATE = auto()
    NO_FRAMES = auto()
    OTHER_BAUD = auto()
    OTHER_FLAGS = auto()
    FLAGS = auto()
    SYNC_WORDS = auto()


class Hints:
    """Times are in seconds of signal."""

    def __init__(self, settings: ReceiverSettings, mode: Mode, tuner: Tuner) -> None:
        self._settings, self._mode, self._reach_hz = settings, mode, tuner.reach
        self._lookout, self._other_baud = Lookout(mode.baud, (settings.sample_rate or 1) / tuner.factor), 0.0
        markers = [each.marker() for each in mode.framings]
        self._scrambled = [each.scrambled for each in markers if isinstance(each, IdleFlags)]  # of its AX.25
        self._clues: dict[Clue, float] = {}  # when each was last seen
        self._now, self._success = 0.0, -math.inf
        self.silence = silence.Silence()

    def see_success(self, seconds: float) -> None:
        self._success = self._now = self._now + seconds
        self._clues.clear()

    def see_failure(self, seconds: float, stretch: Stretch) -> None:
        follows_success, self._now = self._now == self._success, self._now + seconds
        if follows_success:
            return  # it holds the end of that transmission
        if stretch.saw_sync:
            self._clues[Clue.SYNC_WORDS] = self._now
        elif stretch.saw_idle:
            self._clues[Clue.FLAGS] = self._now
        elif self._is_time_to_look and (baud := self._lookout.other_baud(stretch.piece)):
            self._clues[Clue.OTHER_BAUD], self._other_baud = self._now, baud
        elif stretch.presence is Presence.SIGNAL:
            bits = (stretch.piece.symbols.soft > 0).view(np.uint8)
            other = any(len(IdleFlags(not each).push(bits)) for each in self._scrambled)
            self._clues[Clue.OTHER_FLAGS if other else Clue.NO_FRAMES] = self._now
        elif stretch.presence is Presence.OTHER_RATE:
            self._clues[Clue.OTHER_RATE] = self._now

    @property
    def _is_time_to_look(self) -> bool:
        """A survey costs several segments, so neither a short pause nor a fresh clue gets one."""
        return self._now - max(self._success, self._clues.get(Clue.OTHER_BAUD, -math.inf) - NOW * 3 / 4) > NOW

    def hint(self) -> Hint | None:
        if not self._now or self._now - self._success < NOW:
            return None
        silent = bool(self.silence)
        if not silent and (current := [clue for clue, seen in self._clues.items() if self._now - seen < NOW]):
            return Hint(HintKind.UNDECODED, f"there is {self._explained(max(current))}")
        absence = silence.HINT if silent else self._no_signal()
        if self._clues:
            kind = HintKind.SILENT if silent else HintKind.WAS_UNDECODED
            return Hint(kind, f"{absence} Earlier there was {self._explained(max(self._clues))}")
        return Hint(HintKind.SILENT if silent else HintKind.QUIET, f"{absence} {self._checks(silent)}")

    def _no_signal(self) -> str:
        return f"no {self._mode.modulation} signal near {self._mode.baud:g} baud."

    def _checks(self, silent: bool) -> str:
        if silent:
            return silence.CURE
        if self._success >= 0:
            return "There was one before, with these settings."
        far = f"beyond {self._reach_hz / 1000:.2g} kHz from the centre"
        chosen = "--satellite" if self._settings.satellite else "--modulation"
        more = (
            f" and, {far}, --carrier; or give no {chosen}, to search the band"
            if self._settings.channels > 1
            else " and --channels"
        )
        told = chosen if self._settings.satellite else f"{chosen}, --baud"
        return f"If there is one, check {told}, --sample-rate{more}."

    def _explained(self, clue: Clue) -> str:
        match clue:
            case Clue.SYNC_WORDS:
                return (
                    "a sync word but no whole frame: the signal is too weak, or it is not "
                    f"{self._mode.framing}. Check the framing and its options."
                )
            case Clue.FLAGS:
                return "a run of flags but no whole frame: the sender is idle, or too weak."
            case Clue.OTHER_FLAGS if self._scrambled[0]:
                return "a signal whose flags are not scrambled. Leave out --scrambler."
            case Clue.OTHER_FLAGS:
                return "a signal with scrambled flags. Add --scrambler g3ruh."
            case Clue.NO_FRAMES:
                opening = "flags" if self._scrambled else "sync word"
                told = "--satellite" if self._settings.satellite else "--modulation and --framing"
                return f"a signal at this baud, but no {opening} and no frame. Check {told}."
            case Clue.OTHER_RATE | Clue.OTHER_BAUD:
                near = f" It seems to be at {self._other_baud:g}." if clue is Clue.OTHER_BAUD else ""
                return (
                    f"a signal, but not at {self._mode.baud:g} baud.{near} Check --baud, --sample-rate and "
                    "--channels: stereo that is read as mono runs at half its speed."
                )
