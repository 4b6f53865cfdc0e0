"""What the name of a file of raw samples tells about them."""

import re
from pathlib import Path

_SUFFIXES = {
    **{f".{name}": name for name in ("cu8", "cs8", "cs16", "cs32", "cf32", "cf64", "sc8", "sc16", "fc32")},
    **{f".{name}": name for name in ("u8", "s8", "s16", "f32", "f64")},
    ".cfile": "cf32",
}
_GQRX = re.compile(r"gqrx_.*_(?P<rate>\d+)_fc\.raw")
_SATDUMP = re.compile(r"(?<![\d.])(?P<rate>\d+)SPS_\d+Hz")


def named_format(path: Path) -> tuple[str | None, float | None]:
    """The sample format and the sample rate, each if the name gives it."""
    if gqrx := _GQRX.fullmatch(path.name):
        return "cf32", float(gqrx["rate"]) or None
    dtype = _SUFFIXES.get(path.suffix.lower())
    if satdump := _SATDUMP.search(path.name):
        # It records only I/Q, though its older versions name the files after one real.
        return f"c{dtype}" if dtype in ("u8", "s8", "s16", "f32") else dtype, float(satdump["rate"]) or None
    return dtype, None
