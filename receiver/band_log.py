"""What a band has given: each signal once, though several channels may have heard it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pfdemod.core.survey.following import FARTHEST_HZ
from pfdemod.receiver.output import Signal

MOST_SIGNALS = 256  # that are remembered after their channels have closed
SAME_BAUD = 0.02


Counts = Counter[tuple[str | None, float]]  # frames, by their modulation and baud


def counted(signals: list[Signal], counts: Counts) -> list[Signal]:
    """One channel's signals, with only the frames that it was the first to give. A mere echo is left out."""
    frames = [0] * len(signals)
    framed = [k for k, signal in enumerate(signals) if signal.frames]
    for (modulation, baud), count in counts.items():
        ranks = [(signals[k].modulation != modulation, abs(signals[k].baud - baud), k) for k in framed]
        if ranks:
            frames[min(ranks)[-1]] += count
    return [replace(each, frames=n) for each, n in zip(signals, frames, strict=True) if n or not each.frames]


def merged(signals: Iterable[Signal]) -> list[Signal]:
    """Those with most frames first. A signal that had several channels in turn becomes one."""
    kept: list[Signal] = []
    for signal in sorted(signals, key=lambda each: -each.frames):
        for k, other in enumerate(kept):
            if _are_one(other, signal):
                newer = signal if signal.frames and signal.heard_age < other.heard_age else other
                kept[k] = replace(newer, frames=other.frames + signal.frames)
                break
        else:
            kept.append(signal)
    return kept[:MOST_SIGNALS]


def _are_one(better: Signal, other: Signal) -> bool:
    return (
        better.modulation == other.modulation
        and abs(better.baud / other.baud - 1) < SAME_BAUD
        and (better.framing == other.framing or not other.frames)
        and abs((better.carrier or 0) - (other.carrier or 0)) < min(better.baud, FARTHEST_HZ)
    )
