"""Deciding a symbol of continuous-phase FSK together with its neighbours, whose phases vouch for it.

How strong each tone is, how it leaks into the other and how the phase steps between them all differ from one
station to the next. So they are learned from earlier decisions, near each symbol.
"""

import numpy as np

from pfdemod.core.arrays import IQ, Floats
from pfdemod.core.dsp.quality import trust
from pfdemod.core.dsp.smoothing import TINY, Signal, local_mean, smooth_others, unit
from pfdemod.core.jit import summing_kernel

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
    steps: IQ = np.array(
        [[unit(smooth_others(now * last, MODEL_SPAN)) for now in known] for last in arrivals]
    )
    return _compare_runs(_padded(matched), _padded(energy), _padded(steps))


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


@summing_kernel
def _compare_runs(matched: IQ, energy: Floats, steps: IQ) -> Floats:
    """A run of unknown phase fits by 2|Σ matched| - Σ energy. steps[a, b, n] turns a into b at n.

    Each has `REACH` more symbols at both ends.
    """
    count = matched.shape[1] - 2 * REACH
    fits = np.full((2, count), -np.inf, np.float32)
    totals = np.empty((2 * REACH + 1, count), np.complex64)
    costs = np.empty((2 * REACH + 1, count), np.float32)
    for run in range(2 << 2 * REACH):
        for place in range(2 * REACH + 1):
            if run % (1 << 2 * REACH - place):
                continue  # it begins as the last run did
            bit, total, cost = run >> 2 * REACH - place & 1, totals[place], costs[place]
            if place == 0:
                for n in range(count):
                    total[n], cost[n] = matched[bit, n], energy[bit, n]
                continue
            step = steps[run >> 2 * REACH - place + 1 & 1, bit, place:]
            heard, spent, sum_before, cost_before = (
                matched[bit, place:],
                energy[bit, place:],
                totals[place - 1],
                costs[place - 1],
            )
            for n in range(count):
                total[n], cost[n] = sum_before[n] * step[n] + heard[n], cost_before[n] + spent[n]
        best, total, cost = fits[run >> REACH & 1], totals[-1], costs[-1]
        for n in range(count):
            fit = (
                np.float32(2) * np.sqrt(total[n].real * total[n].real + total[n].imag * total[n].imag)
                - cost[n]
            )
            best[n] = fit if fit > best[n] else best[n]
    evidence: Floats = fits[1] - fits[0]
    return evidence


def _padded(x: Signal) -> Signal:
    """Each end is repeated. np.pad would take as long as the comparison."""
    return np.concatenate((x[..., :REACH], x, x[..., -REACH:]), axis=-1)
