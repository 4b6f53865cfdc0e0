"""The bursts in a receiver's audio. Its power does not show them, so they are where an eye opens."""

from collections.abc import Iterable

import numpy as np

from pfdemod.core.arrays import Floats
from pfdemod.receiver.band.delivery import Look
from pfdemod.receiver.band.whole import Whole
from pfdemod.receiver.families.family import Guess
from pfdemod.receiver.families.survey import survey
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.clip import Clip
from pfdemod.receiver.inspection.modes import Modes

CLIP_SAMPLES = 1 << 22  # that are read together. A burst may be cut in two where one clip meets the next


class AudioBursts:
    def __init__(self, rate: float, modes: Modes) -> None:
        self._rate, self._modes, self._whole = rate, modes, Whole(rate, 1)
        self._found: list[Burst] = []
        self._held: list[Floats] = []
        self._guesses: list[Guess] = []
        self._start = 0
        self._whole.begin(0)

    def __len__(self) -> int:
        return len(self._found)

    def push(self, samples: Floats) -> None:
        self._take(self._whole.push(samples))

    def skip_to(self, index: int) -> None:
        self.finish()
        self._start = index
        self._whole.begin(index)

    def finish(self) -> list[Burst]:
        self._take(self._whole.flush())
        self._read()
        return self._found

    def _take(self, looks: Iterable[Look]) -> None:
        for look in looks:
            self._held.append(samples := look.deliveries[0].samples[:, 0])
            for emission in look.emissions:
                found = survey(
                    samples[emission.start - look.stop :][: emission.length], self._rate, emission, []
                )
                self._guesses += found.guesses
                if not found.is_clocked:
                    self._whole.dismiss(emission.start, emission.stop)
            if look.stop - self._start > CLIP_SAMPLES:
                self._read()

    def _read(self) -> None:
        if self._held:
            clip = Clip(np.concatenate(self._held), self._rate, self._start / self._rate)
            self._found += self._modes.read(clip, self._modes.likeliest(self._guesses, self._rate))
            self._held, self._guesses, self._start = [], [], self._start + len(clip.samples)
