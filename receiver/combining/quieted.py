"""A second receiver for an input, which hears it without the noise that another input shares."""

import math
from collections.abc import Iterable
from dataclasses import replace

from pfdemod.receiver.combining.canceller import Canceller, Recent
from pfdemod.receiver.combining.member import Member
from pfdemod.receiver.combining.tapped import Report, Tapped
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.output import Frame
from pfdemod.receiver.sensors.burst import Namer
from pfdemod.receiver.settings import ReceiverSettings


class Quieted:
    """Its samples are counted as the input's own. While it has no lock, it tries its partners in turn."""

    def __init__(self, member: Member, recent: Recent, settings: ReceiverSettings, namer: Namer) -> None:
        self.member, self._settings, self._namer = member, settings, namer
        self._canceller, self._partner = Canceller(recent), ""
        self._receiver: Tapped | None = None
        self._reports: list[Report] = []
        self._index, self._holds_input = 0, False

    @property
    def cancelled_db(self) -> float | None:
        """By how much the whole band's power falls."""
        return round(-10 * math.log10(1 - self._canceller.share), 1) if self._canceller.lock else None

    def advance(self, members: Iterable[Member]) -> tuple[list[Run], list[Frame]]:
        member, canceller = self.member, self._canceller
        partners = {
            each.name: (each, each.recent) for each in members if each.recent and _rank(each) < _rank(member)
        }
        if not partners:
            return [], []
        if not canceller.lock or self._partner not in partners:
            self._partner = list(partners)[canceller.tries % len(partners)]
        partner, recent = partners[self._partner]
        for index, samples in canceller.advance(
            recent, (member.is_paused, partner.is_paused), member.has_a_frame_at
        ):
            if not self._receiver:
                self._receiver, self._index = (
                    Tapped(self._settings, index, self._namer, self._reports.append),
                    index,
                )
            self._receiver.skip(index - self._index)
            self._receiver.process(samples)
            self._index, self._holds_input = index + len(samples), True
        if self._receiver and self._holds_input and (canceller.is_done or not canceller.lock):
            self._receiver.flush()
            self._holds_input = False
        reports, self._reports[:] = self._reports.copy(), []
        frames = (frame for each in reports for frame in each.frames)
        names = member.name, self._partner
        return [run for each in reports for run in each.runs], [
            replace(each, inputs=names, is_joint=True) for each in frames
        ]


def _rank(member: Member) -> tuple[float, int]:
    """Of two inputs, the narrower is quieted by the wider."""
    return -member.rate, member.tracks.column
