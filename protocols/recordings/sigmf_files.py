"""SigMF: a `.sigmf-meta` file beside its samples, or both in a `.sigmf` archive."""

import json
import math
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import Any

from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.recording import Block, Recording

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
MAX_META_BYTES = 64 << 20


@dataclass(frozen=True)
class Capture:
    start: int  # its first sample, counted in the file
    header_bytes: int  # to skip before that sample
    missed: int  # samples that the radio gave up to here and the file lacks


def read_sigmf(path: Path, files: ExitStack) -> Recording:
    """The samples are read here, since the `sigmf` library misplaces captures that have headers."""
    if path.suffix.lower() == ARCHIVE:
        stream = files.enter_context(path.open("rb"))
        meta, size = _enter_archive(stream)
    else:
        with (path if path.suffix.lower() == META else path.with_suffix(META)).open("rb") as text:
            meta = _parse(text.read(MAX_META_BYTES + 1))
        name = Path(str(meta["global"].get("core:dataset") or path.with_suffix(DATA))).name
        stream = files.enter_context((path.parent / name).open("rb"))
        size = raw.bytes_left(stream) or 0
    fields = meta["global"]
    try:
        dtype, is_complex = raw.parse_dtype(str(fields.get("core:datatype")).strip())
    except SettingsError:
        raise DataError(
            f"core:datatype = {fields.get('core:datatype')!r} is not a SigMF type, such as 'cf32_le'"
        ) from None
    channels = int(_number(fields, "core:num_channels", 1)) * (2 if is_complex else 1)
    if not 1 <= channels <= MAX_CHANNELS:
        raise DataError(
            f"core:num_channels gives {channels} reals a sample; the limits are 1 and {MAX_CHANNELS}"
        )
    end = stream.tell() + size - int(_number(fields, "core:trailing_bytes", 0))
    blocks = _blocks(stream, end, _captures(meta), dtype, channels)
    sample_rate = _number(fields, "core:sample_rate", 0) or None
    return Recording(blocks, channels, sample_rate, size // (channels * dtype.itemsize))


def _enter_archive(stream: BufferedReader) -> tuple[dict[str, Any], int]:
    """Leave the stream at the first sample. Return the metadata and the samples' size."""
    try:
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            members = {member.name: member for member in archive if member.isfile()}
    except tarfile.TarError as error:
        raise DataError(f"it is not a SigMF archive, which is a plain tar file: {error}") from error
    stems = [name.removesuffix(DATA) for name in members if name.endswith(DATA)]
    stems = [stem for stem in stems if stem + META in members and not Path(stem).name.startswith("._")]
    if len(stems) != 1:
        raise DataError(f"the archive holds {len(stems)} recordings. Unpack it with tar, and name one.")
    meta, data = members[stems[0] + META], members[stems[0] + DATA]
    stream.seek(meta.offset_data)
    text = stream.read(min(meta.size, MAX_META_BYTES + 1))
    stream.seek(data.offset_data)
    return _parse(text), data.size


def _parse(text: bytes) -> dict[str, Any]:
    if len(text) > MAX_META_BYTES:
        raise DataError(f"its SigMF metadata is larger than {MAX_META_BYTES >> 20} MB")
    try:
        meta = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"its SigMF metadata is not JSON: {error}") from error
    if not isinstance(meta, dict) or not isinstance(meta.get("global"), dict):
        raise DataError('its SigMF metadata has no "global" object')
    return meta


def _number(fields: dict[str, Any], key: str, default: float) -> float:
    value = fields.get(key)
    try:
        number = float(default if value is None else value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < 2**63:
        raise DataError(f"{key} = {value!r} in its SigMF metadata must be a number from 0 up")
    return number


def _captures(meta: dict[str, Any]) -> list[Capture]:
    entries = meta.get("captures") or [{}]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise DataError('"captures" in its SigMF metadata must be a list of objects')
    captures = []
    for entry in entries:
        start = int(_number(entry, "core:sample_start", 0))
        missed = int(_number(entry, "core:global_index", start)) - start
        captures.append(Capture(start, int(_number(entry, "core:header_bytes", 0)), missed))
    captures.sort(key=lambda capture: capture.start)
    # Sample numbers start at core:offset in a recording that is split over several files.
    first = min(int(_number(meta["global"], "core:offset", 0)), captures[0].start)
    return [Capture(first, 0, captures[0].missed), *captures]


def _blocks(
    stream: BufferedReader, end: int, captures: list[Capture], dtype: raw.Dtype, channels: int
) -> Iterator[Block]:
    missed = captures[0].missed
    for capture, stop in zip(captures, [*(later.start for later in captures[1:]), math.inf], strict=True):
        stream.seek(max(0, min(stream.tell() + capture.header_bytes, end)))
        size = min((stop - capture.start) * channels * dtype.itemsize, end - stream.tell())
        for block in raw.to_blocks(raw.read_chunks(stream, size), dtype, channels):
            yield replace(block, lost=max(0, capture.missed - missed))
            missed = capture.missed
