"""Reads the emissions in one channel, with as little work as explains them.

Each emission climbs a ladder until frames cover it: the modes that its source is known to use; a quick reading
for each guess that a survey makes; sequence detection; and cleaning. The quick reading of a new emission is
never refused. All else is for the scheduler to allow.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.keying import is_on_off
from pfdemod.core.identify.view import BEYOND_NOISE
from pfdemod.receiver.families.family import LIKELY, Guess, snr_at
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.search.backlog import Backlog, Piece
from pfdemod.receiver.search.repertoire import Repertoire, survey
from pfdemod.receiver.search.scheduler import Job
from pfdemod.receiver.search.trial import Trial
from pfdemod.receiver.search.trials import Trials
from pfdemod.receiver.search.turn import Turn

SCRAP_SECONDS = 0.025  # by which an emission's ends may be misjudged
GLANCE = 16_000  # symbols, or about: as much of a wide signal as gives a first opinion
REST = 0.15  # of a chance in what a known signal leaves, which is mostly its own preamble and the noise
STRONG = 100  # an Es/N0 at which a quick reading has seen all that there is
VERSIONS = 12  # what cleaning is expected to cost, in quick readings


class Attempt(NamedTuple):
    guess: Guess
    effort: Effort
    cost: float = 0  # that is to be expected, where that may be too much
    is_owed: bool = False  # to a new emission


def _quick(guess: Guess, best: float) -> Attempt:
    return Attempt(guess, Effort.QUICK, is_owed=guess.chance > best / 2)


class Listener:
    """Places count the channel's samples."""

    def __init__(self, repertoire: Repertoire, rate: float) -> None:
        self._repertoire, self._rate = repertoire, rate
        self._backlog, self.trials = Backlog(rate), Trials(repertoire, rate)

    @property
    def is_hopeless(self) -> bool:
        """Whether it hears only more of a signal from which no frame has come."""
        return self._backlog.is_lasting and not any(trial.framed for trial in self.trials)

    def hear(self, samples: Floats, emissions: list[Emission], turn: Turn) -> None:
        self.trials.hear(samples, max(emissions, key=lambda each: each.energy, default=None), turn)
        for emission in emissions:
            self._backlog.add(emission)
        now = None if turn.is_last else self.trials.past.stop
        while (piece := self._backlog.first(now)) and (turn.is_last or self._is_due(piece.emission)):
            if self._examine(piece._replace(emission=self.trials.past.clipped(piece.emission)), turn):
                self._backlog.pop(now)
        self.trials.review(turn)

    def _is_due(self, emission: Emission) -> bool:
        is_slipping_away = emission.start - self._backlog.longest < self.trials.past.horizon
        return is_slipping_away or all(trial.has_had_its_say(emission.stop) for trial in self.trials)

    def _examine(self, piece: Piece, turn: Turn) -> bool:
        """False once a new trial knows the signal: the rest must wait until that has had its say."""
        for rung in self._ladder(piece.emission, turn):
            if sum(self._attempt(each, piece, turn) for each in rung if self._unread(piece.emission)):
                return False
            if not self._unread(piece.emission):
                break
        return True

    def _ladder(self, emission: Emission, turn: Turn) -> Iterator[list[Attempt]]:
        """Each rung is worked out only when it is reached."""
        known = self._repertoire.known(turn.source.modes, emission, self._rate)
        yield [each for guess in known for each in (Attempt(guess, Effort.THOROUGH), _quick(guess, 0))]
        self._read_alone(emission, turn)
        guesses, is_troubled = self._survey(emission, turn)
        likely = [guess for guess in guesses if guess.chance > LIKELY]
        best = guesses[0].chance if guesses else 0
        bauds = [guess.baud for guess in likely]
        # Two modems may both read a signal, and one of them better.
        for _, alike in groupby(
            sorted(likely, key=lambda each: bauds.index(each.baud)), lambda each: each.baud
        ):
            yield [_quick(guess, best) for guess in alike]
        if seeing := self._seeing(emission):  # then the mode is no longer in question, nor is it disturbed
            guesses, is_troubled = [trial.guess for trial in seeing], False
        for guess in guesses:
            cost = self.trials.thorough_cost(guess, emission) * (snr_at(emission, guess.baud) < STRONG)
            yield [Attempt(guess, Effort.THOROUGH, cost)] * bool(cost) + [_quick(guess, best)]
        cost, gaps = VERSIONS * emission.length, self._unread(emission)
        for trial in list(self.trials):
            if (is_troubled and trial.framed) or any(map(trial.has_missed, gaps)):
                yield [Attempt(trial.guess, Effort.FULL, cost)]
        if is_troubled and likely:  # trouble misleads about the modulation, but seldom about the baud
            alike = (guess for guess in guesses if guess.baud == likely[0].baud)
            yield [Attempt(guess._replace(chance=likely[0].chance), Effort.CLEANED, cost) for guess in alike]

    def _attempt(self, attempt: Attempt, piece: Piece, turn: Turn) -> bool:
        """Whether it opened a trial that knows the signal."""
        (guess, effort, cost, is_owed), emission = attempt, piece.emission
        job, trial = turn.job(guess, effort, emission), self.trials.of(guess)
        if not (effort is Effort.QUICK or self._repertoire.mode(guess).framings):
            return False
        if not ((is_owed and piece.is_new) or turn.allows(job, cost)):
            return False
        if trial and effort in trial.job.effort:
            trial.wanted_until = max(trial.wanted_until, emission.stop)
            return False
        if not self._passes_a_glance(job, emission, turn):
            return False
        (trial := self.trials.open(job, emission, turn)).wanted_until = emission.stop
        return trial.recognised_to > emission.start

    def _passes_a_glance(self, job: Job, emission: Emission, turn: Turn) -> bool:
        glance = range(emission.start, emission.start + self._glance(emission))
        return (
            job.chance == 1
            or glance.stop >= emission.stop
            or bool(self.trials.probe(job, glance, emission, turn).framed)
        )

    def _glance(self, emission: Emission) -> int:
        return round(GLANCE * self._rate / (emission.width or 1))

    def _read_alone(self, emission: Emission, turn: Turn) -> None:
        """A segment has one carrier and one level, which may be those of the bursts around this one."""
        margin = round(SCRAP_SECONDS * self._rate / 2)
        for trial in self.trials if emission.width and emission.length < self._backlog.longest else ():
            for gap in self._unread(emission) if trial.framed or trial.job.chance == 1 else ():
                job = trial.job._replace(effort=trial.job.effort & Effort.THOROUGH)
                self.trials.probe(job, range(gap.start - margin, gap.stop + margin), emission, turn)

    def _survey(self, emission: Emission, turn: Turn) -> tuple[list[Guess], bool]:
        """Of what no trial has heard: the guesses, and whether there is interference."""
        heard = (span for trial in self.trials for span in (*trial.framed, *trial.open))
        if not (gaps := self._gaps(emission, heard)):
            return [], False
        samples = np.concatenate([self.trials.past.first_antenna(gap) for gap in gaps])[
            : self._glance(emission)
        ]
        is_whole = gaps == [range(emission.start, emission.stop)]
        guesses, is_troubled = survey(samples, self._rate, emission, turn.met)
        (turn.clocked if any(each.prominence > BEYOND_NOISE for each in guesses) else turn.barren).extend(
            gaps
        )
        turn.is_on_off |= is_on_off(samples, self._rate, emission)
        if is_whole:
            guesses += self._repertoire.named(emission)
        else:
            guesses = [guess._replace(chance=REST * guess.chance) for guess in guesses]
        return self._repertoire.best(guesses, self._rate), is_troubled

    def _seeing(self, emission: Emission) -> list[Trial]:
        """The trials whose eye is open for most of it."""
        blind = (sum(map(len, self._gaps(emission, trial.open))) for trial in self.trials)
        return [
            trial for trial, length in zip(self.trials, blind, strict=True) if 2 * length < emission.length
        ]

    def _unread(self, emission: Emission) -> list[range]:
        return self._gaps(emission, (span for trial in self.trials for span in trial.framed))

    def _gaps(self, emission: Emission, spans: Iterable[range]) -> list[range]:
        """What the spans leave of it, but for scraps."""
        inside = sorted((each.start, each.stop) for each in spans if each.stop > emission.start)
        gaps, place = [], emission.start
        for start, stop in (*inside, (emission.stop, emission.stop)):
            gaps.append(range(place, min(start, emission.stop)))
            place = max(place, stop)
        least = min(SCRAP_SECONDS * self._rate, emission.length - 1)
        return [gap for gap in gaps if len(gap) > max(least, 0)]
