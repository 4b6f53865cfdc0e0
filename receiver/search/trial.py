"""One guess at what a channel holds: a receive chain that listens for it, and what that has heard."""

from collections import deque
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfdemod.core.arrays import Bits
from pfdemod.core.dsp.presence import open_eyes
from pfdemod.receiver.link.chain import Chain, Stretch
from pfdemod.receiver.link.gauges import Measures
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame
from pfdemod.receiver.search.scheduler import Job
from pfdemod.receiver.settings import ReceiverSettings

CONVINCING = 40  # bits. A busy band offers 2^33 places a day, so a false frame gets there in some months
PREAMBLE = 512  # symbols before a frame, and a quarter as many after it, that belong to it
RECENT = 1024  # frames and eyes that are remembered


class Eye(NamedTuple):
    """A run of symbols that are plainly data."""

    span: range
    measures: Measures
    bits: Bits


class Findings(NamedTuple):
    job: Job
    mode: Mode
    cost: int
    frames: list[Frame]
    eyes: list[Eye]


class Trial:
    """Places count the channel's samples."""

    def __init__(self, settings: ReceiverSettings, rate: float, job: Job, mode: Mode, start: int) -> None:
        self.job, self.mode, self.chain = job, mode, Chain(settings, mode, rate, start, job.effort)
        self.start = self.decided_to = self.wanted_until = start
        self.framed: deque[range] = deque(maxlen=RECENT)  # where its frames lie, with their preambles
        self.open: deque[range] = deque(maxlen=RECENT)  # and where its eye was open
        self.is_recognised = False  # by a framing: a frame, a sync word or idle flags
        self.is_present = False  # in the newest segment
        self._charged = 0

    def hear(self, samples: NDArray[Any], is_last: bool) -> Findings:
        stretches = self.chain.push(samples) + (self.chain.drain() if is_last else [])
        if stretches:
            self.decided_to, self.is_present = stretches[-1].stop, stretches[-1].is_present
        return self._findings(stretches)

    def foresee(self) -> Findings:
        """Of the samples that are still held. Their bits will come again, and so are left out."""
        findings = self._findings(self.chain.foresee())
        return findings._replace(eyes=[eye._replace(bits=eye.bits[:0]) for eye in findings.eyes])

    def has_had_its_say(self, index: int) -> bool:
        """One that hears something is waited for, and so is a frame as long as its last."""
        if self.framed:
            return self.decided_to >= index + len(self.framed[-1]) * self.is_present
        return self.decided_to >= index or not self.open

    def _findings(self, stretches: list[Stretch]) -> Findings:
        frames = [frame for each in stretches for frame in each.frames]
        eyes = [
            Eye(self.chain.span_of(symbols), self.chain.gauges.measure(symbols), each.decisions.bits[rows])
            for each in stretches
            for rows in open_eyes(each.symbols.times, each.symbols.soft)
            for symbols in [each.symbols.rows(rows.start, rows.stop)]
        ]
        lead = round(PREAMBLE * self.chain.period)
        self.framed.extend(
            range(frame.input_index - lead, frame.input_stop + lead // 4)
            for frame in frames
            if frame.evidence >= CONVINCING
        )
        self.open.extend(eye.span for eye in eyes)
        self.is_recognised |= bool(frames) or any(each.saw_idle or each.saw_sync for each in stretches)
        cost, self._charged = self.chain.reader.work - self._charged, self.chain.reader.work
        return Findings(self.job, self.mode, cost, frames, eyes)
