"""The messages of docs/reference/messages.md: ZeroMQ frames to values and back.

A message is a topic `<kind>/<stream>/`, a msgpack header, and the frames that its kind calls for.
"""

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import msgpack
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.arrays import Bits, Floats
from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError

if TYPE_CHECKING:
    from pfdemod.core.decision.demodulator import Picture

Buffer: TypeAlias = bytes | bytearray | memoryview
Header: TypeAlias = dict[str, Any]

VERSION = 1
MAX_HEADER_BYTES = 65_536
# Leaves room to count on without leaving a signed 64-bit integer.
MAX_INDEX = 2**62

# For each dtype on the wire, that of one real value.
REAL_DTYPES = {name: np.dtype(name) for name in ("<f4", "<f8", "<i2", "i1", "u1", "|i1", "|u1")}
REAL_DTYPES |= {"<c8": np.dtype("<f4"), "<c16": np.dtype("<f8")}

_STREAM_NAME = re.compile(r"[^/\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,64}")


# Any message


def check_stream_name(stream: str) -> str:
    if not _STREAM_NAME.fullmatch(stream):
        raise DataError(
            f"{reprlib.repr(stream)} cannot name a stream: "
            "use 1 to 64 characters, without '/' or control characters"
        )
    return stream


@lru_cache(maxsize=4096)
def topic(kind: str, stream: str) -> bytes:
    return f"{kind}/{check_stream_name(stream)}/".encode()


@lru_cache(maxsize=4096)
def parse_topic(frame: bytes) -> tuple[str, str]:
    """Return the kind and the stream."""
    try:
        kind, stream, rest = frame.decode().split("/")
    except ValueError:
        rest = "malformed"
    if rest or len(kind) > 64:
        raise DataError(f"the topic {reprlib.repr(frame)} is not '<kind>/<stream>/' in UTF-8")
    return kind, check_stream_name(stream)


def pack_header(header: Mapping[str, Any]) -> bytes:
    packed: bytes = msgpack.packb({"v": VERSION, **header}, default=_as_builtin, buf_size=256)
    return packed


def unpack_header(frame: Buffer) -> Header:
    if len(frame) > MAX_HEADER_BYTES:
        raise DataError(f"the header has {len(frame):,} bytes; the limit is {MAX_HEADER_BYTES:,}")
    try:
        header = msgpack.unpackb(frame, strict_map_key=False)
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise DataError("the header is not valid msgpack") from error
    if type(header) is not dict:
        raise DataError("the header is not a msgpack map")
    if header.get("v") != VERSION:
        raise bad_field(header, "v", str(VERSION))
    return header


def whole_field(header: Header, key: str, low: int = 0, high: int = MAX_INDEX) -> int:
    value = header.get(key)
    if type(value) is not int or not low <= value <= high:
        raise bad_field(header, key, f"a whole number from {low:,} to {high:,}")
    return value


def optional_whole_field(header: Header, key: str) -> int | None:
    value = header.get(key)
    if value is not None and type(value) is not int:
        raise bad_field(header, key, "a whole number")
    return value


def bad_field(header: Header, key: str, wanted: str) -> DataError:
    found = reprlib.repr(header[key]) if key in header else "missing"
    return DataError(f"the header's {key} is {found}; it must be {wanted}")


def encode(kind: str, stream: str, header: Mapping[str, Any], *payload: Buffer) -> list[Buffer]:
    """The frames of a message of any kind. The header gains its version."""
    return [topic(kind, stream), pack_header(header), *payload]


