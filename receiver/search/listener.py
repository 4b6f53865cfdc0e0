"""Reads the emissions in one channel, with as little work as explains them."""

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.families.family import LIKELY
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.search.backlog import Backlog, Piece
from pfdemod.receiver.search.ladder import Attempt, Ladder
from pfdemod.receiver.search.repertoire import Repertoire
from pfdemod.receiver.search.trials import Trials
from pfdemod.receiver.search.turn import Turn

HINDSIGHT = 5  # seconds, by which another radio's search may be later than this one


class Listener:
    """Each emission climbs a `Ladder` until frames cover it. Places count the channel's samples."""

    def __init__(self, repertoire: Repertoire, rate: float) -> None:
        self._repertoire, self._backlog, self.trials = repertoire, Backlog(rate), Trials(repertoire, rate)
        self._tried: set[Attempt] = set()  # on the piece that is being examined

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
                self._tried.clear()
        self._attend(turn)
        self.trials.review(turn)

    def _attend(self, turn: Turn) -> None:
        """Two radios together read what neither can tell from noise, but only if both listen.

        One that has just read frames needs no guess at another mode.
        """
        past, rate = self.trials.past, self.trials.rate
        lately = past.clipped(
            turn.source.emission._replace(start=past.stop - round(HINDSIGHT * rate), stop=past.stop)
        )
        readers = [each for each in self.trials if each.framed and each.framed[-1].stop > lately.start]
        for guess in self._repertoire.known(turn.attended, lately, rate):
            trial = self.trials.of(guess)
            job = turn.job(guess._replace(chance=LIKELY), Effort.THOROUGH, lately)
            if trial and (trial in readers or not readers):
                trial.attended_until = past.stop
            elif not readers and turn.scheduler.can_afford(job):
                self.trials.open(job, lately, turn)

    def _is_due(self, emission: Emission) -> bool:
        is_slipping_away = emission.start - self._backlog.longest < self.trials.past.horizon
        return is_slipping_away or all(trial.has_had_its_say(emission.stop) for trial in self.trials)

    def _examine(self, piece: Piece, turn: Turn) -> bool:
        """False once a new trial knows the signal: the rest must wait until that has had its say."""
        emission, rungs = piece.emission, iter(Ladder(piece, self.trials, self._repertoire, turn))
        while self.trials.unread(emission) and (rung := next(rungs, None)) is not None:
            untried = [attempt for attempt in rung if attempt not in self._tried]
            self._tried.update(untried)
            if sum(self._try(attempt, emission, turn) for attempt in untried if self.trials.unread(emission)):
                return False
        return True

    def _try(self, attempt: Attempt, emission: Emission, turn: Turn) -> bool:
        """Whether it opened a trial that knows the signal."""
        guess, effort, cost, is_owed, is_alone = attempt
        job, trial = turn.job(guess, effort, emission), self.trials.of(guess)
        is_wanted = effort is Effort.QUICK or self._repertoire.mode(guess).framings
        if self.trials.is_needless(guess) or not (is_wanted and (is_owed or turn.allows(job, cost))):
            return False
        if is_alone:
            for gap in self.trials.unread(emission):
                self.trials.probe(job, gap, emission, turn)
        elif trial and effort in trial.job.effort:
            trial.wanted_until = max(trial.wanted_until, emission.stop)
        elif self.trials.passes_a_glance(job, emission, turn):
            return self.trials.open(job, emission, turn).recognised_to > emission.start
        return False
