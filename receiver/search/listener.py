"""Reads the emissions in one channel, with as little work as explains them.

Modes that the source is known to use go first. What they leave is surveyed, and each guess gets a quick
reading. What is still unread gets dearer ones, as far as the scheduler allows. As soon as a framing knows the
signal, it is read again from its start, just as by a link that was told the mode.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.core.identify.keying import is_on_off
from pfdemod.core.identify.view import BEYOND_NOISE
from pfdemod.receiver.families.family import Guess, snr_at
from pfdemod.receiver.families.registry import FAMILIES
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.search.past import Past
from pfdemod.receiver.search.repertoire import EXPECTED, Repertoire, is_same, survey
from pfdemod.receiver.search.scheduler import Job, Scheduler
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.search.trial import Findings, Trial

# In seconds.
PIECE = 1.25  # of a lasting emission, that is examined at once. A quarter of it is shared with the next
KEPT, LEAST_KEPT = 16, 3  # of the past; the less, the faster the samples come
IDLE = 60  # for which a trial goes on after its last frame
SCRAP = 0.03  # by which an emission's ends may be misjudged

KEPT_SAMPLES = 1 << 21
PROBED = 24_000  # symbols, or about
RUN_UP = 1000, 6000  # symbols before an emission, from which a trial listens; and a likely one, for AO-40
REST = 0.15  # of a chance in what a known signal leaves, which is mostly its own preamble and the noise
LIKELY = 0.2  # a chance
STRONG = 100  # an Es/N0 at which a quick reading has seen all that there is
PLAIN_LEVEL = 10  # at which on and off can be told apart
VERSIONS = 12  # that cleaning is expected to read, with its own work counted in


class Context(NamedTuple):
    """What the rest of the search knows. It does not change within a step."""

    source: Source
    met: list[Mode]  # that have given frames anywhere
    scheduler: Scheduler


@dataclass
class Report:
    findings: list[Findings] = field(default_factory=list)
    barren: list[range] = field(default_factory=list)  # where there was no sign of a signal
    clocked: list[range] = field(default_factory=list)  # where there was a plain cyclic line
    is_on_off: bool = False
    is_short_handed: bool = False  # whether the load left work undone


class Listener:
    """Places count the channel's samples."""

    def __init__(self, repertoire: Repertoire, rate: float) -> None:
        self._repertoire, self._rate = repertoire, rate
        self._past, self._pending = Past(0), deque[Emission]()
        self.trials: list[Trial] = []
        self._kept, self._is_last = round(max(min(KEPT * rate, KEPT_SAMPLES), LEAST_KEPT * rate)), False
        self._unbroken = range(0)  # the newest emissions, as far as they follow on from each other

    @property
    def is_hopeless(self) -> bool:
        """Whether it has long been hearing a signal from which no frame comes."""
        is_lasting = len(self._unbroken) > 2 * PIECE * self._rate and self._unbroken.stop >= self._past.stop
        return is_lasting and not any(trial.framed for trial in self.trials)

    def hear(self, samples: Floats, emissions: list[Emission], is_last: bool, context: Context) -> Report:
        self._context, self._report, self._is_last = context, Report(), is_last
        self._past.extend(samples)
        for trial in list(self.trials):
            trial.emission = max(emissions, key=lambda each: each.energy, default=trial.emission)
            self._report.findings.append(trial.hear(samples, is_last))
            self._promote(trial)
        for emission in emissions:
            self._queue(emission)
        while self._pending and (is_last or self._is_due(self._pending[0])):
            if self._examine(self._clipped(self._pending[0])):
                self._pop()
        self.trials = [] if is_last else list(filter(self._goes_on, self.trials))
        self._past.forget(self._past.stop - self._kept)
        report = self._report
        del self._context, self._report
        return report

    def _queue(self, emission: Emission) -> None:
        follows_on = emission.start <= self._unbroken.stop
        self._unbroken = range(self._unbroken.start if follows_on else emission.start, emission.stop)
        if follows_on and self._pending and self._pending[-1].length < PIECE * self._rate:
            emission = self._pending.pop().with_next(emission)
        self._pending.append(emission)

    def _is_due(self, emission: Emission) -> bool:
        is_whole = emission.stop < self._past.stop or emission.length >= PIECE * self._rate
        is_slipping_away = emission.start < self._past.stop - self._kept + PIECE * self._rate
        return is_whole and (
            is_slipping_away or all(each.has_had_its_say(emission.stop) for each in self.trials)
        )

    def _pop(self) -> None:
        piece = self._pending.popleft()
        if piece.length >= PIECE * self._rate:
            shared = piece._replace(start=piece.stop - round(PIECE * self._rate / 4))
            if self._pending and self._pending[0].start <= piece.stop:
                self._pending[0] = shared.with_next(self._pending[0])
            elif not self._is_last and piece.stop >= self._past.stop:
                self._pending.appendleft(shared)

    def _clipped(self, piece: Emission) -> Emission:
        return piece._replace(start=max(piece.start, self._past.start), stop=min(piece.stop, self._past.stop))

    def _examine(self, emission: Emission) -> bool:
        """False once a new trial knows the signal: the rest must wait until that has had its say."""
        for guess, effort, cost in self._attempts(emission):
            if not self._unread(emission):
                break
            if (opened := self._try(guess, effort, cost, emission)) and opened.recognised_to > emission.start:
                return False
        return True

    def _attempts(self, emission: Emission) -> Iterator[tuple[Guess, Effort, float]]:
        """The cheapest first, each with its likely cost. They are worked out only as they are asked for."""
        known = [Guess(1, mode.modulation, mode.baud) for mode in self._context.source.modes]
        known = [each for each in known if FAMILIES[each.modulation].fit(emission, each.baud)]
        for guess in (known := self._repertoire.best(known, self._rate)):
            yield from ((guess, effort, 0) for effort in (Effort.THOROUGH, Effort.QUICK))
        guesses, is_troubled = self._survey(emission)
        yield from ((guess, Effort.QUICK, 0) for guess in guesses if guess.chance > LIKELY)
        for guess in guesses:
            if 0 < snr_at(emission, guess.baud) < STRONG and (cost := self._cost(guess, emission.length)):
                yield guess, Effort.THOROUGH, cost
            yield guess, Effort.QUICK, 0
        for trial in list(self.trials):
            if (is_troubled and trial.framed) or any(map(trial.has_missed, self._unread(emission))):
                yield trial.guess, Effort.FULL, VERSIONS * emission.length
        for guess in guesses if is_troubled and guesses and guesses[0].chance > LIKELY else ():
            if guess.baud == guesses[0].baud:  # trouble misleads about the modulation, but seldom about that
                yield guess._replace(chance=guesses[0].chance), Effort.CLEANED, VERSIONS * emission.length

    def _cost(self, guess: Guess, length: int) -> float:
        """Of a thorough reading."""
        return FAMILIES[guess.modulation].modem.thorough_cost * guess.baud * length / self._rate

    def _survey(self, emission: Emission) -> tuple[list[Guess], bool]:
        if not (gaps := self._unheard(emission)):
            return [], False
        samples = np.concatenate([self._first_antenna(gap) for gap in gaps])
        samples = samples[: self._probed(emission) - emission.start]
        guesses, is_troubled = survey(samples, self._rate, emission)
        is_clocked = any(guess.prominence > BEYOND_NOISE for guess in guesses)
        (self._report.clocked if is_clocked else self._report.barren).extend(gaps)
        if emission.width and (emission.level or 0) > PLAIN_LEVEL:
            self._report.is_on_off |= is_on_off(samples, self._rate, emission.centre or 0, emission.width)
        if gaps == [range(emission.start, emission.stop)]:
            guesses += self._repertoire.expected(self._context.met, emission)
        else:
            guesses = [guess._replace(chance=REST * guess.chance) for guess in guesses]
        return self._repertoire.best(guesses, self._rate), is_troubled

    def _try(self, guess: Guess, effort: Effort, cost: float, emission: Emission) -> Trial | None:
        """The trial, if one had to be opened. A new emission's quick reading is never refused."""
        job, opened = Job(self._context.source, guess.modulation, guess.baud, effort, guess.chance), None
        trial = next((each for each in self.trials if is_same(guess, each.mode)), None)
        if not trial or effort not in trial.job.effort:
            mode, is_quick = self._repertoire.mode(guess), effort is Effort.QUICK
            is_owed = is_quick and emission.start <= self._unbroken.start + PIECE * self._rate / 2
            if not (is_owed or ((is_quick or mode.framings) and self._is_allowed(job, cost))):
                return None
            start = emission.start - round(RUN_UP[guess.chance > LIKELY] * self._rate / mode.baud)
            if (probed := self._probed(emission)) < emission.stop and guess.chance < 1:
                if not (
                    self._probe(job, mode, start, probed, emission) and self._is_allowed(job, emission.length)
                ):
                    return None
            trial = opened = self._promote(self._open(job, mode, start, emission))
        if self._is_allowed(trial.job) or opened:
            trial.wanted_until = max(trial.wanted_until, emission.stop)
        return opened

    def _probed(self, emission: Emission) -> int:
        """Up to where it is looked at for a first opinion. A wide signal would cost too much otherwise."""
        return emission.start + round(PROBED * self._rate / (emission.width or 1))

    def _probe(self, job: Job, mode: Mode, start: int, stop: int, emission: Emission) -> bool:
        trial = Trial(
            self._repertoire.settings, self._rate, job, mode, max(start, self._past.start), emission
        )
        self._report.findings.append(trial.hear(self._past.between(trial.start, stop), is_last=True))
        return bool(trial.framed or (trial.recognised_to and job.chance > LIKELY))

    def _open(self, job: Job, mode: Mode, start: int, emission: Emission) -> Trial:
        """It hears at once all that it has missed, and takes the place of any other for its mode."""
        start = max(start, self._past.start)
        trial = Trial(self._repertoire.settings, self._rate, job, mode, start, emission)
        for replaced in (each for each in self.trials if is_same(each.mode, mode)):
            trial.succeed(replaced)
        self._report.findings.append(trial.hear(self._past.between(start, self._past.stop), self._is_last))
        if job.chance > LIKELY and not self._is_last:
            self._report.findings.append(trial.foresee())
        self.trials = [*(each for each in self.trials if not is_same(each.mode, mode)), trial]
        return trial

    def _promote(self, trial: Trial) -> Trial:
        job = trial.job._replace(
            effort=trial.job.effort | Effort.THOROUGH, chance=1 if trial.framed else EXPECTED
        )
        start = min(trial.start, trial.emission.start - round(RUN_UP[1] * self._rate / job.baud))
        cost = 0 if trial.framed else self._cost(trial.guess, trial.emission.length)
        if not trial.recognised_to or trial.job.effort == job.effort or not self._is_allowed(job, cost):
            return trial
        return self._open(job, trial.mode, start, trial.emission)

    def _goes_on(self, trial: Trial) -> bool:
        if trial.decided_to < trial.wanted_until:
            return True
        if trial.framed and trial.framed[-1].stop > self._past.stop - IDLE * self._rate:
            return self._is_allowed(trial.job._replace(chance=1))
        return trial.is_present and self._is_allowed(trial.job)

    def _is_allowed(self, job: Job, cost: float = 0) -> bool:
        scheduler = self._context.scheduler
        if is_worth := scheduler.is_worth(job, cost):
            self._report.is_short_handed |= not scheduler.can_afford(job)
        return is_worth and scheduler.can_afford(job)

    def _unread(self, emission: Emission) -> list[range]:
        return self._gaps(emission, (span for trial in self.trials for span in trial.framed))

    def _unheard(self, emission: Emission) -> list[range]:
        return self._gaps(emission, (span for trial in self.trials for span in (*trial.framed, *trial.open)))

    def _gaps(self, emission: Emission, spans: Iterable[range]) -> list[range]:
        """What the spans leave of it, but for scraps."""
        inside = sorted((each.start, each.stop) for each in spans if each.stop > emission.start)
        gaps, place = [], emission.start
        for start, stop in (*inside, (emission.stop, emission.stop)):
            gaps.append(range(place, min(start, emission.stop)))
            place = max(place, stop)
        least = min(SCRAP * self._rate, emission.length - 1)
        return [gap for gap in gaps if len(gap) > max(least, 0)]

    def _first_antenna(self, span: range) -> NDArray[Any]:
        samples = self._past.between(span.start, span.stop)
        return (samples.view(np.complex64) if samples.shape[1] > 1 else samples)[:, 0]
