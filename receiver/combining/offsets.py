"""How two inputs' clocks stand to each other. Frames that share a header match at wrong offsets too."""

from dataclasses import dataclass

from pfdemod.core.combining.matching import Match

DRIFT, LEAST_DOUBT = 3e-4, 0.002  # how quickly an offset's doubt grows, and its least, in seconds
FADING = 0.85  # of every offset's support, at each new match
PROVEN = 500  # a support that one header does not give
MOST_OFFSETS = 3


@dataclass
class Offset:
    """The second's time, less the first's. Times are the first's."""

    seconds: float
    at: float  # the end of its last match
    support: float = 0  # about the count of symbols that have lately agreed
    explained_to: float = 0  # the end of its last whole match

    def doubt(self, time: float) -> float:
        return LEAST_DOUBT + DRIFT * abs(time - self.at)


class Offsets(list[Offset]):
    """The candidates, with the best supported first."""

    @property
    def proven(self) -> Offset | None:
        return self[0] if self and self[0].support > PROVEN else None

    def propose(self, seconds: float, at: float) -> Offset:
        del self[MOST_OFFSETS - 1 :]
        self.append(Offset(seconds, at))
        return self[-1]

    def confirm(self, offset: Offset, seconds: float, span: tuple[float, float], match: Match) -> None:
        """Each stretch of time counts once, in however many ways it was read."""
        if not match.is_whole and self.proven and offset is not self.proven:
            return
        start, stop = span
        offset.explained_to = max(offset.explained_to, stop * match.is_whole)
        if (new := min((stop - offset.at) / (stop - start), 1)) > 0:
            for each in self:
                each.support *= FADING**new
            offset.seconds, offset.at = seconds, stop
            offset.support += new * match.strength
            self.sort(key=lambda each: -each.support)
