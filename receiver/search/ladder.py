"""What to try on an emission, the cheapest first. Each rung is worked out only when it is reached."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pfdemod.receiver.families.family import EXPECTED, LIKELY, Guess, snr_at
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.families.survey import Survey, survey
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.search.backlog import Piece
from pfdemod.receiver.search.repertoire import Repertoire
from pfdemod.receiver.search.trial import STRONG
from pfdemod.receiver.search.trials import Trials
from pfdemod.receiver.search.turn import Turn

# Shares of a chance. What a known signal leaves is mostly its own preamble and the noise. A lasting signal
# that still shows no line after a first look is likelier a spur.
REST, STILL_UNSEEN = 0.15, 0.25
ANYTHING = Guess(REST, "any", 1)
VERSIONS = 12  # what cleaning is expected to cost, in quick readings
SHORTEST_FRAME = 160  # symbols. What is shorter, beside a frame, is its own preamble or tail
SURVEY_COST = 20_000  # samples, beside its own


class Attempt(NamedTuple):
    guess: Guess
    effort: Effort
    cost: float = 0  # that is to be expected, where that may be too much
    is_owed: bool = False  # so that the scheduler is not asked
    is_alone: bool = False  # whether just what is unread is to be read, each gap by itself


Rungs = Iterator[list[Attempt]]


class Ladder:
    def __init__(self, piece: Piece, trials: Trials, repertoire: Repertoire, turn: Turn) -> None:
        self._emission, self._is_new = piece
        self._trials, self._repertoire, self._turn = trials, repertoire, turn

    def __iter__(self) -> Rungs:
        known = self._repertoire.known(self._turn.source.modes, self._emission, self._trials.rate)
        yield [self._quick(guess, 1) for guess in known]
        yield from self._thoroughly()
        found = self._survey()
        yield from self._fully(found.is_troubled)
        yield from self._guesses(found.guesses)
        yield from self._cleaned(found)

    def _thoroughly(self) -> Rungs:
        """In the modes that are known to be right."""
        emission, trials = self._emission, self._trials
        for guess in [trial.guess for trial in trials if trial.recognised_to or trial.job.chance == 1]:
            is_burst = emission.width is not None and emission.stop < trials.past.stop and self._is_new
            cost = trials.thorough_cost(guess, emission)
            if FAMILIES[guess.modulation].modem.thorough_cost and (
                not is_burst or trials.is_untouched(emission)
            ):
                yield [Attempt(guess, Effort.THOROUGH, cost * (guess.chance < 1))]
            if is_burst:  # a segment has one carrier and one level, which may be those of other bursts
                yield [Attempt(guess, Effort.THOROUGH, is_alone=True)]

    def _survey(self) -> Survey:
        """Of what no trial has heard. Beside a frame that is seldom anything new, and so it is rationed.

        An eye does not excuse a new emission, since the modem of an earlier station may open one on anything.
        """
        emission, trials, turn = self._emission, self._trials, self._turn
        job = None if trials.is_untouched(emission) else turn.job(ANYTHING, Effort.QUICK, emission)
        gaps = trials.unread(emission) if self._is_new and not job else trials.unheard(emission)
        if not gaps or (job and not turn.allows(job)):
            return Survey()
        samples = np.concatenate([trials.past.first_antenna(gap) for gap in gaps])[: trials.glance(emission)]
        turn.surveys += [(job, SURVEY_COST + len(samples))] if job else []
        leaves_keyed = self._repertoire.settings.hears_sensors and not turn.source.modes
        found = survey(samples, trials.rate, emission, turn.met, leaves_keyed)
        (turn.clocked if found.is_clocked else turn.barren).extend(gaps)
        turn.is_on_off |= found.is_on_off
        is_whole = gaps == [range(emission.start, emission.stop)]
        seen = 1 if is_whole else REST
        unseen = seen * (1 if self._is_new else STILL_UNSEEN)
        guesses = [
            each._replace(chance=each.chance * (seen if each.prominence else unseen))
            for each in found.guesses
        ]
        beneath = found.beneath and found.beneath._replace(chance=found.beneath.chance * seen)
        guesses += self._repertoire.named(emission) * is_whole
        return found._replace(guesses=self._repertoire.best(guesses, trials.rate), beneath=beneath)

    def _guesses(self, guesses: Sequence[Guess]) -> Rungs:
        emission, best = self._emission, max((guess.chance for guess in guesses), default=0)
        likely = [guess for guess in guesses if guess.chance > LIKELY]
        for baud in dict.fromkeys(guess.baud for guess in likely):  # of two modems, either may read it better
            yield [self._quick(guess, best) for guess in likely if guess.baud == baud]
        if seeing := self._trials.seeing(emission):  # then the mode is no longer in question
            guesses = [trial.guess for trial in seeing if not trial.recognised_to]
        for guess in guesses:
            cost = self._trials.thorough_cost(guess, emission)
            could_help = cost > 0 and snr_at(emission, guess.baud) < STRONG and guess.chance > best / 2
            yield [Attempt(guess, Effort.THOROUGH, cost)] * could_help + [self._quick(guess, best)]

    def _fully(self, is_troubled: bool) -> Rungs:
        """In the modes that are known to be right, if there may be something to clean."""
        emission, trials = self._emission, self._trials
        for trial in list(trials):
            shortest = SHORTEST_FRAME * trials.rate / trial.job.baud * (not trials.is_untouched(emission))
            gaps = [gap for gap in trials.unread(emission) if len(gap) > shortest]
            is_right = trial.guess.chance == 1 or trial.recognised_to > emission.start
            if any((is_troubled and is_right) or trial.has_missed(gap) for gap in gaps):
                yield [Attempt(trial.guess, Effort.FULL, VERSIONS * emission.length)]

    def _cleaned(self, found: Survey) -> Rungs:
        """In modes that are only guessed."""
        seeing = self._trials.seeing(self._emission)
        yield [Attempt(trial.guess, Effort.EXCISED) for trial in seeing if not trial.recognised_to]
        if (best := found.beneath) and not seeing:
            # Trouble misleads about the modulation, but seldom about the baud.
            names = (
                name for name, each in FAMILIES.items() if name == best.modulation or best.baud in each.shares
            )
            yield [Attempt(best._replace(modulation=name), Effort.EXCISED) for name in names]
            if best.chance > EXPECTED:
                yield [Attempt(best, Effort.FULL, VERSIONS * self._emission.length)]

    def _quick(self, guess: Guess, best: float) -> Attempt:
        """A new emission is owed a reading in each of its likeliest modes."""
        return Attempt(guess, Effort.QUICK, is_owed=self._is_new and guess.chance > best / 2)
