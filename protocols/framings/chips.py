"""Line codes that send each bit as a few symbols, called chips: Manchester's, biphase, and pulse widths."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.coding.linecode import PLAIN
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.body import Body

NAMED = {"nrz": "0/1", "manchester": "01/10"}


@dataclass(frozen=True)
class Chips:
    zero: str = "0"
    one: str = "1"

    @classmethod
    def of(cls, text: str) -> Self:
        zero, one = NAMED.get(text, text).split("/")
        if len(zero) != len(one) or zero == one:
            raise SettingsError("line-code needs two different runs of chips of one length, such as 100/110")
        return cls(zero, one)

    def __str__(self) -> str:
        text = f"{self.zero}/{self.one}"
        return next((name for name, each in NAMED.items() if each == text), text)

    def __len__(self) -> int:
        return len(self.zero)

    def encode(self, bits: Bits) -> Bits:
        return self._table[bits].ravel()

    def soften(self, llr: Floats) -> Floats:
        """Each bit's llr, along the last axis."""
        count = llr.shape[-1] // len(self)
        groups = llr[..., : count * len(self)].reshape(*llr.shape[:-1], count, len(self))
        soft: Floats = groups @ np.diff(self._table.astype(np.float32), axis=0)[0]
        return soft

    def body(self, chips: Body) -> Body:
        """As much of it as has come, in bits."""
        if len(self) == 1:
            return chips
        llr = self.soften(chips.llr(0, len(chips.symbols) - chips.line.memory))
        return replace(chips, symbols=llr, line=PLAIN, hit=chips.hit._replace(correlation=1))

    @property
    def _table(self) -> Bits:
        return np.array([list(self.zero), list(self.one)], np.uint8)
