"""The bursts in I/Q. Each is cut out once it is over, and read by itself."""

from collections import deque
from collections.abc import Iterable

from pfdemod.core.arrays import Floats
from pfdemod.core.detect.emission import Emission
from pfdemod.receiver.band.band import Band
from pfdemod.receiver.band.delivery import Look
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.envelope import transmissions
from pfdemod.receiver.inspection.ghosts import without_ghosts
from pfdemod.receiver.inspection.modes import Modes
from pfdemod.receiver.inspection.transmission import Reading, read
from pfdemod.receiver.sensors.tracks import IN_STEP, Track, Tracks, edges, padded, with_other_tones

PAUSE = 0.04  # seconds, that end a track
# What the detector may miss of a burst's ends: a preamble's lines pass for bare carriers.
UNSEEN, UNSEEN_SECONDS = 256, (0.02, 0.4)  # over its width; the least and the most
MOST_UNREAD = 256  # that wait for a second reading


class BandBursts:
    def __init__(self, rate: float, carrier: float | None, modes: Modes) -> None:
        self._rate, self._modes = rate, modes
        self._band, self._tracks = Band(rate, carrier), Tracks(rate, PAUSE)
        self._powers: dict[Burst, float] = {}
        self._unread: deque[Reading] = deque(maxlen=MOST_UNREAD)
        self._lasting: list[Track] = []  # of which a part has been read
        self._band.begin(0)

    def __len__(self) -> int:
        """Of those that were read."""
        return sum(each.heard is not None for each in self._powers)

    def push(self, samples: Floats) -> None:
        self._take(self._band.push(samples))

    def skip_to(self, index: int) -> None:
        self._take(self._band.flush())
        self._band.begin(index)

    def finish(self) -> list[Burst]:
        """A burst that was too short or too weak to show its mode is tried in those of the others."""
        self._take(self._band.flush())
        for (unknown,), power, clip in self._unread:
            if clip and (bursts := self._modes.read(clip, [])):
                del self._powers[unknown]
                self._powers |= dict.fromkeys(bursts, power)
        return without_ghosts(self._powers)

    def _take(self, looks: Iterable[Look]) -> None:
        for look in looks:
            for track in (due := self._tracks.see(self._with_tones_joined(look))):
                track.is_barren = not self._read(track.emission, track in self._lasting)
                track.emission = track.emission._replace(start=track.emission.stop)
            self._lasting = [each for each in self._tracks.open if each in due or each in self._lasting]
            self._tracks.forget(look, UNSEEN_SECONDS[1])

    def _with_tones_joined(self, look: Look) -> Look:
        """Those that come and go together. Lasting signals do neither, and may be any number of stations."""
        whole = len(look.spectra.step.spectra) * look.spectra.hop if look.spectra else 0
        brief = [each for each in look.emissions if not each.is_line and each.length < whole]
        joined = [each for each in look.emissions if each not in brief]
        for each in sorted(brief, key=lambda each: -each.energy):
            if not any(self._lies_in(each, other) for other in joined):
                joined.append(with_other_tones(each, brief, self._rate))
        return look._replace(emissions=joined)

    def _lies_in(self, part: Emission, whole: Emission) -> bool:
        (low, high), (start, stop, *_) = edges(whole), padded(whole, IN_STEP * self._rate)
        is_weaker = part.energy <= whole.energy
        return is_weaker and low < (part.centre or 0) < high and start <= part.start and part.stop <= stop

    def _read(self, emission: Emission, follows_on: bool) -> bool:
        """Whether any of it could be. Only then is more of a lasting signal read."""
        recent, (least, most) = self._tracks.recent, UNSEEN_SECONDS
        around = padded(emission, min(max(UNSEEN / (emission.width or 1), least), most) * self._rate)
        readings = [
            read(recent, parts, self._modes)
            for parts in transmissions(
                recent, around._replace(start=emission.start) if follows_on else around
            )
            if parts[0].start < emission.stop and emission.start < parts[-1].stop
        ]
        self._powers |= {burst: each.power for each in readings for burst in each.bursts}
        self._unread += (each for each in readings if each.unread)
        return any(burst.heard for each in readings for burst in each.bursts)
