"""The bits of a train, with no knowledge of the device. Light to import: no numba."""

from collections import Counter

import numpy as np

from pfdemod.core.arrays import Bits, Doubles
from pfdemod.core.modems.pulses.train import FEWEST_PULSES, Train

COMMON = 0.85  # the quantile of gaps that still belong to a row
LONG = 3.3  # the ratio of two gaps that may both stand for bits
APART = 1.3  # the ratio of two widths that are not the same


def commonest_row(train: Train) -> tuple[Bits, str, int]:
    """Its bits, their coding, and how often it comes. Of rows that come equally often, the longest."""
    gaps = train.widths[1::2]
    is_break = gaps > max(APART * np.quantile(gaps, COMMON), LONG * np.quantile(gaps, 1 - COMMON))
    breaks = 2 * np.flatnonzero(is_break & (train.modulation == "ook")) + 2
    rows = [each[:-1] for each in np.split(np.append(train.widths, 0), breaks)]
    read = (_bits(row, train.unit) for row in rows if len(row) > 2 * FEWEST_PULSES)
    counts = Counter((bits.tobytes(), coding) for bits, coding in read if 0 < bits.sum() < len(bits))
    if not counts:
        return np.empty(0, np.uint8), "plain", 0
    bits, coding = best = max(counts, key=lambda each: (counts[each], len(each[0])))
    return np.frombuffer(bits, np.uint8), coding, counts[best]


def symbols_in(widths: Doubles, unit: float) -> Bits:
    return np.repeat(np.arange(1, len(widths) + 1) % 2, np.rint(widths / unit).astype(int)).astype(np.uint8)


def _bits(widths: Doubles, unit: float) -> tuple[Bits, str]:
    """A short pulse is a one, and so is a long gap, as rtl_433's `-X` decoders have them."""
    pulses, gaps = widths[::2], widths[1::2]
    if _are_alike(pulses) and _are_two(gaps):
        return _is_long(gaps).astype(np.uint8), "ppm"
    if _are_two(pulses) and any(map(_are_alike, (gaps, pulses[:-1] + gaps, pulses[1:] + gaps))):
        return (~_is_long(pulses)).astype(np.uint8), "pwm"
    chips = symbols_in(widths, unit)
    for padded in np.append(np.uint8(0), chips), chips:
        pairs = np.append(padded, np.uint8(0))[: (len(padded) + 1) // 2 * 2].reshape(-1, 2)
        if (pairs[:, 0] != pairs[:, 1]).all():
            return pairs[:, 0].copy(), "manchester"
    return chips, "plain"


def _are_alike(widths: Doubles) -> bool:
    """But for the first, which may be a sync pulse."""
    return bool(widths[1:].max() < APART * widths[1:].min())


def _is_long(widths: Doubles) -> np.typing.NDArray[np.bool_]:
    is_long: np.typing.NDArray[np.bool_] = widths > (widths[1:].min() + widths[1:].max()) / 2
    return is_long


def _are_two(widths: Doubles) -> bool:
    rest, is_long = widths[1:], _is_long(widths)[1:]
    return not _are_alike(widths) and all(
        each.max() < APART * each.min() for each in (rest[is_long], rest[~is_long])
    )
