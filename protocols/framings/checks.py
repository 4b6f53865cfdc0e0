"""What ends a packet: a CRC, by its name or by its parameters, or a sum of its bytes."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import anycrc

from pfdemod.core.errors import SettingsError

SUM = "SUM-8"


@dataclass(frozen=True)
class Crc:
    """The parameters are those of Williams's "Painless guide", as the CRC RevEng catalogue gives them."""

    width: int
    polynomial: int
    start: int = 0
    is_reflected: bool = False
    final_xor: int = 0

    @property
    def miss(self) -> float:
        """The chance that it holds with two or more wrong bits. x⁸ + 1 is the xor of the bytes."""
        return 2.0**-self.width if self.polynomial > 1 else 1 / self.width

    @property
    def name(self) -> str | None:
        return catalogue().get(self)

    def of(self, data: bytes) -> int:
        order = self.is_reflected
        return int(
            anycrc.CRC(self.width, self.polynomial, self.start, order, order, self.final_xor).calc(data)
        )


@dataclass(frozen=True)
class Sum:
    """Modulo 256. A `final_xor` of FF makes it count down."""

    width: ClassVar = 8
    miss: ClassVar = 1 / 16  # two wrong bits in one column cancel half of the time
    name: ClassVar = SUM

    start: int = 0
    final_xor: int = 0

    def of(self, data: bytes) -> int:
        return (self.start + sum(data)) % 256 ^ self.final_xor


Check = Crc | Sum


@cache
def catalogue() -> dict[Crc, str]:
    """Those of whole bytes. It writes CRC-16/CMS where the library has CRC16-CMS."""
    return {
        _crc_of(model): key.replace("-", "/", 1).replace("CRC", "CRC-", 1)
        for key, model in anycrc.models.items()
        if model.width % 8 == 0
    }


def check_from(name: str, polynomial: str, start: str, is_reflected: bool, final_xor: str) -> Check | None:
    """From a description's options, in which numbers are hex digits."""
    numbers = int(start or "0", 16), int(final_xor or "0", 16)
    check: Check
    if polynomial and name == "none":
        if int(polynomial, 16) % 2 == 0:
            raise SettingsError(
                f"crc-polynomial = {polynomial!r} is even, so it may be written backwards. "
                'Give the usual form, such as "1021" for "8408", and set crc-reflected.'
            )
        check = Crc(4 * len(polynomial), int(polynomial, 16), numbers[0], is_reflected, numbers[1])
    elif name == SUM and not (polynomial or is_reflected):
        check = Sum(*numbers)
    elif polynomial or start or is_reflected or final_xor:
        raise SettingsError("give either crc, a name; or crc-polynomial, with the other parameters")
    else:
        return None if name == "none" else _named(name)
    if max(numbers) >> check.width:
        raise SettingsError(f"crc-start and crc-final-xor must fit in the check's {check.width} bits")
    return check


def _named(name: str) -> Crc:
    key = name.replace("CRC-", "CRC").replace("/", "-")
    model = anycrc.models.get(anycrc.aliases.get(key, key))
    if model is None or model.width % 8:
        raise SettingsError(
            f"crc = {name!r} is not a CRC of whole bytes in the RevEng catalogue, like CRC-16/CMS. "
            "For another, give crc-polynomial."
        )
    return _crc_of(model)


def _crc_of(model: tuple[int, int, int, bool, bool, int, int]) -> Crc:
    width, polynomial, start, is_reflected, _, final_xor, _ = model
    return Crc(width, polynomial, start, is_reflected, final_xor)
