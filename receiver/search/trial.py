"""One guess at what a channel holds: a receive chain that listens for it, and what that has heard."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfdemod.core.arrays import Bits
from pfdemod.core.detect.emission import Emission
from pfdemod.core.dsp.presence import open_eyes
from pfdemod.receiver.families.family import EXPECTED, LIKELY, Guess, snr_at
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.chain import Chain, Stretch
from pfdemod.receiver.link.gauges import Measures
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame
from pfdemod.receiver.search.scheduler import Job
from pfdemod.receiver.settings import ReceiverSettings

CONVINCING = 40  # bits. A busy band offers 2^33 places a day, so a false frame gets there in some months
IDLE = 64, 512  # the fewest and the most symbols beside a frame that are taken to belong to it
SYMBOL_COST, SEGMENT_COST = 8, 15_000  # in samples: of trying every framing, and of the rest of a chain
MOST_LOSS_DB, WIDE_OPEN_DB = 9, 12  # a strong signal with an eye that is barely open has met the wrong modem
STRONG = 100  # an Es/N0 at which a quick reading sees all that there is
RECENT = 1024  # frames and eyes that are remembered


class Eye(NamedTuple):
    """A run of symbols that are plainly data."""

    span: range
    measures: Measures
    bits: Bits


class Findings(NamedTuple):
    job: Job
    mode: Mode
    cost: float
    frames: list[Frame]
    eyes: list[Eye]
    runs: Iterator[Run]  # made only if someone wants them


class Trial:
    """Places count the channel's samples."""

    def __init__(
        self, settings: ReceiverSettings, rate: float, job: Job, mode: Mode, start: int, emission: Emission
    ) -> None:
        self.job, self.mode, self.chain = job, mode, Chain(settings, mode, rate, start, job.effort)
        self.emission = emission  # the newest
        self.start = self.decided_to = self.wanted_until = self.attended_until = start
        self.is_guest = False  # whether it goes on only for another radio's sake
        self.framed: deque[range] = deque(maxlen=RECENT)  # where its frames lie, with their preambles
        self.open: deque[range] = deque(maxlen=RECENT)  # and where its eye was open
        self.recognised_to = 0  # by a framing: a frame, a sync word or idle flags
        self.is_present = False  # in the newest segment
        self._charged = 0.0

    @property
    def guess(self) -> Guess:
        chance = 1 if self.framed else max(self.job.chance, EXPECTED * (self.recognised_to > 0))
        return self.job.guess._replace(chance=chance)

    def has_missed(self, gap: range) -> bool:
        """Whether it knows the signal, and has seen it where no frame came."""
        return self.recognised_to > 0 and any(
            max(each.start, gap.start) < min(each.stop, gap.stop) for each in self.open
        )

    def hear(self, samples: NDArray[Any], is_last: bool) -> Findings:
        self.chain.needs_an_eye = not self.job.effort and snr_at(self.emission, self.job.baud) > STRONG
        stretches = self.chain.push(samples) + (self.chain.drain() if is_last else [])
        if stretches:
            self.decided_to, self.is_present = stretches[-1].stop, stretches[-1].is_present
        return self._findings(stretches)

    def foresee(self) -> Findings:
        """Of the samples that are still held. Their bits will come again, and so are left out."""
        findings = self._findings(self.chain.foresee())
        eyes = [eye._replace(bits=eye.bits[:0]) for eye in findings.eyes]
        return findings._replace(eyes=eyes, runs=iter(()))

    def has_had_its_say(self, index: int) -> bool:
        """One that hears something is waited for, and so is a frame as long as its last."""
        frame = len(self.framed[-1]) if self.framed and self.is_present else 0
        return self.decided_to >= index + frame or not (self.open or self.recognised_to)

    def _findings(self, stretches: list[Stretch]) -> Findings:
        frames = [frame for each in stretches for frame in each.frames]
        eyes = [eye for each in stretches for eye in self._eyes(each)]
        self.framed.extend(self._span(each, eyes) for each in frames if each.evidence >= CONVINCING)
        self.open.extend(eye.span for eye in eyes)
        self.recognised_to = max(
            [self.recognised_to, *(each.stop for each in stretches if each.is_recognised)]
        )
        cost, self._charged = self.chain.reader.work - self._charged, self.chain.reader.work
        cost += sum(SEGMENT_COST + SYMBOL_COST * len(each.decisions.bits) for each in stretches)
        is_likely = self.job.chance > LIKELY and not self.is_guest  # or two radios would keep each other on
        runs = (self.chain.run_of(each)._replace(is_likely=is_likely) for each in stretches)
        return Findings(self.job, self.mode, cost, frames, eyes, runs)

    def _span(self, frame: Frame, eyes: list[Eye]) -> range:
        """With its preamble and its tail, as far as the eye is open on them."""
        least, most = (round(symbols * self.chain.period) for symbols in IDLE)
        start, stop = frame.input_index, frame.input_stop
        before = max((start - eye.span.start for eye in eyes if start in eye.span), default=0)
        after = max((eye.span.stop - stop for eye in eyes if stop in eye.span), default=0)
        return range(start - min(before + least, most), stop + min(after + least // 2, most))

    def _eyes(self, stretch: Stretch) -> Iterator[Eye]:
        """A sequence search opens its eye on anything strong, so that needs a framing's word too."""
        if self.chain.reader.is_dear and not stretch.is_recognised:
            return
        for rows in open_eyes(stretch.piece.symbols.times, stretch.piece.symbols.soft):
            measures = self.chain.gauges.measure(symbols := stretch.piece.symbols.rows(rows.start, rows.stop))
            least_db = least_eye_db(self.emission, measures.baud)
            if measures.snr_db > least_db and FAMILIES[self.mode.modulation].bears_out(
                symbols, measures, self.emission
            ):
                yield Eye(self.chain.span_of(symbols), measures, stretch.decisions.bits[rows])


def least_eye_db(emission: Emission, baud: float) -> float:
    return min(10 * math.log10(snr_at(emission, baud) or 1) - MOST_LOSS_DB, WIDE_OPEN_DB)
