"""One guess at what a signal is: a link that listens for it, and what that has heard."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.dsp.verdict import BLOCK, judge
from pfdemod.core.survey.guess import is_near
from pfdemod.core.survey.words import recurring_word
from pfdemod.protocols.framings.framing import RISK
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.receiver.link import Link
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception, Signal
from pfdemod.receiver.settings import ReceiverSettings

OPEN_EYE_DB = 2.5  # noise shows about 0, and a frame without a code needs 4 or more
KEPT_BITS, RECENT_BLOCKS = 1 << 16, 32
FEWEST_CHANGES, MOST_CHANGES = 0.15, 0.65  # from one bit to the next, in data. A keyed tone has more.


def mode_of(tried: Mode, frames: list[Frame]) -> Mode:
    """The mode that these frames show: just their framings, and their own baud if that is well off."""
    baud = frames[-1].baud or tried.baud
    baud = tried.baud if is_near(baud, tried.baud) else float(f"{baud:.3g}")
    return Mode(tried.modulation, baud, tuple(framing_of(frame.framing_full) for frame in frames))


class Trial:
    """A sync word or an address must vouch for a frame, besides its check. Then all the framings of all the
    trials together risk fewer false frames than one link of AX.25, which has only its CRC.
    """

    def __init__(
        self, settings: ReceiverSettings, mode: Mode, index: int, wanted_until: int, cleans: bool = True
    ) -> None:
        """To a wrong guess the signal itself looks like interference, so only a good one `cleans`."""
        self.mode, self.wanted_until, self.cleans = mode, wanted_until, cleans
        # A damaged frame meets only its own framing, so each may risk as much on it as if it were alone.
        self.link = Link(settings, mode, index, RISK * len(mode.framings), cleans)
        self.frames: list[Frame] = []  # the newest of each framing
        self._doubted: list[Frame] = []
        self._bits = np.empty(0, np.uint8)
        self._changes: deque[float] = deque(maxlen=RECENT_BLOCKS)
        self.opened_at = index
        self.proven_at: int | None = None
        self.is_settled = False  # whether it listens only for the framings that were found

    @property
    def is_proven(self) -> bool:
        return bool(self.frames)

    @property
    def delay(self) -> int:
        """The input samples after which it has had its say on a signal like those it has framed."""
        return self.link.delay + self._frame_span

    @property
    def _frame_span(self) -> int:
        return max((frame.input_stop - frame.input_index for frame in self.frames), default=0)

    def recognises(self, since: int) -> bool:
        """Whether a framing has known the signal, by a frame, a sync word or idle flags."""
        return (self.link.recognised_at or 0) > since

    def hears_a_stranger(self, since: int) -> bool:
        """Whether it has heard something else than the beginning of one more frame."""
        return (self.link.heard_at or 0) > max(since, (self.link.recognised_at or 0) + self._frame_span)

    def process(self, samples: NDArray[Any]) -> list[Frame]:
        return self._took(self.link.process(samples, None))

    def peek(self) -> list[Frame]:
        return self._vouched(self.link.peek())

    def flush(self) -> list[Frame]:
        return self._took(self.link.flush())

    def unframed(self) -> Signal | None:
        """What is known of a signal that has given no frame."""
        stats = self.link.stats()
        if self.is_proven or self.link.heard_at is None or not stats["baud"] or not self._changes:
            return None
        if not FEWEST_CHANGES < np.mean(self._changes) < MOST_CHANGES:
            return None
        mode = replace(self.mode, framings=())
        word = recurring_word(self._bits)
        return Signal(
            stats["carrier"], mode.modulation, stats["baud"], None, stats["snr_db"], 0, str(mode), word
        )

    def _took(self, reception: Reception) -> list[Frame]:
        if not self.is_proven and (self.link.heard_at or -1) > reception.input_index:
            self._bits = np.concatenate((self._bits, reception.bits))[-KEPT_BITS:]
            self._changes.extend(_changes_in_data(reception.llr))
        return self._vouched(reception.frames)

    def _vouched(self, frames: list[Frame]) -> list[Frame]:
        """Satellites bend the rules for addresses. Then idle flags or a second frame must vouch instead."""
        vouched = []
        for frame in frames:
            if framing_of(frame.framing_full).is_well_formed(frame.data):
                vouched.append(frame)
            elif (frame.snr_db or 0) > OPEN_EYE_DB:
                self._doubted.append(frame)
        saw_idle = self.link.framer and self.link.framer.accuracy()
        if vouched or self.is_proven or saw_idle or len(self._doubted) > 1:
            vouched, self._doubted = self._doubted + vouched, []
        self.frames = list({each.framing_full: each for each in self.frames + vouched}.values())
        return vouched


def _changes_in_data(llr: Floats) -> list[float]:
    """The share of changes in each block that holds a signal, which neither a preamble nor a pause does."""
    heard = np.flatnonzero(judge(llr).heard)
    shares: list[float] = np.diff(llr[BLOCK * heard[:, None] + np.arange(BLOCK)] > 0).mean(1).tolist()
    return shares
