"""A satellite's telemetry, by the Kaitai decoders of SatNOGS. They are under the AGPL, and so an extra."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_IN_OUR_UNITS = ("lat", "lon", "alt")


def parser_for(names: Iterable[str]) -> Callable[[bytes], dict[str, Any]] | None:
    """Of the first of a satellite's names that an installed decoder has, whatever its case and hyphens."""
    package = find_spec("satnogsdecoders")
    files = Path(package.origin).parent.glob("decoder/[a-z]*.py") if package and package.origin else ()
    known = {_letters(file.stem).capitalize() for file in files}
    classes = (_letters(name).capitalize() for name in names)
    return next((partial(_parse, each) for each in classes if each in known), None)


def _parse(name: str, frame: bytes) -> dict[str, Any]:
    from satnogsdecoders import decoder

    fields = decoder.get_fields(getattr(decoder, name).from_bytes(frame))
    return {f"raw_{key}" if key in _IN_OUR_UNITS else key: value for key, value in fields.items()}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
