"""A format in words, part by part."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.bits import bytes_of
from pfdemod.core.coding.linecode import G3RUH, NRZI
from pfdemod.protocols.framings.checks import Crc
from pfdemod.protocols.inference.format import LIKELY, SURE, Format, chips_of, opening
from pfdemod.protocols.inference.layout import Layout

MOST_ODDS = 999.0
UNCHECKED = SURE - 1  # the most without a check: a code that was not tried may look like order


class Finding(NamedTuple):
    part: str
    value: str | None  # None if nothing was found
    odds: float = 0  # log₂, against any other value
    rival: str | None = None  # the next likeliest, unless it is sure

    @property
    def sureness(self) -> str:
        return (
            "none found"
            if not self.value
            else "sure"
            if self.odds >= SURE
            else "likely"
            if self.odds >= LIKELY
            else "a guess"
        )


def findings(found: Format) -> Iterator[Finding]:
    aligned = found.best.rows.aligned
    yield Finding(
        "preamble", _preamble(found.best), round(min(aligned.evidence, MOST_ODDS) * bool(aligned.preamble), 1)
    )
    # No part is surer than the alignment and the check on which all rest.
    most = min(aligned.evidence, MOST_ODDS, found.check_odds if found.check else UNCHECKED)
    for part, words, aspect in _PARTS:
        if value := words(found.best):
            odds, rival = found.verdict(aspect or words)
            yield Finding(
                part, value, round(min(odds, most), 1), words(rival) if rival and odds < SURE else None
            )
        elif words is not _parameters:
            yield Finding(part, None)


def as_hex(bits: Bits) -> str:
    """Of the last of them that make whole digits."""
    return bytes_of(bits[len(bits) % 4 :]).hex().upper()[: len(bits) // 4]


def _preamble(layout: Layout) -> str | None:
    idle = opening(layout)[0]
    length = layout.rows.aligned.preamble - (len(layout.rows.aligned.idle) - len(idle))
    return f"about {max(length, 0)} symbols of {pattern(idle)}" if layout.rows.aligned.preamble else None


def pattern(idle: Bits) -> str:
    """Whole bytes that the preamble repeats."""
    return as_hex(idle[-8:] if (idle[-16:-8] == idle[-8:]).all() else idle[-24:])


def _polarity(layout: Layout) -> str:
    return "inverted" if layout.reading.is_inverted else "normal"


def _line_code(layout: Layout) -> str:
    line, chips = layout.rows.line, chips_of(layout)
    names = ["NRZI"] * line.is_differential + ["G3RUH"] * (line in (G3RUH, NRZI * G3RUH))
    if len(chips) > 1:
        kind = "biphase" if line.is_differential else "Manchester" if len(chips) == 2 else "pulse widths"
        names.append(f"{kind}, {chips.zero} for 0 and {chips.one} for 1")
    return ", ".join(names) or "NRZ"


def _bit_order(layout: Layout) -> str:
    return "msb first" if layout.reading.bit_order == "big" else "lsb first"


def _length(layout: Layout) -> str | None:
    if not (length := layout.length):
        return f"no field; always {layout.size} bytes" if layout.size else None
    more = f" {'+' if length.offset > 0 else '-'} {abs(length.offset)}" if length.offset else ""
    return f"byte {length.at}{more} gives the bytes after it"


def _check(layout: Layout) -> str | None:
    if not layout.fit:
        return None
    check = layout.fit.check
    if not isinstance(check, Crc):
        return "the sum of the bytes"
    return (
        "the xor of the bytes"
        if check.polynomial == 1
        else f"CRC-{check.width}, polynomial {check.polynomial:0{check.width // 4}X}"
    )


def _parameters(layout: Layout) -> str | None:
    if not layout.fit:
        return None
    check, digits = layout.fit.check, layout.fit.check.width // 4
    words = [f"start {check.start:0{digits}X}", f"final xor {check.final_xor:0{digits}X}"]
    if isinstance(check, Crc):
        words = [check.name] if check.name else words + ["reflected"] * check.is_reflected
    words += ["low byte first"] * (layout.fit.byte_order == "little" and check.width > 8)
    return ", ".join(words + [f"from byte {layout.skip}"] * bool(layout.skip))


# Each in words; and what counts as another value of it, if other words do not.
_PARTS: tuple[tuple[str, Callable[[Layout], str | None], Callable[[Layout], Hashable] | None], ...] = (
    ("sync word", lambda each: as_hex(opening(each)[1]) or None, lambda each: each.reading.start),
    ("polarity", _polarity, None),
    ("line code", _line_code, lambda each: each.rows.line),
    ("bit order", _bit_order, None),
    ("whitening", lambda each: each.reading.scrambler, None),
    ("length", _length, None),
    ("check", _check, None),
    ("its parameters", _parameters, lambda each: each.fit and (each.fit[:2], each.skip)),
)
