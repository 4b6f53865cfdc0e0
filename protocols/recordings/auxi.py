"""A WAV's `auxi` chunk, in which SDR programs note when they began and what they were tuned to.

SpectraVue's layout, which HDSDR, SDR# and SDRuno follow, starts with two of Windows' SYSTEMTIME and the
frequency. SDR Console writes XML there, mostly in UTF-16.
"""

import re
import struct
from contextlib import suppress
from datetime import datetime

from pfdemod.protocols.timeline import Mark, as_ns

_BINARY = struct.Struct("<2H2x5H16xI")  # the start, less its weekday; the stop is passed over; Hz


def read_auxi(chunk: bytes) -> Mark:
    """What makes no sense is left unknown: the samples are good without it."""
    if b"<SDR-XML-Root" in (text := chunk.replace(b"\0", b"")):
        seconds, hertz = (_attribute(text, name) for name in (b"UTCSeconds", b"RadioCenterFreq"))
        return Mark(0, seconds * 10**9 or None, float(hertz) or None)
    if len(chunk) >= _BINARY.size:
        year, month, day, hour, minute, second, ms, hertz = _BINARY.unpack_from(chunk)
        if not year:
            return Mark(0, None, float(hertz) or None)
        with suppress(ValueError):  # some other layout
            start = datetime(year, month, day, hour, minute, second, 1000 * ms)
            if 1970 <= year < 2200:
                return Mark(0, as_ns(start), float(hertz) or None)
    return Mark(0)


def _attribute(xml: bytes, name: bytes) -> int:
    found = re.search(rb'\s%b="(\d{1,10})[."]' % name, xml)
    return int(found[1]) if found else 0
