"""A demodulator's settings, checked once where they enter."""

import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from pfdemod.core.errors import SettingsError

Method = Literal["field", "exact", "knn"]

MAX_FIELD_CHANNELS = 8
MAX_CHANNELS = 1024
MAX_WINDOW = 10_000_000
MAX_K = 1001
MAX_LOOKAHEAD = 256
MAX_FRAME = 65_536
SYNC_DIGITS = range(4, 257)


@dataclass(frozen=True, kw_only=True)
class RuleSettings:
    """How to decide and what to learn from, whatever the input. See `Demodulator` for what each one means."""

    window: int = 10_000
    method: Method = "field"
    alpha: float | None = None
    k: int = 31
    sync: str | None = None
    frame: int | None = None
    blind: bool = False
    memory: bool = True
    lookahead: int = 0

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise SettingsError(f"method = {self.method!r} is not one of {', '.join(get_args(Method))}")
        require_whole("window", self.window, 2, MAX_WINDOW)
        require_whole("k", self.k, 1, MAX_K)
        if self.k % 2 == 0:
            raise SettingsError(f"k = {self.k} is even, so a vote could tie. Use {self.k + 1}.")
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 1e-300 < self.alpha < 1e300):
            raise SettingsError(
                f"alpha = {self.alpha!r} must be from 1e-300 to 1e300, or left out to learn it"
            )
        for name in ("blind", "memory"):
            if getattr(self, name) not in (True, False):
                raise SettingsError(f"{name} = {getattr(self, name)!r} is neither true nor false")
        require_whole("lookahead", self.lookahead, 0, MAX_LOOKAHEAD)
        self._check_sync()
        for name in ("window", "k", "lookahead"):  # numpy's narrow integers would overflow in sums
            object.__setattr__(self, name, int(getattr(self, name)))

    def _check_sync(self) -> None:
        if (self.sync is None) != (self.frame is None):
            raise SettingsError("sync and frame go together: the word, and the symbols from one to the next")
        if self.sync is None:
            return
        if not isinstance(self.sync, str) or not re.fullmatch(r"(0[xX])?[0-9a-fA-F]+", self.sync):
            raise SettingsError(f"sync = {self.sync!r} is not a string of hex digits, such as '1ACFFC1D'")
        word = self.sync_bits
        if len(word) // 4 not in SYNC_DIGITS:
            raise SettingsError(
                f"sync = {self.sync!r} has {len(word) // 4} hex digits; "
                f"it needs from {SYNC_DIGITS[0]} to {SYNC_DIGITS[-1]}"
            )
        if min(word.count(0), word.count(1)) < 2:
            raise SettingsError(
                f"sync = {self.sync!r} needs both ones and zeros, or there is nothing to learn"
            )
        require_whole("frame", self.frame, len(word), MAX_FRAME)
        if self.blind:
            raise SettingsError("blind and sync exclude each other: a sync word gives known symbols")

    @property
    def is_adaptive(self) -> bool:
        """As opposed to the published rules, which are followed to the letter."""
        return self.method == "field" and self.alpha is None

    @property
    def sync_bits(self) -> list[int]:
        """The sync word, most significant bit first; empty without one."""
        digits = (self.sync or "").lower().removeprefix("0x")
        return [int(bit) for digit in digits for bit in f"{int(digit, 16):04b}"]


@dataclass(frozen=True, kw_only=True)
class Settings(RuleSettings):
    channels: int = 2  # reals in a symbol

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("channels", self.channels, 1, MAX_CHANNELS)
        if self.method == "field" and self.channels > MAX_FIELD_CHANNELS:
            raise SettingsError(
                f"channels = {self.channels} is more than the {MAX_FIELD_CHANNELS} that the field takes. "
                "Use method 'exact' or 'knn'."
            )
        object.__setattr__(self, "channels", int(self.channels))


def require_whole(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SettingsError(f"{name} = {value!r} must be a whole number from {low:,} to {high:,}")
