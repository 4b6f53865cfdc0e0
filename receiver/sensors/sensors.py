"""Reads each short emission of a band as a sensor's burst, once it is over."""

from collections import deque

import numpy as np

from pfdemod.core.detect.emission import Emission
from pfdemod.core.modems.pulses.train import Train
from pfdemod.receiver.band.delivery import Look
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.output import Frame
from pfdemod.receiver.search.ledger import Ledger
from pfdemod.receiver.search.scheduler import Job, Scheduler
from pfdemod.receiver.sensors.burst import Burst, Namer
from pfdemod.receiver.sensors.ghosts import is_ghost
from pfdemod.receiver.sensors.tracks import LEAST_REACH, Track, Tracks, padded, with_other_tones
from pfdemod.receiver.sensors.trains import as_on_off, as_shifts, is_sound

PAUSE = 0.2  # seconds, that end a burst
ON_OFF_MARGIN, SHIFT_MARGIN = 0.1, 0.015  # seconds: a faint burst's ends are not detected
NARROWEST_SHIFT, LONGEST_SHIFT = 8000, 1.5  # Hz, and seconds for all of the packets
CHANCE = 0.2  # that a burst is a sensor's
REMEMBERED = 64  # trains


class Sensors:
    def __init__(
        self, rate: float, modulation: str | None, namer: Namer, ledger: Ledger, scheduler: Scheduler
    ) -> None:
        """With "ook" or "fsk" as the `modulation`, only that is read."""
        self._rate, self._modulation, self._namer = rate, modulation, namer
        self._ledger, self._scheduler = ledger, scheduler
        self._tracks = Tracks(rate, PAUSE)
        self._heard: deque[Train] = deque(maxlen=REMEMBERED)

    def see(self, look: Look) -> list[Frame]:
        due = self._tracks.see(look)
        emissions = [each.emission for each in due]
        due.sort(key=lambda each: -each.emission.energy)
        frames = [frame for each in due for frame in self._hear(each, emissions)]
        self._tracks.forget(look, ON_OFF_MARGIN)
        if look.is_last:
            self._heard.clear()
        return frames

    def _hear(self, track: Track, others: list[Emission]) -> list[Frame]:
        emission = track.emission
        source, track.is_barren = self._ledger.find(emission), True
        job = Job.of(source, emission, Guess(CHANCE, "ook", 1), Effort.QUICK)
        is_allowed = self._scheduler.is_worth(job, 0) and self._scheduler.can_afford(job)
        if source.is_a_stations(emission) or not is_allowed:
            return []
        trains = self._read(emission, others)
        if trains and track in self._tracks.open:
            trains[-1] = self._up_to_a_gap(track, trains[-1])
        self._heard += trains
        packets = tuple(each for train in trains for each in train.packets())
        frames = self._namer(Burst(packets, self._rate)) if packets else []
        track.is_barren = not frames
        cost = emission.length / self._rate * 2 * max(emission.width or 0, LEAST_REACH)
        self._scheduler.charge(job, cost, bool(frames))
        return self._ledger.admit_readings(frames, source)

    def _read(self, emission: Emission, others: list[Emission]) -> list[Train]:
        trains = self._as_shifts(with_other_tones(emission, others, self._rate))
        if not trains and self._modulation != "fsk":
            trains = as_on_off(self._tracks.recent, padded(emission, ON_OFF_MARGIN * self._rate))
        sound = filter(is_sound, trains)
        return [each for each in sound if not any(is_ghost(each, other) for other in self._heard)]

    def _as_shifts(self, emission: Emission) -> list[Train]:
        width = emission.width or 0
        if (
            self._modulation == "ook"
            or width < NARROWEST_SHIFT
            or emission.length > LONGEST_SHIFT * self._rate
        ):
            return []
        return as_shifts(self._tracks.recent, padded(emission, SHIFT_MARGIN * self._rate))

    def _up_to_a_gap(self, track: Track, train: Train) -> Train:
        """Of a button that is held down. The rest is read later, so that no row is cut in two."""
        resume = train.stop
        if train.modulation == "ook":
            half = len(train.widths) // 4 * 2 + 1
            gap = half + 2 * int(np.argmax(train.widths[half::2]))
            resume = train.edges[gap : gap + 2].mean()
            train = train.part(0, gap)
        track.emission = track.emission._replace(start=round((resume + ON_OFF_MARGIN) * self._rate))
        return train
