"""What a recording's name tells: the format of raw samples, and when and where they were taken."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pfdemod.protocols.timeline import Mark, as_ns

_SUFFIXES = {
    **{f".{name}": name for name in ("cu8", "cs8", "cs16", "cs32", "cf32", "cf64", "sc8", "sc16", "fc32")},
    **{f".{name}": name for name in ("u8", "s8", "s16", "f32", "f64")},
    ".cfile": "cf32",
}
_GQRX = re.compile(r"gqrx_.*_(?P<rate>\d+)_fc\.raw")
_SATDUMP = re.compile(r"(?<![\d.])(?P<rate>\d+)SPS_\d+Hz")

# Each gives a time, and perhaps a frequency. All are in UTC but SDR++'s.
_SDR_PLUS_PLUS = re.compile(r"(?:baseband|audio)_(?P<hertz>\d+)Hz_(?P<time>\d\d-\d\d-\d\d_\d\d-\d\d-\d{4})")
_ORIGINS = {
    re.compile(r"satnogs_\d+_(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)"): "%Y-%m-%dT%H-%M-%S",
    re.compile(r"gqrx_(?P<time>\d{8}_\d{6})(?:_(?P<hertz>\d+))?"): "%Y%m%d_%H%M%S",
    re.compile(r"(?P<time>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)(?:-(?P<ms>\d{3}))?_\d+SPS_(?P<hertz>\d+)Hz"): (
        "%Y-%m-%d_%H-%M-%S"  # SatDump
    ),
    _SDR_PLUS_PLUS: "%H-%M-%S_%d-%m-%Y",
}


def named_origin(path: Path) -> Mark:
    for pattern, time_format in _ORIGINS.items():
        if found := pattern.search(path.name):
            parts = found.groupdict()
            with suppress(ValueError, OverflowError):  # digits that are no date
                start = datetime.strptime(parts["time"], time_format)
                start = start.astimezone() if pattern is _SDR_PLUS_PLUS else start
                time_ns = as_ns(start) + 1_000_000 * int(parts.get("ms") or 0)
                return Mark(0, time_ns, float(parts.get("hertz") or 0) or None)
    return Mark(0)


def named_format(path: Path) -> tuple[str | None, float | None]:
    """The sample format and the sample rate, each if the name gives it."""
    if gqrx := _GQRX.fullmatch(path.name):
        return "cf32", float(gqrx["rate"]) or None
    dtype = _SUFFIXES.get(path.suffix.lower())
    if satdump := _SATDUMP.search(path.name):
        # It records only I/Q, though its older versions name the files after one real.
        return f"c{dtype}" if dtype in ("u8", "s8", "s16", "f32") else dtype, float(satdump["rate"]) or None
    return dtype, None
