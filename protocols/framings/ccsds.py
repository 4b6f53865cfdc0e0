"""CCSDS 131.0-B: Reed-Solomon, alone or inside a convolutional code."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import whitening
from pfdemod.core.coding.bits import bytes_of, clipped, hard, hex_bits
from pfdemod.core.coding.convolutional import K7
from pfdemod.core.coding.linecode import DIFFERENTIAL, PLAIN, Line
from pfdemod.core.coding.reed_solomon import CCSDS, FULL
from pfdemod.core.coding.soft_reed_solomon import Causes
from pfdemod.core.coding.sync import SyncSearch, word_of
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.blocks import Again, Block
from pfdemod.protocols.framings.body import Body, Read
from pfdemod.protocols.framings.options import AUTO, option
from pfdemod.protocols.framings.sync_reader import AfterSync
from pfdemod.protocols.framings.synced import LAX, Synced

SYNC = hex_bits("1ACFFC1D")
PARITY, MOST_DATA = 32, 223  # bytes in a word
DEPTHS = (1, 2, 3, 4, 5, 8)  # that the standard has
RUN_OUT = 24  # bits after a frame, in which the convolutional code still speaks of its end
# Evidence, where options are guessed.
NEXT_SYNC = 30.0  # of a sure sync word just where a frame of this size ends
UNSCRAMBLED = -2.0  # most senders scramble
ZERO_FILL = -4.0  # that a sender fills the time after a frame with zeros


@dataclass(frozen=True, kw_only=True)
class Ccsds(Synced):
    name: str = "ccsds-rs"
    frame_size: Any = option(MOST_DATA, AUTO, numbers=range(1, 16 * MOST_DATA + 1))
    depth: Any = option(1, AUTO, numbers=range(1, 17))
    basis: str = option("dual", "conventional", AUTO)
    scrambler: str = option("ccsds", "none", AUTO)
    precoding: str = option("none", "differential", AUTO)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self._fits(self.depth) if self.depth != AUTO else any(map(self._fits, DEPTHS))):
            raise SettingsError(
                f"frame-size = {self.frame_size} must be a multiple of depth = {self.depth}, "
                f"and at most {MOST_DATA} times it"
            )

    def guesses(self) -> dict[str, Iterable[Any]]:
        """The other options are tried on one reading of the bits."""
        return {"precoding": ("none", "differential"), "depth": list(filter(self._fits, DEPTHS))}

    @property
    def line(self) -> Line:
        return self._precoder * super().line

    @cached_property
    def search(self) -> SyncSearch:
        return SyncSearch((word_of(SYNC),), len(SYNC), LAX, self.line)

    @property
    def is_coded(self) -> bool:
        return True

    @property
    def longest(self) -> int:
        depth = DEPTHS[-1] if self.depth == AUTO else self.depth
        size = MOST_DATA * depth if self.frame_size == AUTO else self.frame_size
        return self._rate * int(2 * len(SYNC) + 8 * (size + PARITY * depth) + RUN_OUT)

    def carrying(self, packet: bytes) -> bytes:
        return packet if self.frame_size == AUTO else packet.ljust(self.frame_size, b"\0")[: self.frame_size]

    def frame_bits(self, frame: bytes) -> Bits:
        return np.concatenate((SYNC, self._block.encode(frame)))

    def excludes(self, rival: AfterSync) -> bool:
        return not isinstance(rival, Ccsds) or rival.depth != self.depth

    def read(self, body: Body) -> list[Read]:
        if AUTO not in (self.frame_size, self.basis, self.scrambler):
            return self._read_guesses([self], body, *self._bits(body, self._block.bit_count))
        if isinstance(last := body.last_read_as, Ccsds):
            # At the full size the scrambler's sequence is itself a codeword, so a frame decodes either way.
            is_full = last.frame_size == MOST_DATA * last.depth
            alike = [replace(last, scrambler=each) for each in self._scramblers] if is_full else [last]
            if reads := self._read_guesses(alike, body, *self._bits(body, last._block.bit_count)):
                return reads
        if self.frame_size == AUTO and not body.is_sure:
            return []  # too many trials to spend on what may be noise
        count = 8 * (FULL * self.depth if self.frame_size == AUTO else self.frame_size + PARITY * self.depth)
        body.line_llr(0, self._rate * (count + len(SYNC)))  # so that the next sync word has been seen
        llr, _, _ = self._bits(body, count)
        for guesses in self._decoding_at_once(llr), self._of_likely_sizes(body):
            reads = self._read_guesses(guesses, body, llr, None, None)
            # Zeros would pass at any size.
            if reads := [read for read in reads if any(read.data) or self.frame_size != AUTO]:
                return reads
        return []

    def _decoding_at_once(self, llr: Floats) -> Iterator["Ccsds"]:
        """With each size at which the first word needs no soft decoding."""
        for basis, scrambler in product(self._bases, self._scramblers) if self.frame_size == AUTO else ():
            first = np.packbits(hard(llr) ^ whitening.sequence(scrambler, len(llr)))[:: self.depth]
            for length in CCSDS[basis].likely_lengths(first):
                word = CCSDS[basis].correct(first[:length])
                if word is not None and word.any():
                    size = self.depth * (length - PARITY)
                    yield replace(self, frame_size=size, basis=basis, scrambler=scrambler)

    def _of_likely_sizes(self, body: Body) -> Iterator["Ccsds"]:
        sizes, full, spaced = [self.frame_size], MOST_DATA * self.depth, self._size_to_next_sync(body)
        if self.frame_size == AUTO:
            sizes = [spaced, full] if 0 < spaced < full and spaced % self.depth == 0 else [full]
        for size, basis, scrambler in product(sizes, self._bases, self._scramblers):
            yield replace(self, frame_size=size, basis=basis, scrambler=scrambler)

    def _size_to_next_sync(self, body: Body) -> int:
        return int((body.next_sync or 0) // (8 * self._rate) - PARITY * self.depth)

    def _read_guesses(
        self, guesses: Iterable["Ccsds"], body: Body, llr: Floats, causes: Causes | None, again: Again | None
    ) -> list[Read]:
        reads = []
        for guess in guesses:
            block = guess._block
            if mended := block.decode(llr[: block.bit_count], body, causes, again):
                total = mended.evidence + self._evidence_for(guess, mended.bits, body)
                reads.append(Read(block.data(mended.bits), self._sent(mended.bits), total, framing=guess))
        return reads

    def _evidence_for(self, guess: "Ccsds", bits: Bits, body: Body) -> float:
        """Beyond that of its code, which one word can satisfy at several sizes and with either scrambler."""
        total = evidence.of_trials(len(self._bases) * len(self._scramblers))
        total += UNSCRAMBLED * (guess.scrambler == "none" and self.scrambler == AUTO)
        if self.frame_size != AUTO:
            return total
        # Half of all links have the full size.
        total += evidence.of_trials(2 if guess.frame_size == MOST_DATA * self.depth else 2 * MOST_DATA)
        total += NEXT_SYNC if guess.frame_size == self._size_to_next_sync(body) else 0
        # Parity that ends in zeros may be a shorter word and its fill, and then those zeros check nothing.
        plain = (bytes_of(bits ^ whitening.sequence(each, len(bits))) for each in self._scramblers)
        zeros = max(len(each) - len(each.rstrip(b"\0")) for each in plain)
        return total - max(8 * zeros + ZERO_FILL, 0)

    @property
    def _bases(self) -> tuple[str, ...]:
        return ("dual", "conventional") if self.basis == AUTO else (self.basis,)

    @property
    def _scramblers(self) -> tuple[str, ...]:
        return ("ccsds", "none") if self.scrambler == AUTO else (self.scrambler,)

    def _bits(self, body: Body, count: int) -> tuple[Floats, Causes | None, Again | None]:
        return body.llr(0, count), body.causes(0, count), None

    def _sent(self, bits: Bits) -> Bits:
        return bits

    def _fits(self, depth: int) -> bool:
        return bool(
            self.frame_size == AUTO or (self.frame_size % depth == 0 and self.frame_size <= MOST_DATA * depth)
        )

    @property
    def _rate(self) -> int:
        """Symbols to a bit."""
        return 1

    @property
    def _precoder(self) -> Line:
        return DIFFERENTIAL if self.precoding == "differential" else PLAIN

    @cached_property
    def _block(self) -> Block:
        return Block(self.frame_size, CCSDS[self.basis], self.scrambler, self.depth)


@dataclass(frozen=True, kw_only=True)
class Concatenated(Ccsds):
    """The convolutional code runs on through the sync word, whose last 52 symbols are always the same.

    So they are sought as they are, which also pairs the symbols, and only frames are decoded.
    """

    name: str = "ccsds-concatenated"
    convolutional: str = option(*K7, AUTO)

    def guesses(self) -> dict[str, Iterable[Any]]:
        return super().guesses() | {"convolutional": K7}

    @property
    def line(self) -> Line:
        return super(Ccsds, self).line

    @cached_property
    def search(self) -> SyncSearch:
        fixed = self.coded(SYNC)[2 * K7[self.convolutional].memory :]
        return SyncSearch((word_of(fixed),), len(fixed), LAX / 4, self.line)

    def coded(self, bits: Bits) -> Bits:
        return K7[self.convolutional].encode(self._precoder.encode(bits))

    def warm_up(self) -> None:
        super().warm_up()
        K7["ccsds"].decode(np.zeros(2, np.float32))

    def _bits(self, body: Body, count: int) -> tuple[Floats, Causes | None, Again | None]:
        code, before = K7[self.convolutional], self._precoder.encode(SYNC)
        symbols = clipped(body.llr(0, 2 * (count + RUN_OUT)))

        def decoded(prior: Floats) -> Floats:
            return code.decode(symbols, np.pad(prior, (0, RUN_OUT)), before)[:count]

        levels = decoded(np.zeros(count, np.float32))
        if self.precoding == "none":
            return levels, None, decoded
        levels = np.insert(levels, 0, np.abs(levels).max() * (2.0 * before[-1] - 1))
        return DIFFERENTIAL.soften(levels), Causes(np.abs(levels), DIFFERENTIAL.taps), None

    def _sent(self, bits: Bits) -> Bits:
        return self.coded(np.concatenate((SYNC, bits)))[2 * len(SYNC) :]

    @property
    def _rate(self) -> int:
        return 2
