"""The trials that listen to one channel: opened on a guess, and closed when idle."""

from collections.abc import Iterable, Iterator

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.families.family import LIKELY, Guess
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.segments import MARGIN
from pfdemod.receiver.search.past import Past
from pfdemod.receiver.search.repertoire import Repertoire, is_same
from pfdemod.receiver.search.scheduler import Job
from pfdemod.receiver.search.trial import Trial
from pfdemod.receiver.search.turn import Turn
from pfdemod.receiver.settings import BAUD_TOLERANCE

# Symbols before an emission from which a trial listens; and a likely one, for a whole frame of AO-40.
RUN_UP, LONG_RUN_UP = 1000, 6000
SCRAP_SECONDS = 0.025  # by which an emission's ends may be misjudged
GLANCE = 16_000  # symbols, or about: as much of a wide signal as gives a first opinion
IDLE_SECONDS = 60  # for which a trial goes on after its framing last knew the signal


class Trials:
    """At most one for each mode. Places count the channel's samples."""

    def __init__(self, repertoire: Repertoire, rate: float) -> None:
        self._repertoire, self.rate, self.past = repertoire, rate, Past(rate)
        self._open: list[Trial] = []

    def __iter__(self) -> Iterator[Trial]:
        return iter(self._open)

    def of(self, guess: Guess) -> Trial | None:
        return next((each for each in self._open if is_same(guess, each.mode)), None)

    def is_needless(self, guess: Guess) -> bool:
        """Whether a trial at another baud has given frames, and follows a clock that is this far off."""
        hearers = (each for each in self._open if each.framed and is_same(guess, each.mode, BAUD_TOLERANCE))
        return not self.of(guess) and any(hearers)

    def hear(self, samples: Floats, emission: Emission | None, turn: Turn) -> None:
        self.past.extend(samples)
        for trial in self._open:
            trial.emission = emission or trial.emission
            turn.findings.append(trial.hear(samples, turn.is_last))

    def open(self, job: Job, emission: Emission, turn: Turn) -> Trial:
        """It hears at once all that it has missed. If it is likely, it gives its verdict on that too."""
        is_likely = job.chance > LIKELY
        start = emission.start - round((LONG_RUN_UP if is_likely else RUN_UP) * self.rate / job.baud)
        if replaced := self.of(job.guess):  # what it has read need not be read again
            unread = self.unread(emission)[0].start
            start = max([start, *(span.stop for span in replaced.framed if span.stop <= unread)])
            start -= round(MARGIN * self.rate / job.baud)
        trial = self._new(job, max(start, self.past.start), emission, replaced)
        turn.findings.append(trial.hear(self.past.between(trial.start, self.past.stop), turn.is_last))
        if is_likely and not turn.is_last:
            turn.findings.append(trial.foresee())
        trial.wanted_until = max(trial.wanted_until, emission.stop)
        self._open = [*(each for each in self._open if each is not replaced), trial]
        return trial

    def probe(self, job: Job, span: range, emission: Emission, turn: Turn) -> Trial:
        """Reads just this span, and is not kept. What it finds counts for the open trial of its mode."""
        margin = round(SCRAP_SECONDS * self.rate / 2)
        trial = self._new(job, max(span.start - margin, self.past.start), emission, self.of(job.guess))
        turn.findings.append(trial.hear(self.past.between(trial.start, span.stop + margin), is_last=True))
        return trial

    def passes_a_glance(self, job: Job, emission: Emission, turn: Turn) -> bool:
        """A guess at a wide signal must give a frame from a little of it, or it would cost too much."""
        glance = range(emission.start, emission.start + self.glance(emission))
        return (
            job.chance == 1
            or self._repertoire.is_implied(job.guess)
            or emission.length <= 2 * len(glance)
            or bool(self.probe(job, glance, emission, turn).framed)
        )

    def glance(self, emission: Emission) -> int:
        return round(GLANCE * self.rate / (emission.width or 1))

    def unread(self, emission: Emission) -> list[range]:
        return self._gaps(emission, (span for trial in self._open for span in trial.framed))

    def unheard(self, emission: Emission) -> list[range]:
        return self._gaps(emission, (span for trial in self._open for span in (*trial.framed, *trial.open)))

    def is_untouched(self, emission: Emission) -> bool:
        return self.unread(emission) == [range(emission.start, emission.stop)]

    def seeing(self, emission: Emission) -> list[Trial]:
        """Those whose eye is open for most of it."""
        return [
            each
            for each in self._open
            if 2 * sum(map(len, self._gaps(emission, each.open))) < emission.length
        ]

    def review(self, turn: Turn) -> None:
        for each in self._open:
            each.is_guest = not self._goes_on(each, turn)
        going_on = (each for each in self._open if not each.is_guest or each.decided_to < each.attended_until)
        self._open = [] if turn.is_last else list(going_on)
        self.past.forget()

    def thorough_cost(self, guess: Guess, emission: Emission) -> float:
        """0 where it is no more than a quick reading."""
        symbols = emission.length * guess.baud / self.rate
        return (
            FAMILIES[guess.modulation].modem.thorough_cost
            * symbols
            * (self._repertoire.settings.channels > 1)
        )

    def _gaps(self, emission: Emission, spans: Iterable[range]) -> list[range]:
        """What the spans leave of it, but for scraps."""
        inside = sorted((each.start, each.stop) for each in spans if each.stop > emission.start)
        gaps, place = [], emission.start
        for start, stop in (*inside, (emission.stop, emission.stop)):
            gaps.append(range(place, min(start, emission.stop)))
            place = max(place, stop)
        least = min(SCRAP_SECONDS * self.rate, emission.length - 1)
        return [gap for gap in gaps if len(gap) > max(least, 0)]

    def _new(self, job: Job, start: int, emission: Emission, sibling: Trial | None) -> Trial:
        trial = Trial(
            self._repertoire.settings, self.rate, job, self._repertoire.mode(job.guess), start, emission
        )
        if sibling:
            trial.framed, trial.open, trial.wanted_until = sibling.framed, sibling.open, sibling.wanted_until
        return trial

    def _goes_on(self, trial: Trial, turn: Turn) -> bool:
        is_known = trial.recognised_to > max(self.past.stop - IDLE_SECONDS * self.rate, 0)
        job = trial.job._replace(chance=trial.guess.chance)
        return trial.decided_to < trial.wanted_until or ((is_known or trial.is_present) and turn.allows(job))
