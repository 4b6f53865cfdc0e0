"""Deciding a symbol of continuous-phase FSK together with its neighbours, whose phases vouch for it.

How strong each tone is, how it leaks into the other and how the phase steps between them all differ from one
station to the next. So they are learned from earlier decisions, near each symbol.
"""

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.quality import trust
from pfdemod.core.dsp.smoothing import TINY, Signal, local_mean, smooth_others, unit

MODEL_SPAN = 300  # symbols
REACH = 2  # neighbours on each side


def sequence_evidence(tones: IQ, soft: Floats) -> Floats:
    """How much better the best run of symbols fits with a one in its middle than with a zero.

    tones: (2, n), the output of each bit's filter at each symbol
    soft:  (n,), earlier decisions
    """
    weights = trust(soft)
    sent = np.stack([weights * (soft <= 0), weights * (soft > 0)])
    matched, energy = _match(tones, sent)
    known = matched * np.sqrt(sent)
    arrivals = np.roll(known, 1, axis=1).conj()
    steps = np.array([[unit(smooth_others(now * last, MODEL_SPAN)) for now in known] for last in arrivals])
    return _compare_runs(matched, energy, steps)


def _match(tones: IQ, sent: Floats) -> tuple[IQ, Floats]:
    """For each bit, the correlation with what it usually looks like, and that look's energy."""
    # A filter is as good as it is quiet while the other tone is sent. This undoes any tilt of the audio.
    noise = [
        local_mean(np.abs(tone) ** 2, absent, MODEL_SPAN)
        for tone, absent in zip(tones, sent[::-1], strict=True)
    ]
    whitened = tones / np.sqrt(np.abs(noise) + TINY)
    matched, energy = [], []
    for own, other, present in zip(whitened, whitened[::-1], sent, strict=True):
        size = local_mean(np.abs(own), present, MODEL_SPAN)
        leak = local_mean(other * unit(own).conj(), present, MODEL_SPAN)
        matched.append(size * own + leak.conj() * other)
        energy.append(size**2 + np.abs(leak) ** 2)
    return np.stack(matched), np.stack(energy)


def _compare_runs(matched: IQ, energy: Floats, steps: IQ) -> Floats:
    """A run of unknown phase fits by 2|Σ matched| - Σ energy. steps[a, b, n] turns a into b at n."""
    n = matched.shape[1]
    matched, energy, steps = _padded(matched), _padded(energy), _padded(steps)
    total, cost = matched[:, :n], energy[:, :n]
    for first in range(1, 2 * REACH + 1):  # each pass adds an axis: one more symbol's two values
        place = slice(first, first + n)
        total = total[..., None, :] * steps[..., place] + matched[:, place]
        cost = cost[..., None, :] + energy[:, place]
    fit = 2 * np.abs(total) - cost
    zero, one = fit.reshape(2**REACH, 2, 2**REACH, n).max(axis=(0, 2))
    evidence: Floats = one - zero
    return evidence


def _padded(x: Signal) -> Signal:
    """Each end is repeated. np.pad would take as long as the comparison."""
    return np.concatenate((x[..., :REACH], x, x[..., -REACH:]), axis=-1)
