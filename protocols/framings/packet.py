"""The packets of most radio chips, from a description: sync word, length, whitening, code and check."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import Any, Literal

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding import interleaving, whitening
from pfdemod.core.coding.bits import bits_of, bytes_of, clipped, expected_errors, hard, hex_bits, signs
from pfdemod.core.coding.convolutional import CC11XX
from pfdemod.core.coding.linecode import G3RUH, Line
from pfdemod.core.coding.reed_solomon import CCSDS, FULL, ReedSolomon
from pfdemod.core.coding.short_codes import BYTE, GOLAY
from pfdemod.core.coding.sync import SyncSearch, distance_from_preamble
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings import evidence
from pfdemod.protocols.framings.blocks import Block
from pfdemod.protocols.framings.body import NOISE, Body, Read, UnfinishedError
from pfdemod.protocols.framings.checks import Check, check_from
from pfdemod.protocols.framings.chips import Chips
from pfdemod.protocols.framings.lengths import BYTE_TRIALS, GOLAY_TRIALS, is_the_length, likely_values
from pfdemod.protocols.framings.options import AUTO, flag, option
from pfdemod.protocols.framings.synced import LAX, Synced

VERSION = 1  # of descriptions
MAX_SIZE = 4096
STRICT = 1e-6  # false syncs for each symbol of noise, where only a CRC follows
ODD_FLAGS = 4.0  # nats against a Golay word whose four spare bits are not zero
FILLER = b"\x0b\x0b"  # that ends the CC11xx code
FEWEST_BITS = 40  # in a sync word and a check of one byte together


@dataclass(frozen=True, kw_only=True)
class Packet(Synced):
    """See docs/reference/descriptions.md. A packet's `size` is the bytes after its length field."""

    name: str = "packet"
    modulation: str = option("any", "fsk", "ook", "afsk", "bpsk")
    baud: int = option(0, numbers=range(10_000_001))
    preamble: str = option("AA", pattern="[0-9A-F]{1,16}", meaning="hex digits, as text")
    sync: str = option("", pattern="[0-9A-F]{4,16}", meaning="4 to 16 hex digits, as text")
    line_code: str = option("nrz", "manchester", pattern="[01]{2,8}/[01]{2,8}", meaning="chips, like 100/110")
    bit_order: str = option("msb", "lsb")
    scrambler: str = option("none", "pn9", "pn9-reversed", "ccsds", "g3ruh", AUTO)
    scrambler_start: str = option(
        "1FF", pattern="1[0-9A-F]{2}|0?(?!00)[0-9A-F]{2}", meaning="001 to 1FF, as text"
    )
    fec: str = option("none", "cc11xx")
    length: str = option("byte", "golay", "none")
    length_at: int = option(0, numbers=range(17))
    length_offset: int = option(0, numbers=range(-64, 65))
    max_length: int = option(255, numbers=range(1, 256))
    keep_length: bool = flag()
    frame_size: Any = option(0, AUTO, numbers=range(MAX_SIZE + 1))
    usual_sizes: str = option("", pattern="[0-9]{1,4}(/[0-9]{1,4}){0,7}", meaning="sizes such as 66/74")
    reed_solomon: str = option("none", "conventional", "dual", "fx25")
    parity: int = option(32, numbers=range(16, 33, 16))
    crc: str = option("none", pattern="[A-Z0-9/-]{3,40}", meaning="a name such as CRC-16/CMS")
    crc_polynomial: str = option("", pattern="([0-9A-F]{2}){1,8}", meaning="whole bytes in hex, as text")
    crc_start: str = option("", pattern="[0-9A-F]{1,16}", meaning="hex digits, as text")
    crc_reflected: bool = flag()
    crc_final_xor: str = option("", pattern="[0-9A-F]{1,16}", meaning="hex digits, as text")
    crc_order: Literal["big", "little"] = option("big", "little")
    crc_covers_length: bool = flag(True)
    crc_skip: int = option(0, numbers=range(65))

    def __post_init__(self) -> None:
        super().__post_init__()
        coded, fixed = self.is_coded, self.length == "none"
        sizes = [self.frame_size] if self.frame_size != AUTO else self.guesses()["frame_size"]
        for broken, cause in (
            (not self.sync, "it needs sync, the hex digits of the sync word"),
            (not (self.check or coded), "it needs crc or reed-solomon, or noise would pass for frames"),
            (
                self._checks == 1 and 4 * len(self.sync) + 8 < FEWEST_BITS,
                "a check of one byte needs 8 or more digits in sync. Put the end of the preamble before it.",
            ),
            ((self.modulation == "any") == bool(self.baud), "modulation and baud go together"),
            (fixed != bool(self.frame_size), "frame-size goes with length = none, and only with that"),
            (not sizes, "frame-size = auto needs usual-sizes"),
            (
                fixed and any(size not in self._sizes for size in sizes),
                f"frame-size counts the checks too, and must be from {self._sizes[0]} to {self._sizes[-1]}",
            ),
            (
                not fixed and not self._possible_lengths.any(),
                f"max-length and length-offset leave no room for data beside {self._checks} bytes of checks",
            ),
            (self.keep_length and self.length != "byte", "keep-length needs length = byte"),
            (self.length_at > 0 and not self.keep_length, "length-at needs keep-length = true"),
            (
                (len(self.chips) > 1 or self.length_at > 0) and (coded or self.fec != "none"),
                "line-code and length-at do not go with fec or reed-solomon",
            ),
            (self._checks == 1 and self.fec != "none", "fec needs a check of two bytes or more"),
            (coded and self.scrambler == "pn9-reversed", "reed-solomon does not go with pn9-reversed"),
            (
                self.scrambler_start != "1FF" and (coded or not self.scrambler.startswith("pn9")),
                "scrambler-start needs pn9 or pn9-reversed, and does not go with reed-solomon",
            ),
            (self.parity != 32 and self.reed_solomon != "fx25", "parity needs reed-solomon = fx25"),
            (self.length == "golay" and not coded, "length = golay needs reed-solomon"),
            (coded and self.fec != "none", "fec and reed-solomon exclude each other"),
            (coded and self.bit_order == "lsb", "reed-solomon needs bit-order = msb"),
        ):
            if broken:
                raise SettingsError(cause)

    def usual(self) -> dict[str, Any]:
        return super().usual() if self.name == Packet.name else vars(built_in(self.name))

    def guesses(self) -> dict[str, Iterable[Any]]:
        sizes = [int(size) for size in self.usual_sizes.split("/") if size]
        return {"scrambler": ("ccsds", "none", "pn9"), "frame_size": sizes}

    @property
    def line(self) -> Line:
        return G3RUH * super().line if self.scrambler == "g3ruh" else super().line

    @property
    def met_on(self) -> tuple[tuple[str, float], ...]:  # type: ignore[override]
        return ((self.modulation, self.baud),) if self.baud else ()

    @cached_property
    def chips(self) -> Chips:
        return Chips.of(self.line_code)

    @cached_property
    def check(self) -> Check | None:
        return check_from(
            self.crc, self.crc_polynomial, self.crc_start, self.crc_reflected, self.crc_final_xor
        )

    @property
    def idle(self) -> Bits:
        return hex_bits(self.preamble)

    @cached_property
    def search(self) -> SyncSearch:
        words, length = (int(self.sync, 16),), 4 * len(self.sync)
        if self.is_coded:
            return SyncSearch(words, length, LAX, self.line)
        # Without a code, a frame seldom survives where more than a tenth of its sync word is wrong.
        most = length // (10 if self.fec == "none" else 6)
        # A word that is mostly preamble would otherwise be found at the end of anyone's.
        most = min(most, max(distance_from_preamble(words[0], length) - 1, 0) // 2)
        return SyncSearch(words, length, STRICT if length > 24 else LAX, self.line, most_errors=most)

    @property
    def is_coded(self) -> bool:
        return self.reed_solomon != "none"

    @property
    def longest(self) -> int:
        size = MAX_SIZE if self.frame_size == AUTO else self.frame_size or FULL + self.length_offset
        return 4 * len(self.sync) + 8 * (size + 8 + self.length_at) * (
            len(self.chips) if self.fec == "none" else 2
        )

    def carrying(self, packet: bytes) -> bytes:
        room = (self.frame_size or min(self._sizes[-1], self.max_length + self.length_offset)) - self._checks
        least = room if self.frame_size else self.length_offset - self._checks
        frame = packet.ljust(least, b"\0")[:room]
        field = bytes(self.length_at) + bytes([(len(frame) + self._checks - self.length_offset) % 256])
        return field * self.keep_length + frame

    def frame_bits(self, frame: bytes) -> Bits:
        data = frame[self.length_at + self.keep_length :]
        size = len(data) + self._checks
        if size not in self._sizes or size != (self.frame_size or self._size_of(size - self.length_offset)):
            raise DataError(f"a frame of {len(frame)} bytes does not fit {self}")
        field = b"" if self.frame_size else frame[: self.length_at] + bytes([size - self.length_offset])
        data += self._crc_of(field, data)
        if self.is_coded:
            bits = np.concatenate((self._field_bits(field), self._block(size).encode(data)))
        else:
            bits = self._in_order(bits_of(field + data) ^ self._mask(8 * len(field + data)))
        if self.fec != "none":
            bits = np.concatenate((bits, bits_of(FILLER)))[: _with_filler(len(bits))]
            bits = interleaving.cc11xx(CC11XX.encode(bits))
        return np.concatenate((hex_bits(self.sync), self.chips.encode(bits)))

    def read(self, body: Body) -> list[Read]:
        if self.is_coded:
            return self._read_block(body)
        try:
            reads = self._read_checked(self.chips.body(body))
        except UnfinishedError as unfinished:
            raise UnfinishedError(unfinished.needed * len(self.chips)) from None
        return [read._replace(bits=self.chips.encode(read.bits)) for read in reads]

    def warm_up(self) -> None:
        super().warm_up()
        if self.fec != "none":
            CC11XX.decode(np.zeros(2, np.float32))

    def _read_checked(self, body: Body) -> list[Read]:
        field = b""
        if not self.frame_size:
            count = 8 * (self.length_at + 1)
            first = hard(body.llr(0, count) if self.fec == "none" else self._through_fec(body, 32)[:8])
            field = bytes_of(self._in_order(first) ^ self._mask(count))
        if not (size := self.frame_size or self._size_of(field[-1])):
            return []
        count = 8 * (len(field) + size)
        for number, bits in enumerate(self._trials(body, count)):
            plain = bytes_of(self._in_order(bits[:count]) ^ self._mask(count))
            if plain.startswith(field) and (frame := self._checked(field, plain[len(field) :])):
                sent, total = bits, 8 * self._checks + evidence.of_trials(number + 1)
                if self.fec != "none":
                    sent = interleaving.cc11xx(CC11XX.encode(bits))
                    total += max(body.code_evidence(0, sent, len(bits)), 0)
                return [Read(frame, sent, total, repaired=number > 0)]
        return []

    def _trials(self, body: Body, count: int) -> Iterator[Bits]:
        if self.check and self._checks == 1:
            if body.is_clear(count, 0 if self.frame_size else 8 * (self.length_at + 1), self.check.miss):
                yield hard(body.llr(0, count))
        elif self.fec == "none":
            yield from body.trials(0, count, 8 * self._checks)
        elif expected_errors(llr := self._through_fec(body, _with_filler(count))) < NOISE:
            yield hard(llr)

    def _through_fec(self, body: Body, count: int) -> Floats:
        return CC11XX.decode(interleaving.cc11xx(clipped(body.llr(0, 2 * count))))

    def _read_block(self, body: Body) -> list[Read]:
        start = len(self._field_bits(b"" if self.frame_size else b"\0"))
        trials, costs = {b"": self.frame_size}, np.empty(0, np.float32)
        if start:
            costs = self._length_costs(body.llr(0, start))
            values = likely_values(costs, GOLAY_TRIALS if self.length == "golay" else BYTE_TRIALS)
            trials = {bytes([value]): self._size_of(value) for value in values}
        for number, (field, size) in enumerate(trials.items()):
            # After the likeliest, wait for them all at once: each wait starts the reading anew.
            llr = body.llr(start, start + 8 * ((max(trials.values()) if number else size) + bool(start)))
            block = self._block(size)
            if not (mended := block.decode(llr[: 8 * size], body, body.causes(start, start + 8 * size))):
                continue
            if start and not is_the_length(block, mended.bits, llr[: 8 * size + 8], costs, sum(field)):
                continue
            if frame := self._checked(field, block.data(mended.bits)):
                total = mended.evidence + 8 * (self._checks - self.parity) + evidence.of_trials(number + 1)
                return [Read(frame, np.concatenate((self._field_bits(field), mended.bits)), total)]
        return []

    def _length_costs(self, llr: Floats) -> Floats:
        if self.length == "golay":
            by_flags = GOLAY.costs(llr).reshape(-1, 256)
            costs = np.minimum(by_flags[0], by_flags.min(0) + ODD_FLAGS)
        else:
            costs = BYTE.costs(-llr * signs(self._mask(8)))
        return np.where(self._possible_lengths, costs, np.float32(np.inf))

    @cached_property
    def _possible_lengths(self) -> Bits:
        return np.array([self._size_of(value) > 0 for value in range(256)], np.uint8)

    def _field_bits(self, field: bytes) -> Bits:
        return (
            GOLAY.words[field[0]] if self.length == "golay" else bits_of(field) ^ self._mask(8 * len(field))
        )

    def _block(self, size: int) -> Block:
        return Block(size - self.parity, self._code, self._whitening, 1, 8 * (self.length == "byte"))

    @cached_property
    def _code(self) -> ReedSolomon:
        return CCSDS.get(self.reed_solomon) or ReedSolomon(0x11D, 1, 1, self.parity)

    def _size_of(self, length: int) -> int:
        """0 where no packet can have this length field."""
        size = length + self.length_offset
        return size if 0 <= length <= self.max_length and size in self._sizes else 0

    @cached_property
    def _sizes(self) -> range:
        return range(self._checks + 1, (FULL if self.is_coded else MAX_SIZE) + 1)

    @cached_property
    def _checks(self) -> int:
        """Their bytes."""
        return self._crc_size + self.parity * self.is_coded

    @property
    def _crc_size(self) -> int:
        return self.check.width // 8 if self.check else 0

    @property
    def _whitening(self) -> str:
        return "none" if self.scrambler == "g3ruh" else self.scrambler

    def _mask(self, count: int) -> Bits:
        return mask(self._whitening, count, int(self.scrambler_start, 16))

    def _in_order(self, bits: Bits) -> Bits:
        return _mirrored(bits) if self.bit_order == "lsb" else bits

    def _crc_of(self, field: bytes, data: bytes) -> bytes:
        covered = (field * self.crc_covers_length + data)[self.crc_skip :]
        return self.check.of(covered).to_bytes(self._crc_size, self.crc_order) if self.check else b""

    def _checked(self, field: bytes, rest: bytes) -> bytes | None:
        data = rest[: len(rest) - self._crc_size]
        # Some CRCs of zeros are zero, so an idle line would pass.
        holds = data + self._crc_of(field, data) == rest and (any(rest) or self.is_coded)
        return field * self.keep_length + data if holds else None


def described(table: Mapping[str, object], name: str = Packet.name) -> Packet:
    """From the keys of a TOML description."""
    options = dict(table)
    if (version := options.pop("version", VERSION)) != VERSION:
        raise SettingsError(f"version = {version!r:.20} is not {VERSION}. It may need a newer pfdemod.")
    return Packet(name=name, **Packet.named_options(options))


@cache
def built_in(name: str) -> Packet:
    import tomllib

    text = resources.files(__package__).joinpath(f"descriptions/{name}.toml").read_text("utf-8")
    return described(tomllib.loads(text), name)


def _with_filler(count: int) -> int:
    """Bits, with one or two bytes more that make an even number."""
    return 16 * (count // 16 + 1)


def mask(scrambler: str, count: int, start: int = whitening.ALL_ONES) -> Bits:
    """What is added to the first `count` bits, which make whole bytes."""
    bits = whitening.sequence(scrambler.removesuffix("-reversed"), count, start)
    return _mirrored(bits) if scrambler.endswith("-reversed") else bits


def _mirrored(bits: Bits) -> Bits:
    return bits.reshape(-1, 8)[:, ::-1].ravel()
