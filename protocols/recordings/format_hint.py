"""Notices raw bytes that are being read in the wrong sample format, or with the wrong number of channels."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np

from pfdemod.protocols.recordings.raw import Dtype

log = logging.getLogger(__name__)

ENOUGH_BYTES = 1024
_NAMES = {"u1": "cu8 (or u8)", "i1": "cs8 (or s8)", "i2": "cs16 (or s16)", "f4": "cf32 (or f32)"}


def with_format_hint(chunks: Iterable[bytes], dtype: Dtype, channels: int | None) -> Iterator[bytes]:
    """Pass the bytes on; warn if the first that are not silence look like another format.

    `channels` is given for an oversampled signal, whose smoothness shows how it is interleaved.
    """
    undecided = True
    for chunk in chunks:
        if undecided and _telling(chunk):
            undecided = False
            if hint := format_hint(chunk, dtype) or _channels_hint(chunk, dtype, channels):
                log.warning("Hint: %s", hint)
        undecided &= len(chunk) % max(4, dtype.itemsize) == 0  # or the next chunk would start inside a sample
        yield chunk


def format_hint(chunk: bytes, dtype: Dtype) -> str | None:
    """What to say if these bytes, read as this type, look like another."""
    declared = dtype.str[1:]
    if declared not in _NAMES or not dtype.isnative or not _telling(chunk):
        return None
    likely = likely_format(chunk)
    if likely is None or likely == declared:
        return None
    return f"these bytes look like {_NAMES[likely]}, not {_NAMES[declared]}. Check --dtype."


def _channels_hint(chunk: bytes, dtype: Dtype, channels: int | None) -> str | None:
    """In one signal, steps to the next real are alike from even and odd places, and less than to the next
    but one. Two interleaved signals break one rule or the other."""
    with np.errstate(all="ignore"):
        reals = np.frombuffer(chunk, dtype, min(len(chunk) // dtype.itemsize, 16_384)).astype(np.float64)
        steps = np.diff(reals) ** 2
        small, large = sorted((steps[::2].mean(), steps[1::2].mean()))
        double = np.mean((reals[2:] - reals[:-2]) ** 2)
    if channels == 1 and (small < 0.1 * large or small / 4 > double):
        return "these samples look like two interleaved channels, stereo or I/Q. Try --channels 2."
    # The ratio is 0.25 for a smooth signal, and at least 0.5 for I/Q.
    if channels == 2 and large < 0.4 * double:
        return "these samples look like one channel, not two. Try --channels 1, with a --dtype such as s16."
    return None


def _telling(chunk: bytes) -> bool:
    return len(chunk) >= ENOUGH_BYTES and any(chunk[:ENOUGH_BYTES])


def likely_format(chunk: bytes) -> str | None:
    """Signals crowd around zero. Misread, they spread over the whole range of the type."""
    data = np.frombuffer(chunk[: min(len(chunk), 16_384) // 4 * 4], np.uint8)
    size = np.abs(data.view("<f4"))
    if np.mean((size == 0) | ((size > 1e-15) & (size < 1e12))) > 0.95:
        return "f4"
    low, high = (min(half.std(), half.view(np.int8).std()) for half in (data[::2], data[1::2]))
    if high < 0.6 * low:
        return "i2"
    unsigned, signed = data.std(), data.view(np.int8).std()
    if unsigned < 0.5 * signed:
        return "u1"
    return "i1" if signed < 0.5 * unsigned else None
