"""What a stock GNU Radio ZMQ PUB Sink sends, as samples messages. See docs/guides/gnuradio.md."""

import itertools
import reprlib
from collections.abc import Sequence

import numpy as np

from pfdemod.core.decision.settings import MAX_CHANNELS, require_whole
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.gnuradio_tags import split_header
from pfdemod.protocols.messages import MAX_INDEX, REAL_DTYPES, Buffer, Samples, check_stream_name

# GNU Radio's names for its item types, beside numpy's.
DTYPE_NAMES = {"float": "<f4", "complex": "<c8", "short": "<i2", "byte": "i1"}
MAX_KEYS = 1024

_sessions = itertools.count()


def wire_dtype(name: str) -> str:
    """Take GNU Radio's name for an item type or any of numpy's, and return the one in the messages."""
    try:
        spelling = DTYPE_NAMES.get(name.lower()) or np.dtype(name).str.lstrip("|")
    except (TypeError, ValueError, SyntaxError):
        spelling = name
    if spelling not in REAL_DTYPES:
        raise SettingsError(
            f"dtype = {name!r} is not one of float (<f4), complex (<c8), short (<i2), byte (i1), u1, <f8"
        )
    return spelling


class GnuRadioFormat:
    """The sink's key names the stream; without one it is `stream`."""

    def __init__(self, dtype: str, channels: int, stream: str) -> None:
        self._dtype, self._channels, self._stream = wire_dtype(dtype), channels, stream
        require_whole("channels", channels, 1, MAX_CHANNELS)
        if "c" in self._dtype and channels % 2:
            raise SettingsError(f"channels = {channels} must be even, because a complex value counts as two")
        self._assemblers: dict[str, _Assembler] = {}

    def subscriptions(self, prefixes: Sequence[str]) -> list[bytes]:
        return [prefix.encode() for prefix in prefixes or [""]]

    def stream_of(self, frames: Sequence[Buffer]) -> str:
        if len(frames) > 2:
            raise DataError(f"{len(frames)} frames are not GNU Radio's. Is input-format = 'gnuradio' right?")
        if len(frames) == 1:
            return self._stream
        try:
            return check_stream_name(str(frames[0], "utf-8"))
        except UnicodeDecodeError:
            raise DataError(f"the key {reprlib.repr(bytes(frames[0]))} is not UTF-8") from None

    def decode(self, stream: str, frames: Sequence[Buffer]) -> Samples | None:
        offset, items = split_header(frames[-1])
        # Taken out and put back, so that the first is always the one that has been silent longest.
        assembler = self._assemblers.pop(stream, None) or _Assembler(self._dtype, self._channels)
        self._assemblers[stream] = assembler
        if len(self._assemblers) > MAX_KEYS:
            del self._assemblers[next(iter(self._assemblers))]
        return assembler.take(offset, items)

    def reset(self) -> None:
        # Offsets show for themselves what was lost. Without them, half a symbol must not meet a new sender.
        self._assemblers = {name: each for name, each in self._assemblers.items() if each.has_offsets}


class _Assembler:
    """Cuts one sink's bytes into whole symbols, and numbers them.

    A message may end between a symbol's channels. An offset counts items, whose size no message states: it
    is taken to be a symbol's until two messages in a row show it.
    """

    def __init__(self, dtype: str, channels: int) -> None:
        self._real, self._channels = REAL_DTYPES[dtype], channels
        self._value_bytes = np.dtype(dtype).itemsize
        self._symbol_bytes = channels * self._real.itemsize
        self._begin()

    def _begin(self) -> None:
        self._session = next(_sessions)
        self._position = 0  # in bytes, of the end of the last message
        self._carry: Buffer = b""
        self._last_offset: int | None = None
        self._last_size = 0
        self._item_bytes: int | None = None

    @property
    def has_offsets(self) -> bool:
        return self._last_offset is not None

    def take(self, offset: int | None, items: Buffer) -> Samples | None:
        if len(items) % self._value_bytes:
            raise DataError(
                f"{len(items):,} bytes are not whole values of {self._value_bytes}. "
                "Does dtype match the sink's item type? (pass_tags may be on or off.)"
            )
        if offset is not None and offset > MAX_INDEX // max(self._symbol_bytes, self._item_bytes or 0):
            raise DataError(f"the pass_tags header has an impossible offset, {offset:,}")
        if not len(items):
            return None
        if self._position and (offset is not None) != self.has_offsets:
            self._begin()
        in_doubt = offset is not None and self._follow(offset, len(items))
        data = bytes(self._carry) + items if self._carry else items
        self._position += len(items)
        if in_doubt:
            self._carry = data
            return None
        return self._whole_symbols(data)

    def _follow(self, offset: int, size: int) -> bool:
        """Move to the offset. Returns whether only the next message can tell which channel comes first."""
        if self._last_offset is not None and offset <= self._last_offset:
            self._begin()
        last, self._last_offset = self._last_offset, offset
        last_size, self._last_size = self._last_size, size
        if last is not None:
            # A gap only ever makes the items look smaller than they are.
            seen, spare = divmod(last_size, offset - last)
            if not spare and seen % self._value_bytes == 0 and seen > (self._item_bytes or 0):
                self._item_bytes = seen
                if self._position != offset * seen:  # the guess was wrong, but nothing was lost
                    self._position, self._session = offset * seen, next(_sessions)
        splits_symbols = size % self._symbol_bytes != 0
        start = offset * (self._item_bytes or (self._value_bytes if splits_symbols else self._symbol_bytes))
        if start != self._position:
            self._position, self._carry = start, b""
        return last is None and not splits_symbols and offset * self._value_bytes % self._symbol_bytes != 0

    def _whole_symbols(self, data: Buffer) -> Samples | None:
        start = self._position - len(data)
        orphans = -start % self._symbol_bytes  # the end of a symbol whose beginning was lost
        count = max(0, len(data) - orphans) // self._symbol_bytes
        end = orphans + count * self._symbol_bytes
        self._carry = bytes(data[end:])
        if not count:
            return None
        index = (start + orphans) // self._symbol_bytes
        whole = memoryview(data)[orphans:end]
        return Samples(index, count, self._real, self._channels, whole, session=self._session)
