"""A page as a frame: three bytes for its address and function, and then the 20 bits of each message word."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.pocsag import text
from pfdemod.protocols.framings.pocsag.codewords import MESSAGE, Word, data_of, encoded

DOUBT = 2.0**-6  # the most, for a whole page. Most have far less.
PLAIN, HOPELESS = 1e-5, 0.999  # doubts that the text need not settle, and cannot
CONTEXT = 21  # words each side of one in doubt that are weighed with it. Every seventh starts a letter.


class Page(NamedTuple):
    address: int
    function: int
    chunks: tuple[int, ...] = ()

    @classmethod
    def of_frame(cls, frame: bytes) -> Self:
        if len(frame) < 3 or frame[0] > 0x7F:
            raise DataError("a page opens with three bytes: 21 bits of address, and 2 of function")
        digits = frame[3:].hex()
        chunks = tuple(int(digits[start : start + 5], 16) for start in range(0, len(digits) - 4, 5))
        return cls(*divmod(int.from_bytes(frame[:3]), 4), chunks)

    @classmethod
    def heard(cls, words: Sequence[Word], place: int, doubt: float) -> Self | None:
        """From an address word at this place in its batch, and its message. `doubt` is that of its end."""
        first, *rest = words
        address, function = divmod(data_of(first.value), 4)
        chunks, doubt = [data_of(word.value) ^ MESSAGE for word in rest], doubt + first.doubt
        for k, word in enumerate(rest):
            if word.doubt < PLAIN or word.doubt > HOPELESS:
                doubt += word.doubt
            elif doubt < DOUBT:
                start = max(k - CONTEXT, 0) // 7 * 7
                chunks[k], own = _in_context(word, chunks[start:k], chunks[k + 1 :][:CONTEXT], function)
                doubt += own
        return cls(address << 3 | place // 2, function, tuple(chunks)) if doubt < DOUBT else None

    @property
    def words(self) -> list[int]:
        first = self.address >> 3 << 2 | self.function
        return [encoded(first), *(encoded(MESSAGE | chunk) for chunk in self.chunks)]

    @property
    def frame(self) -> bytes:
        digits = "".join(f"{chunk:05x}" for chunk in self.chunks) + "0" * (len(self.chunks) % 2)
        return (4 * self.address + self.function).to_bytes(3) + bytes.fromhex(digits)

    @property
    def fields(self) -> dict[str, Any]:
        message = text.message(self.chunks, self.function)
        return {"address": self.address, "function": self.function, "message": message}


def _in_context(word: Word, before: list[int], after: list[int], function: int) -> tuple[int, float]:
    """The likeliest chunk, now that the text has its say, and the doubt that is left."""
    chances = {
        data_of(each) ^ MESSAGE: chance for each, chance in word.chances.items() if data_of(each) & MESSAGE
    }
    costs = {chunk: text.cost([*before, chunk, *after], function) for chunk in chances}
    least = min(costs.values())
    weights = {chunk: chance * 2 ** (least - costs[chunk]) for chunk, chance in chances.items()}
    best = max(weights, key=weights.__getitem__)
    # What is not listed is as likely as random bits.
    own = text.cost([*before, best], function) - text.cost(before, function)
    others = max(1 - sum(chances.values()), 0) * 2 ** (own - text.CHUNK + least - costs[best])
    return best, 1 - weights[best] / (sum(weights.values()) + others)
