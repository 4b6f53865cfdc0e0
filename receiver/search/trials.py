"""The trials that listen to one channel: opened on a guess, promoted by a framing, and closed when idle."""

from collections.abc import Iterator

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.families.family import EXPECTED, LIKELY, Guess
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.search.past import Past
from pfdemod.receiver.search.repertoire import Repertoire, is_same
from pfdemod.receiver.search.scheduler import Job
from pfdemod.receiver.search.trial import Trial
from pfdemod.receiver.search.turn import Turn

# Symbols before an emission from which a trial listens; and a likely one, for a whole frame of AO-40.
RUN_UP, LONG_RUN_UP = 1000, 6000
IDLE_SECONDS = 60  # for which a trial goes on after its framing last knew the signal


class Trials:
    """At most one for each mode. Places count the channel's samples."""

    def __init__(self, repertoire: Repertoire, rate: float) -> None:
        self._repertoire, self._rate, self.past = repertoire, rate, Past(rate)
        self._open: list[Trial] = []

    def __iter__(self) -> Iterator[Trial]:
        return iter(self._open)

    def of(self, guess: Guess) -> Trial | None:
        return next((each for each in self._open if is_same(guess, each.mode)), None)

    def hear(self, samples: Floats, emission: Emission | None, turn: Turn) -> None:
        self.past.extend(samples)
        for trial in self._open:
            trial.emission = emission or trial.emission
            turn.findings.append(trial.hear(samples, turn.is_last))
            self._promote(trial, turn)

    def open(self, job: Job, emission: Emission, turn: Turn) -> Trial:
        """It hears at once all that it has missed. If it is likely, it gives its verdict on that too."""
        is_likely = job.chance > LIKELY
        start = emission.start - round((LONG_RUN_UP if is_likely else RUN_UP) * self._rate / job.baud)
        if replaced := self.of(job.guess):
            start = min(start, replaced.start) if job.effort is Effort.THOROUGH else start
        trial = self._new(job, max(start, self.past.start), emission, replaced)
        turn.findings.append(trial.hear(self.past.between(trial.start, self.past.stop), turn.is_last))
        if is_likely and not turn.is_last:
            turn.findings.append(trial.foresee())
        self._open = [*(each for each in self._open if each is not replaced), trial]
        return self._promote(trial, turn)

    def probe(self, job: Job, span: range, emission: Emission, turn: Turn) -> Trial:
        """Reads just this span, and is not kept. What it finds counts for the open trial of its mode."""
        trial = self._new(job, max(span.start, self.past.start), emission, self.of(job.guess))
        turn.findings.append(trial.hear(self.past.between(trial.start, span.stop), is_last=True))
        return trial

    def review(self, turn: Turn) -> None:
        self._open = [each for each in self._open if not turn.is_last and self._goes_on(each, turn)]
        self.past.forget()

    def thorough_cost(self, guess: Guess, emission: Emission) -> float:
        """0 where it is no more than a quick reading."""
        symbols = emission.length * guess.baud / self._rate
        return (
            FAMILIES[guess.modulation].modem.thorough_cost
            * symbols
            * (self._repertoire.settings.channels > 1)
        )

    def _new(self, job: Job, start: int, emission: Emission, sibling: Trial | None) -> Trial:
        trial = Trial(
            self._repertoire.settings, self._rate, job, self._repertoire.mode(job.guess), start, emission
        )
        if sibling:
            trial.framed, trial.open, trial.wanted_until = sibling.framed, sibling.open, sibling.wanted_until
        return trial

    def _promote(self, trial: Trial, turn: Turn) -> Trial:
        """Once a framing knows the signal, it is worth reading again, and thoroughly."""
        if not trial.recognised_to or Effort.THOROUGH in trial.job.effort:
            return trial
        guess = trial.guess._replace(chance=max(trial.guess.chance, EXPECTED))
        job = turn.job(guess, trial.job.effort | Effort.THOROUGH, trial.emission)
        cost = 0 if trial.framed else self.thorough_cost(guess, trial.emission)
        return self.open(job, trial.emission, turn) if turn.allows(job, cost) else trial

    def _goes_on(self, trial: Trial, turn: Turn) -> bool:
        is_known = trial.recognised_to > max(self.past.stop - IDLE_SECONDS * self._rate, 0)
        job = trial.job._replace(chance=trial.guess.chance)
        return trial.decided_to < trial.wanted_until or ((is_known or trial.is_present) and turn.allows(job))