def _as_builtin(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a header cannot hold {type(value).__name__}")


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


# samples/


@dataclass(slots=True)
class Samples:
    """A checked samples message. Its values stay as bytes, so that many can be joined cheaply."""

    index: int
    count: int
    dtype: np.dtype[Any]  # of one real value
    channels: int
    data: Buffer
    labels: Buffer | None = None
    time_ns: int | None = None
    session: int | None = None
    sample_rate: float | None = None
    lossless: bool = False  # the sender would rather wait than have messages dropped
    frequency: float | None = None  # that the radio is tuned to, in Hz
    arrived_ns: int | None = None  # by the daemon's clock; no part of the message


def encode_samples(
    stream: str, index: int, samples: ArrayLike, labels: ArrayLike | None = None, **optional: Any
) -> list[Buffer]:
    """Take samples as `Demodulator.process` does. Further header fields are left out where None."""
    values = np.asarray(samples)
    if values.ndim not in (1, 2) or values.dtype.kind not in "iufc":
        raise DataError(f"samples must be numbers of shape (n, channels), not {values.dtype} {values.shape}")
    if values.dtype.str not in REAL_DTYPES:
        values = values.astype("<c16" if values.dtype.kind == "c" else "<f8")  # single precision would round
    columns = values.shape[1] if values.ndim == 2 else 1
    header = {
        "index": index,
        "dtype": values.dtype.str.lstrip("|"),
        "channels": 2 * columns if values.dtype.kind == "c" else columns,
        **{key: value for key, value in optional.items() if value is not None},
    }
    frames = encode("samples", stream, header, _bytes_of(values))
    if labels is not None:
        known = np.asarray(labels)
        if known.shape != (len(values),) or known.dtype.kind not in "iub":
            raise DataError(f"labels must be {len(values):,} integers, not {known.dtype} {known.shape}")
        if known.size and not -1 <= known.min() <= known.max() <= 1:
            raise DataError("a label must be 0 or 1, or -1 where the bit is not known")
        frames.append(_bytes_of(known.astype(np.int8, copy=False)))
    return frames


def decode_samples(frames: Sequence[Buffer]) -> Samples:
    """Check a whole message, topic first."""
    if not 3 <= len(frames) <= 4:
        raise DataError(f"{len(frames)} frames, in place of topic, header, samples and perhaps labels")
    header = unpack_header(frames[1])
    index = whole_field(header, "index")
    channels = whole_field(header, "channels", 1, MAX_CHANNELS)
    name = header.get("dtype")
    dtype = REAL_DTYPES.get(name) if type(name) is str else None
    if dtype is None:
        raise bad_field(header, "dtype", "one of <f4, <f8, <i2, i1, u1, <c8, <c16")
    if channels % 2 and name in ("<c8", "<c16"):
        raise bad_field(header, "channels", "even, because a complex value counts as two")

    data = frames[2]
    count, spare = divmod(len(data), channels * dtype.itemsize)
    if spare:
        raise DataError(f"{len(data):,} bytes are not whole symbols of {channels} × {dtype.str}")
    labels = frames[3] if len(frames) == 4 else None
    if labels is not None:
        if len(labels) != count:
            raise DataError(f"{len(labels):,} labels came with {count:,} symbols")
        if not _are_labels(labels):
            raise DataError("a label is not -1, 0 or 1")

    time_ns, session = optional_whole_field(header, "time_ns"), optional_whole_field(header, "session")
    rate = header.get("sample_rate")
    if rate is not None and not (type(rate) in (int, float) and 0 < rate < math.inf):
        raise bad_field(header, "sample_rate", "a positive number")
    lossless, frequency = header.get("lossless") is True, header.get("frequency")
    if frequency is not None and not (type(frequency) in (int, float) and 0 <= frequency < math.inf):
        raise bad_field(header, "frequency", "a number of Hz")
    return Samples(index, count, dtype, channels, data, labels, time_ns, session, rate, lossless, frequency)


def _are_labels(frame: Buffer) -> bool:
    if len(frame) < 2048:  # below this, numpy's cost for each call outweighs its speed
        return not bytes(frame).translate(None, b"\x00\x01\xff")
    return bool((np.frombuffer(frame, np.uint8) + 1).max() <= 2)


# What the daemon publishes. Stats need only `encode`.


def encode_decisions(stream: str, index: int, bits: Bits, fields: Mapping[str, Any]) -> list[Buffer]:
    header = {"index": index, "count": len(bits), **fields}
    return encode("decisions", stream, header, np.packbits(bits).tobytes())


def encode_soft(stream: str, index: int, llr: Floats) -> list[Buffer]:
    header = {"index": index, "count": len(llr)}
    return encode("soft", stream, header, _bytes_of(llr.astype("<f4", copy=False)))


def encode_packet(stream: str, frame: bytes, fields: Header) -> list[Buffer]:
    """A field that is not known is left out."""
    return encode(
        "packets", stream, {key: value for key, value in fields.items() if value is not None}, frame
    )


def encode_picture(stream: str, picture: "Picture | PictureData") -> list[Buffer]:
    rows, columns = picture.llr.shape
    header = {"rows": rows, "columns": columns, "extent": picture.extent, "count": len(picture.bits)}
    arrays = picture.llr.astype("<f4"), picture.points.astype("<f4"), picture.bits.astype(np.uint8)
    return encode("picture", stream, header, *map(_bytes_of, arrays))


class SpectrumData(NamedTuple):
    decibels: Floats  # (bins,), the lowest frequency first
    low: float  # Hz, of the first bin
    high: float  # and of the last


def encode_spectrum(stream: str, spectrum: SpectrumData) -> list[Buffer]:
    header = {"count": len(spectrum.decibels), "low": spectrum.low, "high": spectrum.high}
    return encode("spectrum", stream, header, _bytes_of(spectrum.decibels.astype("<f4")))


class PictureData(NamedTuple):
    """What `Demodulator.picture()` gave in the daemon."""

    llr: Floats  # (rows, columns), row 0 at the bottom
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    points: Floats  # (n, 2)
    bits: Bits  # (n,)


@dataclass(frozen=True, slots=True)
class Message:
    """A message of any kind. `bits`, `llr`, `picture` and `spectrum` each read one kind's payload."""

    kind: str
    stream: str
    header: Header
    payload: Sequence[Buffer]
    endpoint: str = ""  # where it came from

    @property
    def bits(self) -> Bits:
        """Of decisions: one uint8 for each symbol."""
        count = whole_field(self.header, "count")
        return np.unpackbits(self._array("decisions", 0, "u1", (count + 7) // 8), count=count)

    @property
    def llr(self) -> Floats:
        """Of soft values: ln P(1)/P(0) for each symbol."""
        return self._array("soft", 0, "<f4", whole_field(self.header, "count"))

    @property
    def picture(self) -> PictureData:
        rows, columns, count = (whole_field(self.header, key) for key in ("rows", "columns", "count"))
        try:
            left, right, bottom, top = map(float, self.header["extent"])
        except (KeyError, TypeError, ValueError):
            raise bad_field(self.header, "extent", "four numbers") from None
        return PictureData(
            self._array("picture", 0, "<f4", rows, columns),
            (left, right, bottom, top),
            self._array("picture", 1, "<f4", count, 2),
            self._array("picture", 2, "u1", count),
        )

    @property
    def spectrum(self) -> SpectrumData:
        decibels = self._array("spectrum", 0, "<f4", whole_field(self.header, "count"))
        for key in "low", "high":
            if type(self.header.get(key)) not in (int, float):
                raise bad_field(self.header, key, "a number")
        return SpectrumData(decibels, self.header["low"], self.header["high"])

    def _array(self, kind: str, frame: int, dtype: str, *shape: int) -> NDArray[Any]:
        if self.kind != kind:
            raise DataError(f"this is a {self.kind} message, not {kind}")
        try:
            return np.frombuffer(self.payload[frame], dtype).reshape(shape).copy()
        except (IndexError, ValueError):
            raise DataError(f"the payload of a {kind} message does not match its header") from None


def decode(frames: Sequence[Buffer], endpoint: str = "") -> Message:
    if len(frames) < 2:
        raise DataError("a message needs a topic and a header")
    return Message(*parse_topic(bytes(frames[0])), unpack_header(frames[1]), frames[2:], endpoint)
