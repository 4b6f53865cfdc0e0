"""Which humps in a spectrum are parts of one signal, and which are no signal: sidelobes and I/Q images."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from pfdemod.core.arrays import IQ, Doubles
from pfdemod.core.detect.clicks import HARMFUL
from pfdemod.core.detect.extents import FINEST, Extent
from pfdemod.core.detect.floor import WIDEST_HZ
from pfdemod.core.dsp.filter_bank import EDGE, Step, hann

WIDEST_GAP_HZ = 55_000  # between two tones
NEAREST = 3 * EDGE  # bins. Like parts with less between them are one signal, such as FM's sidebands
ALIKE = 10  # in level or in power, for the parts of one signal
FAINT, FAINT_GAP_HZ = 1.5, 6000  # a level, and the gap that joins parts below it: tones 3 kHz off the carrier
RUN = 6  # samples of an envelope that are judged together for fast keying; for slow keying, a row's
DEPTH = 0.03  # of the product of two envelopes: tones cancel most of it, and neighbours' ripples far less
SURE = 4  # deviations
FLOOR_ERROR = 0.15  # a level that may be there or not
IMAGE_REJECTION = 10  # the least that a radio has


class Patch(NamedTuple):
    """Some rows of a step."""

    step: Step
    rows: range
    floor: Doubles
    power: Doubles  # their mean over the floor, with no lines
    bin_hz: float

    def bins(self, low: int, high: int) -> IQ:
        """Scaled so that noise has unit power."""
        scale = (len(self.floor) * self.floor[(low + high) // 2 % len(self.floor)]) ** -0.5
        return self.step.bins(low, high)[self.rows.start : self.rows.stop] * np.float32(min(scale, 1e30))


def whole_signals(parts: list[Extent], known: list[Extent], patch: Patch) -> list[Extent]:
    """The clearest first, each takes in the parts that belong to it."""
    real = (
        part
        for part in parts
        if not (_is_image(part, patch) or any(_is_sidelobe(part, each, patch.power) for each in known))
    )
    waiting, wholes = sorted(real, key=lambda part: -part.level * part.width**0.5), []
    while waiting:
        whole = first = waiting.pop(0)
        near = [part for part in waiting if part.gap(first) * patch.bin_hz < WIDEST_HZ]
        for part in sorted(near, key=first.gap):
            if part.gap(whole) * patch.bin_hz > WIDEST_GAP_HZ:
                continue
            levels, widths = part.level / first.level, part.width / first.width
            is_alike = 1 / ALIKE < levels < ALIKE
            if (is_alike and _adjoins(part, whole, patch.bin_hz)) or (
                (is_alike or 1 / ALIKE < levels * widths < ALIKE)
                and (_has_no_valley(part, whole, patch.power) or _alternate(first, part, patch))
            ):
                whole = whole.with_part(part)
        gone = {part for part in near if _is_within(part, whole) or _is_sidelobe(part, whole, patch.power)}
        waiting = [part for part in waiting if part not in gone]
        wholes.append(whole)
    return wholes


def _is_within(part: Extent, whole: Extent) -> bool:
    return 2 * part.gap(whole) < -part.width


def _is_image(extent: Extent, patch: Patch) -> bool:
    """Unequal I and Q leave a conjugate copy at the opposite frequency, coherent with its source."""
    size, low, high = len(patch.power), max(extent.low, 1), extent.high
    if patch.power[size - high + 1 : size - low + 1].sum() < IMAGE_REJECTION * patch.power[low:high].sum():
        return False
    here = hann(patch.bins(low - 1, high + 1)).astype(complex)
    opposite = hann(patch.bins(size - high, size - low + 2))[:, ::-1].astype(complex)
    explained = abs((here * opposite).sum()) ** 2 / np.vdot(opposite, opposite).real
    return bool(explained > (np.vdot(here, here).real - here.size) / 2)


def _adjoins(part: Extent, whole: Extent, bin_hz: float) -> bool:
    """Sidebands are narrow, and noise breaks up a faint signal. Two wide, clear ones are neighbours."""
    if max(part.level, whole.level) < FAINT:
        return part.gap(whole) * bin_hz < FAINT_GAP_HZ
    return part.gap(whole) < NEAREST and min(part.width, whole.width) < 2 * NEAREST


def _has_no_valley(one: Extent, other: Extent, power: Doubles) -> bool:
    """Nor a third signal."""
    between = power[min(one.high, other.high) : max(one.low, other.low)]
    lower, higher = sorted((one.level, other.level))
    return len(between) > 0 and bool(np.median(between) - 1 > lower / 5 and between.mean() < higher)


def _alternate(one: Extent, other: Extent, patch: Patch) -> bool:
    """Whether each is loud just when the other is quiet, symbol by symbol, as FSK's tones are."""
    # A tone's keying lies in its sidebands, which reach farther than its hump.
    spare = min(max(one.gap(other), 0) // 2, one.width + other.width)
    width = max(one.width, other.width) + 2 * spare
    envelopes = [_envelope(patch.bins(part.low - spare, part.high + spare), width) for part in (one, other)]
    for run in RUN, envelopes[0].shape[1]:
        a, b = (each.reshape(-1, run) for each in envelopes)
        usual = a.mean(1) * b.mean(1)
        covariances = (a * b).mean(1) - usual
        # Against their own spread, so that the few runs with a burst's edge in them cannot decide.
        if -covariances.sum() > max(SURE * np.linalg.norm(covariances), DEPTH * usual.sum()):
            return True
    return False


def _envelope(bins: IQ, width: int) -> Doubles:
    """The power in each row, too slow to hold the ripple at the baud, which like stations share."""
    samples = fft.ifft(bins, fft.next_fast_len(2 * width))
    eighth = -(-width // 12)
    slow: Doubles = fft.irfft(fft.rfft(np.abs(samples, dtype=float) ** 2), 8 * eighth)
    return slow[:, eighth:-eighth]


def _is_sidelobe(part: Extent, whole: Extent, power: Doubles) -> bool:
    """Two things stand above a claimed skirt: a preamble's lines, near by, and the far ends of key clicks."""
    is_near = part.gap(whole) + part.width < whole.width
    if not is_near and (part.level > FAINT or whole.level < HARMFUL):
        return False
    opposite = whole.low + whole.high - 1 - np.arange(part.low, part.high)
    mirrored = power.take(opposite, mode="clip").mean() - 1
    return bool((is_near and part.width < FINEST) or part.level / 3 - FLOOR_ERROR < mirrored < 3 * part.level)
