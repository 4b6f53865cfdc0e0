"""What every framing does. To add one, write a `Framing` or a description, and name it in `registry.py`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.errors import SettingsError
from pfdemod.protocols.framings.options import as_text, key_of, options_of

RISK = 2.0**-16  # that a damaged frame passes for a whole one: that of AX.25 in a plain receiver

Marks = NDArray[np.bool_]  # for symbols that are known however they were decided, whether each was right
NO_MARKS: Marks = np.empty(0, bool)


@dataclass(frozen=True, slots=True)
class Found:
    """A frame whose check holds, and where it lay among the symbols."""

    data: bytes  # without its check
    start: int  # the index of its first symbol
    symbols: Bits  # as they must have been sent, in the polarity in which they were read
    framing: "Framing"  # with no option left to be found
    corrected: int = 0  # how many of the symbols were read wrongly
    repaired: bool = False  # whether it rests on a short check that held only after trials
    marks: Marks = field(default_factory=lambda: NO_MARKS)  # of its sync word
    evidence: float = math.inf  # in bits: −log₂ of the chance that other symbols give this, at one place
    alternatives: tuple["Found", ...] = ()  # other readings of the same symbols, which are as good
    fields: Mapping[str, Any] | None = None  # what it says, from a framing that knows its own content

    @property
    def stop(self) -> int:
        return self.start + len(self.symbols)


class Reader(Protocol):
    @property
    def sightings(self) -> int:
        """The sync words so far that were too good to be chance, whether or not a frame followed."""

    def push(self, llr: Floats) -> list[Found]:
        """Take llr values of either polarity. Indices count from the first that it was given."""

    def flush(self) -> list[Found]:
        """No more will come: the frames that can do without them."""


class Due(NamedTuple):
    """A frame, and how many symbols had to come before it could be given."""

    at: int
    found: Found


class Finder(Protocol):
    """One way to find frames, such as by flags or by sync words. A `Reader` merges what its finders give."""

    @property
    def sightings(self) -> int: ...

    def push(self, llr: Floats) -> list[Due]: ...

    def flush(self) -> list[Due]: ...


Kind = TypeVar("Kind", bound="Framing", covariant=True)


@dataclass(frozen=True)
class Sought(Generic[Kind]):
    """A framing, as a finder is to seek it. All that have the same `plan` and `group` share one finder."""

    framing: Kind
    risk: float
    plan: Callable[[Sequence[Any]], Callable[[], Finder]]  # from all of those to a maker of their finders
    group: Hashable = None
    variants: int = 1  # of which it is one
    is_a_guess: bool = False  # some option was left to be found


class Marker:
    """Finds known symbols between frames. Most framings have none."""

    def push(self, symbols: Bits) -> Marks:
        return NO_MARKS


@dataclass(frozen=True, kw_only=True)
class Framing(ABC):
    """A hashable value, which prints as the text that makes it. A stream's state is in its `reader`."""

    name: str

    # The modulations and bauds on which a search is to try it.
    met_on: ClassVar[tuple[tuple[str, float], ...]] = ()
    is_manchester: ClassVar[bool] = False  # so that it passes for a signal at half its baud
    pause: ClassVar[float] = (
        0  # seconds for which a search waits for more, so that its reader forgets nothing
    )

    def __post_init__(self) -> None:
        defaults = {each.name: each.default for each in fields(self)}
        for name, accepts in options_of(self).items():
            if (value := getattr(self, name)) is not defaults[name]:
                object.__setattr__(self, name, accepts.value(key_of(name), value))

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        usual, values = self.usual(), {name: getattr(self, name) for name in options_of(self)}
        changed = [
            f"{key_of(name)}={as_text(value)}" for name, value in values.items() if value != usual[name]
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def usual(self) -> dict[str, Any]:
        """The options that its name alone stands for."""
        return {each.name: each.default for each in fields(self)}

    def with_options(self, options: Mapping[str, object]) -> Self:
        return replace(self, **self.named_options(options))

    @classmethod
    def named_options(cls, options: Mapping[str, object]) -> dict[str, Any]:
        """From a user's keys to the fields' names."""
        names = options_of(cls)
        named = {key.lower().replace("-", "_"): value for key, value in options.items()}
        if unknown := named.keys() - names.keys():
            known = f"Choose from {', '.join(map(key_of, names))}." if names else "It has none."
            raise SettingsError(f"there is no option {key_of(min(unknown))!r:.60}. {known}")
        if len(named) < len(options):
            raise SettingsError("an option is set twice")
        return named

    def on_dbpsk(self) -> "Framing":
        """As it is read from BPSK's symbols when a 1 keeps the carrier's phase."""
        return self

    def unasked(self) -> "Framing":
        """As it is sought if nobody has named it. Mail gives frames without data, which only name it."""
        return self

    def has_mail_in(self, symbols: Bits) -> bool:
        """Whether its content is private, and these symbols hold a piece of it."""
        return False

    @property
    def is_coded(self) -> bool:
        """Whether a code mends a stray error in any of its frames."""
        return False

    @property
    @abstractmethod
    def longest(self) -> int:
        """The most symbols from a frame's start until it is given."""

    @abstractmethod
    def sought(self, risk: float) -> Iterator[Sought["Framing"]]: ...

    @abstractmethod
    def reader(self, risk: float = RISK) -> Reader:
        """A lower `risk` for each damaged frame leaves fewer trials. A check that holds at once counts."""

    def marker(self) -> Marker:
        return Marker()

    @abstractmethod
    def encode(self, frames: Iterable[bytes]) -> Bits:
        """The symbols of one transmission."""

    def carrying(self, packet: bytes) -> bytes:
        """A frame that it can send, which holds as much of this AX.25 packet as there is room for."""
        return packet

    def with_idle(self, found: Found, count: int) -> Bits:
        """The frame's symbols, between the `count` on each side that an idle sender would have sent."""
        return np.pad(found.symbols, count)

    @abstractmethod
    def warm_up(self) -> None:
        """Call every kernel that its reader may."""
