"""The steps of cleaning. Each takes a version of a segment and offers others, with more taken out."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning.envelope import cancel_envelope
from pfdemod.core.cleaning.impulses import remove_impulses
from pfdemod.core.cleaning.neighbours import press_down
from pfdemod.core.cleaning.tones import Tone, fit_tones
from pfdemod.core.survey.humps import profile

MOST_CUTS = 3
WORTH_A_CUT = 1.5  # the ratio of two tones' powers


class Trouble(NamedTuple):
    kind: str
    frequency: float | None = None  # cycles a sample


IMPULSES = Trouble("impulses")


class Version(NamedTuple):
    samples: NDArray[Any]
    removed: tuple[Trouble, ...] = ()
    doubt: Floats | None = None  # (n,), how much of each sample was replaced
    tones: tuple[tuple[Tone, ...], ...] = ()  # as they were subtracted, a group at a time

    def less(self, samples: NDArray[Any], *troubles: Trouble) -> "Version":
        return self._replace(samples=samples, removed=self.removed + troubles)


def without_impulses(version: Version, period: float) -> Iterator[Version]:
    if mended := remove_impulses(version.samples, period):
        yield version.less(mended.samples, IMPULSES)._replace(doubt=mended.doubt)


def without_tones(version: Version, period: float) -> Iterator[Version]:
    """The clearest tones: the strongest, then more and more of them, cut at the widest gaps in power.

    The signal's own lines come after any that could swamp it.
    """
    tones = sorted(fit_tones(version.samples, period), key=lambda tone: -tone.power)
    gaps = {k: tones[k - 1].power / tones[k].power for k in range(1, len(tones))}
    cuts = sorted(k for k in sorted(gaps, key=gaps.__getitem__)[-MOST_CUTS:] if gaps[k] > WORTH_A_CUT)
    for start, stop in zip([0, *cuts], [*cuts, len(tones)], strict=True) if tones else ():
        group = tuple(tones[start:stop])
        rest = version.samples - sum(tone.waveform for tone in group)
        yield (version := version.less(rest, *_troubles(group))._replace(tones=(*version.tones, group)))


def mended_again(version: Version, raw: Version, period: float) -> Iterator[Version]:
    """From the raw samples less the tones, whose edges and side lobes passed for impulses the first time."""
    tones = sum(tone.waveform for group in version.tones for tone in group)
    if mended := remove_impulses(raw.samples - tones, period):
        yield version._replace(samples=mended.samples, doubt=mended.doubt)


def with_tones_again(version: Version) -> Iterator[Version]:
    """Each earlier group put back in turn: one of the signal's own lines may have come before a trouble."""
    for group in version.tones[:-1]:
        removed = tuple(trouble for trouble in version.removed if trouble not in _troubles(group))
        yield Version(version.samples + sum(tone.waveform for tone in group), removed, version.doubt)


def _troubles(tones: tuple[Tone, ...]) -> list[Trouble]:
    return [Trouble(tone.kind, tone.frequency) for tone in tones]


def without_neighbours(version: Version, period: float) -> Iterator[Version]:
    for rest, frequency in press_down(version.samples, profile(version.samples, period)):
        yield (version := version.less(rest, Trouble("neighbour", frequency)))


def without_envelope(version: Version, period: float) -> Iterator[Version]:
    band = profile(version.samples, period)
    if (shaped := cancel_envelope(version.samples, band, period)) is not None:
        yield version.less(shaped, Trouble("constant envelope", float(band.frequencies[band.humps[0].top])))
