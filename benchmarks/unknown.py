"""`inspect` on radios drawn at random: how often it finds their format, and how often a finding is wrong.

python -m benchmarks.unknown [RADIOS]

It works on symbols with a little noise, so it measures the inference and not the modems.
"""

import sys
from collections import Counter

import numpy as np

from pfdemod.core.coding.bits import hex_bits, signs
from pfdemod.core.errors import DataError
from pfdemod.protocols.framings.checks import catalogue
from pfdemod.protocols.framings.packet import Packet
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.protocols.inference.alignment import Heard
from pfdemod.protocols.inference.description import description
from pfdemod.protocols.inference.findings import findings
from pfdemod.protocols.inference.format import Format, work_out

COUNTS = 4, 8, 16  # packets
NOISE, MARGIN = 0.2, 64
KINDS = 0.6, 0.05, 0.1, 0.15, 0.1  # of the bytes of a radio that has no check


def random_check(rng: np.random.Generator) -> dict:
    kind, size = rng.choice(["named", "own", "sum"], p=[0.6, 0.3, 0.1]), rng.choice([1, 2, 2, 2, 4])
    if kind == "named":
        named = [each for each in catalogue().items() if each[0].width == 8 * size]
        crc, name = named[rng.integers(10)]
        return {"crc": name, "crc-order": "little" if crc.is_reflected else "big"}
    if kind == "sum":
        return {"crc": "SUM-8"}
    is_reflected = bool(rng.integers(2))
    return {
        "crc-polynomial": f"{int.from_bytes(rng.bytes(size)) | 1:0{2 * size}X}",
        "crc-start": rng.choice(["00" * size, "FF" * size, rng.bytes(size).hex()]).item(),
        "crc-final-xor": rng.choice(["00" * size, "FF" * size]).item(),
        "crc-reflected": is_reflected,
        "crc-order": "little" if is_reflected else "big",
    }


class Radio:
    """A packet holds an address, a counter, a reading that drifts, and random bytes."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.address, self.number = rng, rng.bytes(3), int(rng.integers(200))
        self.size, self.is_inverted = int(rng.integers(8, 30)), rng.random() < 0.3
        preamble, code = (
            rng.choice(["AA", "55"]).item(),
            rng.choice(["nrz", "manchester", "nrzi"], p=[0.7, 0.2, 0.1]),
        )
        self.sync = (
            f"{rng.choice([0x2D, 0xD3, 0x93, 0x35, 0x1A]):02X}" + rng.bytes(rng.choice([1, 3])).hex().upper()
        )
        table = random_check(rng) | {
            "preamble": preamble,
            "sync": 2 * preamble + self.sync,
            "nrzi": bool(code == "nrzi"),
            "line-code": "manchester" if code == "manchester" else "nrz",
            "bit-order": rng.choice(["msb", "lsb"], p=[0.75, 0.25]).item(),
            "scrambler": rng.choice(["none", "pn9", "pn9-reversed", "ccsds"], p=[0.5, 0.3, 0.1, 0.1]).item(),
        }
        check_bytes = framing_of(table).check.width // 8
        if rng.random() < 0.6:
            table["length-offset"] = int(rng.choice([check_bytes, 0]))
        else:
            table |= {"length": "none", "frame-size": self.size + check_bytes}
        self.framing: Packet = framing_of(table)

    def burst(self) -> tuple[bytes, Heard]:
        rng, framing = self.rng, self.framing
        self.number += 1
        size = self.size if framing.frame_size else rng.integers(8, 30)
        data = self.address + bytes([self.number % 256, 0, 100 + rng.integers(4)]) + rng.bytes(size - 6)
        bits = np.concatenate((hex_bits(4 * framing.preamble), framing.frame_bits(data), hex_bits("0")))
        return data, heard(framing.line.encode(bits) ^ self.is_inverted, rng)

    def is_right(self, part: str, value: str, found: Format) -> bool:
        framing, check = self.framing, self.framing.check
        polynomial = getattr(check, "polynomial", 0)
        named = f"CRC-{check.width}, polynomial {polynomial:0{check.width // 4}X}"
        size, length = framing.frame_size, None if framing.frame_size else (0, framing.length_offset)
        truth = {
            "sync word": self.sync,
            "line code": "NRZI" if framing.nrzi else "Manchester" if len(framing.chips) > 1 else "NRZ",
            "bit order": f"{framing.bit_order} first",
            "whitening": framing.scrambler,
            "polarity": "inverted" if self.is_inverted and not framing.nrzi else "normal",
            "check": {0: "the sum of the bytes", 1: "the xor of the bytes"}.get(polynomial, named),
        }
        return {
            "preamble": value.endswith(("AA", "55")),
            "length": (found.best.size, found.best.length) == (size, length),
            "its parameters": (found.check, found.best.skip) == (check, 0),
        }.get(part, truth.get(part) in (value, value.partition(",")[0]))


def heard(symbols: np.ndarray, rng: np.random.Generator) -> Heard:
    soft = np.pad(signs(symbols), MARGIN)
    llr = (soft + rng.normal(0, NOISE, len(soft))) * 2 / NOISE**2
    return Heard(llr.astype(np.float32), MARGIN, len(llr) - MARGIN + int(rng.integers(-3, 4)))


def invents_a_check(rng: np.random.Generator, count: int) -> bool:
    """For a radio that has none. Each of its bytes stays, counts, drifts, has flags, or is random."""
    size = rng.integers(5, 20)
    steps = np.zeros(count), np.arange(count), rng.integers(-2, 3, count).cumsum()
    columns = [
        rng.choice(
            [*steps, rng.integers(4, size=count) << rng.integers(7), rng.integers(256, size=count)], p=KINDS
        )
        for _ in range(size)
    ]
    packets = ((np.transpose(columns) + rng.integers(256, size=size)) % 256).astype(np.uint8)
    found = work_out([heard(np.r_[hex_bits("AAAAAAAA2DD4"), np.unpackbits(each)], rng) for each in packets])
    return bool(found and found.check)


def trial(radio: Radio, count: int) -> Counter:
    tally = Counter({"invented": invents_a_check(radio.rng, count)})
    if not (found := work_out([radio.burst()[1] for _ in range(count)])):
        return tally
    for each in findings(found):
        if each.value:
            tally[each.sureness] += 1
            tally[each.sureness, "wrong"] += not radio.is_right(each.part, each.value, found)
    try:
        framing = framing_of(description(found.best, "fsk", 9600))
    except DataError:
        return tally
    later = [radio.burst() for _ in range(10)]
    frames = [[each.data for each in framing.reader().push(heard.llr)] for _, heard in later]
    right = sum(
        any(each.endswith(data[3:]) for each in own) for (data, _), own in zip(later, frames, strict=True)
    )
    return tally + Counter({"described": 1, "reads": sum(map(bool, frames)) >= 9, "right": right >= 9})


def main(radios: int) -> None:
    print("| Packets | Described | Reads new packets | Bytes right", end=" ")
    print("| Wrong: sure | likely | a guess | Check invented |")
    print("|--:" * 8 + "|")
    for count in COUNTS:
        tally = sum(
            (trial(Radio(rng), count) for rng in np.random.default_rng(count).spawn(radios)), Counter()
        )
        wrong = (f"{tally[each, 'wrong']} of {tally[each]}" for each in ("sure", "likely", "a guess"))
        cells = count, tally["described"], tally["reads"], tally["right"], *wrong, tally["invented"]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
