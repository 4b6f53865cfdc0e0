"""What passes between a search and one of its listeners in a step."""

from dataclasses import dataclass, field

from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.search.scheduler import Job, Scheduler
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.search.trial import Findings


@dataclass
class Turn:
    """The listener only reads the first five, and the search enters the rest once all listeners are done."""

    source: Source
    met: list[Mode]  # that have given frames anywhere
    scheduler: Scheduler
    is_last: bool  # of the channel
    attended: list[Mode]  # that another radio hears

    findings: list[Findings] = field(default_factory=list)
    surveys: list[tuple[Job, float]] = field(default_factory=list)  # that were rationed, with their costs
    barren: list[range] = field(default_factory=list)  # where there was no sign of a signal
    clocked: list[range] = field(default_factory=list)  # where there was a plain cyclic line
    is_on_off: bool = False
    has_left_work: bool = False  # for the load's sake

    def job(self, guess: Guess, effort: Effort, emission: Emission) -> Job:
        return Job.of(self.source, emission, guess, effort)

    def allows(self, job: Job, cost: float = 0) -> bool:
        is_worth, can_afford = self.scheduler.is_worth(job, cost), self.scheduler.can_afford(job)
        self.has_left_work |= is_worth and not can_afford
        return is_worth and can_afford
