"""What every kind of radio has: its settings, and a tap from which its bytes are read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pfdemod.core.errors import SettingsError
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.raw import Dtype, parse_dtype

SILENCE_SECONDS = 10  # after which a radio that should never pause counts as hung


@dataclass(frozen=True)
class Radio:
    """With its kind's defaults filled in."""

    address: str  # a URL; or, for a command, its words as a shell would take them
    dtype: Dtype  # of one real
    channels: int
    sample_rate: float
    frequency: float | None = None
    gain: float | None = None
    command: tuple[str, ...] = ()
    folder: Path | None = None  # in which the command runs
    is_stereo: bool = False  # two reals that are not declared to be I and Q

    @property
    def sample_bytes(self) -> int:
        return self.channels * self.dtype.itemsize


@dataclass(frozen=True)
class Tap:
    """An open radio. A radio never ends, so `read` raises `DataError` at any end, with its cause."""

    descriptor: int
    read: Callable[[], bytes]  # once the descriptor is readable
    may_pause: bool = False
    explain: Callable[[], str] = str  # words to add to the cause of a failure; it may wait a moment for them


def layout(dtype_name: str, options: ReadOptions) -> tuple[Dtype, int]:
    """The type of a real, and how many make a sample: a complex type is I/Q, and any other audio."""
    dtype, is_complex = parse_dtype(dtype_name)
    channels = options.channels or 1 + is_complex
    if is_complex and channels % 2:
        raise SettingsError(f"channels = {channels}, but a {dtype_name} sample is two reals")
    return dtype, channels


def is_stereo(dtype_name: str, options: ReadOptions) -> bool:
    return options.channels == 2 and not parse_dtype(dtype_name)[1]


def host_and_port(address: str, default_port: int) -> tuple[str, int]:
    scheme, _, rest = address.partition("://")
    try:
        parts = urlsplit("//" + rest)
        return (parts.hostname or "127.0.0.1").encode("idna").decode(), parts.port or default_port
    except ValueError as error:
        raise SettingsError(f"the address must be {scheme}://HOST:PORT: {error}") from error
