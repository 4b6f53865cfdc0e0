"""Evidence, in bits: −log₂ of the chance that noise or other data give a reading, at one starting place.

Independent parts add up: a sync word, a check, the structure of the content. n trials cost log₂ n.
"""

import math

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.bits import signs

TRUST = 5.0  # nats, in a bit whose llr is of the median size or more. A wrong one then costs 6 bits.


def of_known_bits(llr: Floats, bits: Bits) -> float:
    """A log-likelihood ratio against random bits, which reach e with a chance of 2⁻ᵉ at most."""
    return float(_of_each(llr, bits).sum())


def of_lead_in(llr: Floats, *patterns: Bits) -> float:
    """That these bits end in repeats of a pattern. Choosing how many costs nothing (Ville's inequality)."""
    sums = (_of_each(llr[::-1], np.resize(each[::-1], len(llr))).cumsum() for each in patterns)
    return max(float(each.max(initial=0)) for each in sums) + of_trials(len(patterns))


def of_trials(count: int) -> float:
    return -math.log2(count)


def if_usual(evidence: float, exceptions: float) -> float:
    """Of something that this share of true frames lack, so that its lack costs only so much."""
    return float(np.logaddexp2(evidence + math.log2(1 - exceptions), math.log2(exceptions)))


def of_order(data: bytes) -> float:
    """The bits that Krichevsky and Trofimov's adaptive code saves on these bytes, if it saves any."""
    counts = np.bincount(np.frombuffer(data, np.uint8)).tolist()
    nats = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts)
    return max(8 * len(data) + (nats + math.lgamma(128) - math.lgamma(128 + len(data))) / math.log(2), 0)


def _of_each(llr: Floats, bits: Bits) -> Floats:
    """The bound holds for any scale of the llr values, so theirs need not be true."""
    sizes = np.sort(np.abs(llr[llr != 0]))
    usual = sizes[len(sizes) // 2] if len(sizes) else np.float32(1)
    each: Floats = 1 - np.log2(1 + np.exp(-TRUST * signs(bits) * (llr.clip(-usual, usual) / usual)))
    return each
