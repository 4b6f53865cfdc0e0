"""The steps of cleaning. Each takes a version of a segment and offers others, with more taken out."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfdemod.core.arrays import Floats
from pfdemod.core.cleaning.envelope import cancel_envelope
from pfdemod.core.cleaning.humps import profile
from pfdemod.core.cleaning.impulses import remove_impulses
from pfdemod.core.cleaning.neighbours import press_down
from pfdemod.core.cleaning.tones import TONE, fit_tone
from pfdemod.core.cleaning.tracks import Track, find_tracks

MOST_TONES = 64
MOST_CUTS = 3
WORTH_A_CUT = 1.5  # the ratio of two tones' powers


class Trouble(NamedTuple):
    kind: str
    frequency: float | None = None  # cycles a sample


IMPULSES = Trouble("impulses")
NEIGHBOUR, ENVELOPE = "neighbour", "constant envelope"


class Tones(NamedTuple):
    """Some that were subtracted together."""

    waveform: NDArray[Any]
    troubles: tuple[Trouble, ...]
    tracks: tuple[Track, ...]


class Version(NamedTuple):
    samples: NDArray[Any]
    removed: tuple[Trouble, ...] = ()
    doubt: Floats | None = None  # (n,), how much of each sample was replaced
    tones: tuple[Tones, ...] = ()

    @property
    def is_a_difference(self) -> bool:
        """Something was subtracted, and nothing reshaped."""
        return bool(self.removed) and all(trouble.kind != ENVELOPE for trouble in self.removed)

    def less(self, samples: NDArray[Any], *troubles: Trouble) -> "Version":
        return self._replace(samples=samples, removed=self.removed + troubles)


def without_impulses(version: Version, period: float) -> Iterator[Version]:
    if mended := remove_impulses(version.samples, period):
        yield version.less(mended.samples, IMPULSES)._replace(doubt=mended.doubt)


def without_tones(version: Version, period: float) -> Iterator[Version]:
    """Less the strongest tones, then more and more: the signal's own lines come after any that swamp it."""
    room = max(MOST_TONES - len(version.removed), 0)
    for tracks in _by_power(find_tracks(version.samples, period)[:room]):
        if tones := _fit_tones(version.samples, tracks):
            version = version.less(version.samples - tones.waveform, *tones.troubles)
            yield (version := version._replace(tones=(*version.tones, tones)))


def _fit_tones(samples: NDArray[Any], tracks: Iterable[Track]) -> Tones | None:
    rest, troubles, found = samples, [], []
    for track in tracks:
        if tone := fit_tone(rest, track):
            rest = rest - tone.waveform
            troubles.append(Trouble(tone.kind, tone.frequency))
            found.append(track)
    return Tones(samples - rest, tuple(troubles), tuple(found)) if found else None


def _by_power(tracks: list[Track]) -> list[list[Track]]:
    """They come strongest first, and are cut at the widest gaps."""
    gaps = {k: tracks[k - 1].power / tracks[k].power for k in range(1, len(tracks))}
    cuts = sorted(k for k in sorted(gaps, key=gaps.__getitem__)[-MOST_CUTS:] if gaps[k] > WORTH_A_CUT)
    return [tracks[start:stop] for start, stop in pairwise([0, *cuts, len(tracks)])]


def mended_again(version: Version, raw: Version, period: float) -> Iterator[Version]:
    """From the raw samples less the tones, whose edges passed for impulses the first time."""
    if any(trouble.kind == NEIGHBOUR for trouble in version.removed):
        return
    if mended := remove_impulses(raw.samples - sum(tones.waveform for tones in version.tones), period):
        yield version._replace(samples=mended.samples, doubt=mended.doubt)


def with_tones_refitted(version: Version) -> Iterator[Version]:
    """Backfitting: the edges of a keyed tone were placed while the later tones still blurred them."""
    samples, groups = version.samples, list(version.tones)
    for k, old in enumerate(version.tones[:-1]):
        if any(each.kind != TONE for each in old.troubles) and (
            new := _fit_tones(samples + old.waveform, old.tracks)
        ):
            samples, groups[k] = samples + old.waveform - new.waveform, old._replace(waveform=new.waveform)
    if samples is not version.samples:
        yield version._replace(samples=samples, tones=tuple(groups))


def with_tones_again(version: Version) -> Iterator[Version]:
    """Each earlier group put back in turn: one of the signal's own lines may have come before a trouble."""
    for waveform, troubles, _ in version.tones[:-1]:
        removed = tuple(trouble for trouble in version.removed if trouble not in troubles)
        yield Version(version.samples + waveform, removed, version.doubt)


def without_neighbours(version: Version, period: float) -> Iterator[Version]:
    for rest, frequency in press_down(version.samples, profile(version.samples, period)):
        yield (version := version.less(rest, Trouble(NEIGHBOUR, frequency)))


def without_envelope(version: Version, period: float) -> Iterator[Version]:
    band = profile(version.samples, period)
    if (shaped := cancel_envelope(version.samples, band, period)) is not None:
        yield version.less(shaped, Trouble(ENVELOPE, float(band.frequencies[band.humps[0].top])))
