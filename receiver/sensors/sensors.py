"""Reads each short emission of a band as a sensor's burst, once it is over."""

import math
from collections import deque
from itertools import permutations

import numpy as np

from pfdemod.core.detect.emission import Emission
from pfdemod.core.modems.pulses.on_off import read_on_off
from pfdemod.core.modems.pulses.shift import read_shifts
from pfdemod.core.modems.pulses.train import Train
from pfdemod.receiver.band.delivery import Look
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.link.reading import Effort
from pfdemod.receiver.output import Frame
from pfdemod.receiver.search.ledger import Ledger
from pfdemod.receiver.search.scheduler import Job, Scheduler
from pfdemod.receiver.sensors.burst import Burst, Namer
from pfdemod.receiver.sensors.ghosts import is_ghost
from pfdemod.receiver.sensors.recent import Cut, Recent
from pfdemod.receiver.sensors.tracks import PAUSE, Track, edges, with_other_tones

ON_OFF_MARGIN, SHIFT_MARGIN = 0.1, 0.015  # seconds: a faint burst's ends are not detected
LEAST_REACH = 20_000  # Hz, which a chirp or a short pulse needs
NARROWEST_SHIFT, LONGEST_SHIFT = 8000, 1.5  # Hz, and seconds for all of the packets
HOPELESS = 0.03  # the share of widths in doubt from which a burst is not handed out
CHANCE = 0.2  # that a burst is a sensor's
REMEMBERED = 64  # trains


class Sensors:
    def __init__(
        self, rate: float, modulation: str | None, namer: Namer, ledger: Ledger, scheduler: Scheduler
    ) -> None:
        """With "ook" or "fsk" as the `modulation`, only that is read."""
        self._rate, self._modulation, self._namer = rate, modulation, namer
        self._ledger, self._scheduler = ledger, scheduler
        self._recent, self._tracks = Recent(rate), list[Track]()
        self._heard: deque[Train] = deque(maxlen=REMEMBERED)

    def see(self, look: Look) -> list[Frame]:
        if not look.spectra:
            return []
        self._recent.add(look.spectra)
        self._follow([each for each in look.emissions if not each.is_line])
        quiet_since = math.inf if look.is_last else look.stop - PAUSE * self._rate
        due = [
            each
            for each in self._tracks
            if not each.is_barren
            and (each.emission.stop <= quiet_since or self._recent.is_slipping_away(each.emission.start))
        ]
        self._tracks = [each for each in self._tracks if each.emission.stop > quiet_since]
        emissions = [each.emission for each in due]
        due.sort(key=lambda each: -each.emission.energy)
        frames = [frame for each in due for frame in self._hear(each, emissions)]
        unread = (each.emission.start for each in self._tracks if not each.is_barren)
        self._recent.keep_from(min(unread, default=look.stop) - round(ON_OFF_MARGIN * self._rate))
        if look.is_last:
            self._recent, self._heard = Recent(self._rate), deque(maxlen=REMEMBERED)
        return frames

    def _follow(self, emissions: list[Emission]) -> None:
        for emission in emissions:
            for covered in (each for each in self._tracks if each.lies_in(emission, self._rate)):
                covered.extend(emission)
            if track := next((each for each in self._tracks if each.takes(emission, self._rate)), None):
                track.add(emission)
            else:
                self._tracks.append(Track(emission, emission))
        # A skirt must not be read before its burst, or it would not be known for a ghost.
        for track, other in permutations([each for each in self._tracks if not each.is_barren], 2):
            if track.is_skirt_of(other, LEAST_REACH):
                track.extend(other.emission)

    def _hear(self, track: Track, others: list[Emission]) -> list[Frame]:
        emission = track.emission
        source, track.is_barren = self._ledger.find(emission), True
        job = Job.of(source, emission, Guess(CHANCE, "ook", 1), Effort.QUICK)
        if source.modes or not (self._scheduler.is_worth(job, 0) and self._scheduler.can_afford(job)):
            return []
        trains = self._read(emission, others)
        if trains and track in self._tracks:
            trains[-1] = self._up_to_a_gap(track, trains[-1])
        self._heard += trains
        packets = tuple(each for train in trains for each in train.packets())
        frames = self._namer(Burst(packets, self._rate)) if packets else []
        track.is_barren = not frames
        cost = emission.length / self._rate * 2 * max(emission.width or 0, LEAST_REACH)
        self._scheduler.charge(job, cost, bool(frames))
        return self._ledger.admit_readings(frames, source)

    def _read(self, emission: Emission, others: list[Emission]) -> list[Train]:
        trains = self._as_shifts(with_other_tones(emission, others, self._rate)) or self._as_on_off(emission)
        sound = (each for each in trains if each.doubt < HOPELESS * len(each.widths) / each.copies)
        return [each for each in sound if not any(is_ghost(each, other) for other in self._heard)]

    def _as_shifts(self, emission: Emission) -> list[Train]:
        width = emission.width or 0
        if (
            self._modulation == "ook"
            or width < NARROWEST_SHIFT
            or emission.length > LONGEST_SHIFT * self._rate
        ):
            return []
        cut = self._recent.cut(self._padded(emission, SHIFT_MARGIN), width, 2)
        return [self._placed(each, cut) for each in read_shifts(cut.samples, cut.rate, cut.noise)]

    def _as_on_off(self, emission: Emission) -> list[Train]:
        if self._modulation == "fsk":
            return []
        reach = max(emission.width or 0, LEAST_REACH)
        train = self._pulses(emission, reach)
        if train and train.unit * reach < 1:  # too short for the cut: just their carrier was detected
            train = self._pulses(emission, 3 / train.unit)
        return [train] if train else []

    def _pulses(self, emission: Emission, reach: float) -> Train | None:
        cut = self._recent.cut(self._padded(emission, ON_OFF_MARGIN), reach, 1.2)
        farthest = max(abs(edge - cut.centre) for edge in edges(emission))
        train = read_on_off(cut.samples, cut.rate, cut.noise, farthest)
        return train and self._placed(train, cut)

    def _padded(self, emission: Emission, seconds: float) -> Emission:
        margin = round(seconds * self._rate)
        return emission._replace(start=emission.start - margin, stop=emission.stop + margin)

    def _placed(self, train: Train, cut: Cut) -> Train:
        return train.moved(cut.start / self._rate, cut.centre)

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
