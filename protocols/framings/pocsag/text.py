"""A message's characters, and how likely they are. Nothing is assumed of its language."""

import math
import string
from collections import Counter
from collections.abc import Sequence

CHUNK = 20  # bits of a message in each word
DIGITS = "0123456789*U -]["
PADDING = "\0\3\4\x17"  # NUL, ETX, EOT and ETB

_KINDS = (
    string.ascii_uppercase,
    string.ascii_lowercase,
    string.digits,
    " ",
    string.punctuation,
    "\r\n",
    PADDING,
)
# The shares of those kinds after a character of each. What is left over goes to any character at all.
_FOLLOWING = (
    (0.60, 0.15, 0.05, 0.12, 0.06, 0.005, 0.01),
    (0.02, 0.72, 0.02, 0.16, 0.06, 0.005, 0.01),
    (0.04, 0.02, 0.62, 0.15, 0.14, 0.005, 0.02),
    (0.42, 0.25, 0.20, 0.06, 0.06, 0.002, 0.003),
    (0.25, 0.08, 0.25, 0.25, 0.14, 0.005, 0.02),
    (0.35, 0.05, 0.10, 0.03, 0.05, 0.3, 0.1),
    (0.002, 0.002, 0.002, 0.002, 0.002, 0.002, 0.98),
)
NOVELTY = 3  # what those shares count as, beside the pairs that the message has had


def chunks_of(text: bytes) -> tuple[int, ...]:
    bits = "".join(f"{letter & 0x7F:07b}"[::-1] for letter in text)
    return tuple(
        int(bits[start : start + CHUNK].ljust(CHUNK, "0"), 2) for start in range(0, len(bits), CHUNK)
    )


def message(chunks: Sequence[int], function: int) -> str:
    whole, padding = _read(chunks, function)
    return whole.rstrip(padding)


def is_padded(chunks: Sequence[int], function: int) -> bool:
    whole, padding = _read(chunks, function)
    return whole.endswith(tuple(padding))


def _read(chunks: Sequence[int], function: int) -> tuple[str, str]:
    """Function 0 should mean digits, and the others text. Many networks differ, so the likelier wins."""
    as_digits, as_text, _ = _costs(chunks, function)
    if as_digits < as_text:
        return "".join(DIGITS[each] for each in _characters(chunks, 4)), " "
    return "".join(map(chr, _characters(chunks, 7))), PADDING


def cost(chunks: Sequence[int], function: int) -> float:
    """In bits: −log₂ of its probability among messages of its length."""
    return min(_costs(chunks, function))


def _costs(chunks: Sequence[int], function: int) -> tuple[float, float, float]:
    """As digits, as text, and as bits of any kind."""
    digits = sum(3.6 if DIGITS[each] in "0123456789 -" else 7.0 for each in _characters(chunks, 4))
    text, pairs, firsts, last = float(CHUNK * len(chunks) % 7), Counter[tuple[int, int]](), Counter[int](), 32
    for each in _characters(chunks, 7):
        text -= math.log2((pairs[last, each] + NOVELTY * _chance(last, each)) / (firsts[last] + NOVELTY))
        pairs[last, each] += 1
        firsts[last] += 1
        last = each
    unusual = 6.0
    return digits + unusual * (function != 0), text + unusual * (function == 0), CHUNK * len(chunks) + unusual


def _chance(last: int, letter: int) -> float:
    shares, kind = _FOLLOWING[_KIND_OF.get(last, 4)], _KIND_OF.get(letter)
    return (1 - sum(shares)) / 128 + (0 if kind is None else shares[kind] / len(_KINDS[kind]))


def _characters(chunks: Sequence[int], size: int) -> list[int]:
    """Each is sent from its lowest bit up."""
    bits = "".join(f"{chunk:020b}" for chunk in chunks)
    return [int(bits[start : start + size][::-1], 2) for start in range(0, len(bits) - size + 1, size)]


_KIND_OF = {ord(letter): kind for kind, letters in enumerate(_KINDS) for letter in letters}
