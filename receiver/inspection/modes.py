"""Which modes to try on a clip: those that it suggests, and those in which other bursts were read."""

from collections import Counter

from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.families.survey import survey
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.clip import Clip
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.search.repertoire import Repertoire, is_same
from pfdemod.receiver.settings import ReceiverSettings

MOST_MET = 3


class Modes:
    """A modulation or a baud in the settings replaces what a clip suggests."""

    def __init__(self, settings: ReceiverSettings) -> None:
        self._modulation = None if settings.modulation == "auto" else settings.modulation
        self._baud, self._repertoire = settings.baud, Repertoire(settings)
        self._met: Counter[Mode] = Counter()

    @property
    def met(self) -> list[Mode]:
        return [mode for mode, _ in self._met.most_common(MOST_MET)]

    def allows(self, modulation: str) -> bool:
        return self._modulation in (None, modulation)

    def surveyed(self, clip: Clip) -> list[Mode]:
        assert clip.emission
        samples = clip.samples[clip.emission.start : clip.emission.stop]
        return self.likeliest(list(survey(samples, clip.rate, clip.emission, []).guesses), clip.rate)

    def likeliest(self, guesses: list[Guess], rate: float) -> list[Mode]:
        modes = [Mode(each.modulation, each.baud) for each in self._repertoire.best(guesses, rate)]
        return modes + [Mode("fsk", self._baud or 0)] * bool(self._baud)

    def read(self, clip: Clip, suggested: list[Mode]) -> list[Burst]:
        is_on_off = any(each.modulation == "ook" for each in suggested)
        met = [each for each in self.met if (each.modulation == "ook") == is_on_off]
        bursts = clip.read(
            Mode(self._modulation or each.modulation, self._baud or each.baud) for each in met + suggested
        )
        for burst in bursts:
            mode = Mode(burst.modulation, burst.baud or 0)
            self._met[next((each for each in self._met if is_same(each, mode)), mode)] += 1
        return bursts
