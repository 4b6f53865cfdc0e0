"""A format as the keys of a description, which `--framing` takes."""

import numpy as np

from pfdemod.core.coding.linecode import G3RUH, NRZI
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.checks import Crc
from pfdemod.protocols.framings.packet import VERSION
from pfdemod.protocols.inference.findings import as_hex, pattern
from pfdemod.protocols.inference.format import chips_of, opening
from pfdemod.protocols.inference.layout import Layout
from pfdemod.protocols.inference.rows import UNKNOWN

TELLING = 48  # bits of sync word and check with which a search believes a lone packet
SHORTEST_WORD, LONGEST_WORD = 32, 64
SETTLING = 8  # symbols at a preamble's start, which a weak signal loses

Table = dict[str, str | int | bool]


def description(layout: Layout, modulation: str, baud: float) -> Table:
    """Only the keys that differ from their defaults. Raises `DataError` if none can say this."""
    _, rows, reading, length, size, fit, skip = layout
    if not fit:
        raise DataError("no check was found, and without one noise would pass for packets")
    is_scrambled = rows.line in (G3RUH, NRZI * G3RUH)
    if is_scrambled and reading.scrambler not in ("none", UNKNOWN):
        raise DataError("it is both scrambled and whitened")
    idle, sync = opening(layout)
    heard = len(sync) + max(rows.aligned.preamble - SETTLING, 0) // 4 * 4
    wanted = max(TELLING - fit.check.width, SHORTEST_WORD, len(sync))
    word = np.concatenate((idle, sync))[-min(wanted, heard, LONGEST_WORD) :]
    if heard < (SHORTEST_WORD if fit.check.width == 8 else SHORTEST_WORD // 2):
        raise DataError("its preamble and sync word are too short to tell a packet from noise")
    table: Table = {"version": VERSION, "modulation": modulation, "baud": round(baud)}
    table |= {"preamble": pattern(idle)} if rows.aligned.preamble else {}
    table["sync"] = as_hex(word)
    keys: list[tuple[str, str | int | bool, str | int | bool]] = [
        ("nrzi", rows.line.is_differential, False),
        ("line-code", str(chips_of(layout)), "nrz"),
        ("bit-order", "msb" if reading.bit_order == "big" else "lsb", "msb"),
        ("scrambler", "g3ruh" if is_scrambled else reading.scrambler.replace(UNKNOWN, "none"), "none"),
    ]
    if length:
        keys += (
            ("length-at", length.at, 0),
            ("keep-length", length.at > 0, False),
            ("length-offset", length.offset, 0),
        )
    else:
        keys += ("length", "none", "byte"), ("frame-size", size, 0)
    check, digits = fit.check, fit.check.width // 4
    if isinstance(check, Crc) and check.name:
        keys.append(("crc", check.name, ""))
    else:
        keys += [
            ("crc-polynomial", f"{check.polynomial:0{digits}X}", "")
            if isinstance(check, Crc)
            else ("crc", check.name, ""),
            ("crc-start", f"{check.start:0{digits}X}", ""),
            ("crc-reflected", isinstance(check, Crc) and check.is_reflected, False),
            ("crc-final-xor", f"{check.final_xor:0{digits}X}", ""),
        ]
    keys += ("crc-order", fit.byte_order if digits > 2 else "big", "big"), ("crc-skip", skip, 0)
    return table | {key: value for key, value, default in keys if value != default}
