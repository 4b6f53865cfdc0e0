"""What a recording's name tells: the format of raw samples, and when and where they were taken."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from pfdemod.protocols.timeline import Mark, as_ns

_SUFFIXES = {
    **{f".{name}": name for name in ("cu8", "cs8", "cu16", "cs16", "cs32", "cf32", "cf64")},
    **{f".{name}": name for name in ("sc8", "sc16", "fc32", "u8", "s8", "s16", "f32", "f64")},
    ".cfile": "cf32",
    # URH counts the bits of I and Q together.
    ".complex": "cf32",
    ".complex16u": "cu8",
    ".complex16s": "cs8",
    ".complex32u": "cu16",
    ".complex32s": "cs16",
}
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_NUMBER = r"\d+(?:\.\d+)?"
_STAMP, _STAMP_FORMAT = r"(?P<time>\d{8}_\d{6})", "%Y%m%d_%H%M%S"


class _Style(NamedTuple):
    """One program's names. Its groups are `time`, `ms`, `hertz` and `rate`, each if the name gives it."""

    pattern: str
    time_format: str = ""
    is_local: bool = False  # or in UTC


_SATDUMP = r"(?<![\d.])(?P<rate>\d+)SPS_(?P<hertz>\d+)Hz"
_TUNED = rf"(?:.*?_)??(?P<hertz>{_NUMBER}k?)Hz"
_STYLES = (
    _Style(r"satnogs_\d+_(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d)", "%Y-%m-%dT%H-%M-%S"),
    _Style(rf"gqrx_{_STAMP}(?:_(?P<hertz>\d+))?", _STAMP_FORMAT),
    _Style(r"^gqrx_.*_(?P<rate>\d+)_fc\.raw$"),
    _Style(
        rf"(?P<time>\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d)(?:-(?P<ms>\d{{3}}))?_{_SATDUMP}", "%Y-%m-%d_%H-%M-%S"
    ),
    _Style(_SATDUMP),
    _Style(  # SDR++
        r"(?:baseband|audio)_(?P<hertz>\d+)Hz_(?P<time>\d\d-\d\d-\d\d_\d\d-\d\d-\d{4})",
        "%H-%M-%S_%d-%m-%Y",
        is_local=True,
    ),
    _Style(rf"{_STAMP}Z_{_TUNED}", _STAMP_FORMAT),  # SDR#, HDSDR and SDRuno
    _Style(rf"(?:SDRSharp|HDSDR|SDRuno)_{_STAMP}_{_TUNED}", _STAMP_FORMAT, is_local=True),
    _Style(  # URH, with _ for a decimal point
        rf"(?:{_STAMP})?-(?P<hertz>\d+(?:[_,.]\d+)?[kMG]?)Hz-(?P<rate>\d+(?:[_,.]\d+)?[kM]?)Sps",
        _STAMP_FORMAT,
        is_local=True,
    ),
    # rtl_433. It would take a lone 9.6k for the rate too, but in other names that is as often a baud.
    _Style(rf"(?<![a-z\d.])(?P<hertz>{_NUMBER}M)(?:Hz)?[_-](?P<rate>{_NUMBER}k)(?![a-z\d])"),
    _Style(rf"(?<![a-z\d.])(?P<hertz>{_NUMBER}[kMG]?)Hz[_-](?P<rate>{_NUMBER}[kM]?)sps"),
    _Style(rf"^g\d+_(?P<hertz>{_NUMBER}M)(?![a-z\d])"),
    _Style(rf"^g\d+_(?P<rate>{_NUMBER}k)(?![a-z\d])"),
)


def named_origin(path: Path) -> Mark:
    """A local time is read in this machine's zone."""
    for style in _STYLES:
        parts = _parts(style, path)
        if "time" in parts or "hertz" in parts:
            with suppress(ValueError, OverflowError):  # digits that are no date
                return Mark(0, _time_ns(style, parts), _quantity(parts.get("hertz")))
            break
    return Mark(0)


def named_format(path: Path) -> tuple[str | None, float | None]:
    """The sample format and the sample rate, each if the name gives it."""
    rate = next(filter(None, (_quantity(_parts(style, path).get("rate")) for style in _STYLES)), None)
    dtype = "cf32" if path.match("gqrx_*_fc.raw") else _SUFFIXES.get(path.suffix.lower())
    # SatDump records only I/Q, though its older versions name the files after one real.
    if dtype in ("u8", "s8", "s16", "f32") and re.search(_SATDUMP, path.name):
        return f"c{dtype}", rate
    return dtype, rate


def _parts(style: _Style, path: Path) -> dict[str, str]:
    found = re.search(style.pattern, path.name, re.IGNORECASE | re.ASCII)
    return {name: text for name, text in found.groupdict().items() if text} if found else {}


def _time_ns(style: _Style, parts: dict[str, str]) -> int | None:
    if "time" not in parts:
        return None
    start = datetime.strptime(parts["time"], style.time_format)
    start = start.astimezone() if style.is_local else start.replace(tzinfo=UTC)
    return as_ns(start) + 1_000_000 * int(parts.get("ms", 0))


def _quantity(text: str | None) -> float | None:
    """Of a number with a prefix such as k, or without. 0 means unknown."""
    if text is None:
        return None
    number = text.lower().rstrip("kmg")
    return float(Decimal(re.sub("[_,]", ".", number)) * _PREFIXES[text[len(number) :].lower()]) or None
