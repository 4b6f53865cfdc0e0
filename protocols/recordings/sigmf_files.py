"""SigMF: a `.sigmf-meta` file beside its samples, or both in an archive."""

import hashlib
import json
import logging
import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import Any

from pfdemod.core.decision.settings import MAX_CHANNELS
from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import raw, sigmf_archive
from pfdemod.protocols.recordings.damage import Damage, after_gap
from pfdemod.protocols.recordings.options import MIN_RATE
from pfdemod.protocols.recordings.recording import Block, Recording
from pfdemod.protocols.recordings.sigmf_archive import Member
from pfdemod.protocols.timeline import Mark, Timeline, as_ns

log = logging.getLogger(__name__)

META, DATA = ".sigmf-meta", ".sigmf-data"
MAX_META_BYTES = 64 << 20
MAX_NAME_BYTES = 255

Meta = dict[str, Any]


@dataclass(frozen=True)
class Capture:
    start: int  # its first sample, counted in the file
    header_bytes: int  # to skip before that sample
    lost: int  # samples that the radio gave just before it, and the file lacks
    time_ns: int | None = None
    frequency: float | None = None


def is_sigmf(path: Path) -> bool:
    return path.name.lower().endswith((META, DATA, *sigmf_archive.SUFFIXES))


def files_of(path: Path) -> list[Path]:
    if _is_archive(path):
        return [path]
    paths = [path, _meta_path(path), path.with_suffix(DATA)]
    with suppress(DataError, OSError):
        if _meta_path(path).is_file():
            paths.append(path.with_name(_data_name(path.name, _read_meta(path))))
    return list(dict.fromkeys(paths))


def read_sigmf(path: Path, files: ExitStack) -> Recording:
    """The samples are read here, since the `sigmf` library misplaces captures that have headers."""
    damage = Damage()
    meta, data = _from_archive(path, files, damage) if _is_archive(path) else _from_pair(path, files)
    fields = meta["global"]
    try:
        dtype, is_complex = raw.parse_dtype(str(fields.get("core:datatype")).strip())
    except SettingsError:
        raise DataError(
            f"core:datatype = {fields.get('core:datatype')!r:.60} is not a SigMF type, such as 'cf32_le'"
        ) from None
    channels = _whole(fields, "core:num_channels", 1) * (2 if is_complex else 1)
    if not 1 <= channels <= MAX_CHANNELS:
        raise DataError(
            f"core:num_channels gives {channels} reals a sample; the limits are 1 and {MAX_CHANNELS}"
        )
    size = data.size - _whole(fields, "core:trailing_bytes")
    captures, sample_bytes = _captures(meta), channels * dtype.itemsize
    length = max(0, size - sum(capture.header_bytes for capture in captures)) // sample_bytes
    if (described := _last_sample(meta, captures) - captures[0].start) > length:
        damage.note(f"it is cut short: it holds {length:,} samples, and its metadata tells of {described:,}")
    stream = raw.as_stream(_verified(data.chunks(damage), fields.get("core:sha512"), damage))
    blocks = damage.reported_after(_blocks(stream, size, captures, dtype, channels))
    rate = _number(fields, "core:sample_rate") or None
    if rate and rate < MIN_RATE:
        raise DataError(f"core:sample_rate = {rate:g} in its SigMF metadata is under {MIN_RATE:g} a second")
    return Recording(blocks, channels, rate, length, marks=_marks(captures, rate))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() not in (META, DATA)


def _meta_path(path: Path) -> Path:
    return path if path.suffix.lower() == META else path.with_suffix(META)


def _read_meta(path: Path) -> Meta:
    with _meta_path(path).open("rb") as text:
        return _parse(text.read(MAX_META_BYTES + 1))


def _data_name(name: str, meta: Meta) -> str:
    dataset = PurePosixPath(str(meta["global"].get("core:dataset") or "")).name
    if re.search(r"[\0\ud800-\udfff]", dataset) or len(dataset.encode()) > MAX_NAME_BYTES:
        raise DataError(f"core:dataset = {dataset!r:.60} in its SigMF metadata cannot name a file")
    return dataset or PurePosixPath(name).with_suffix(DATA).name


def _from_pair(path: Path, files: ExitStack) -> tuple[Meta, Member]:
    meta = _read_meta(path)
    stream = files.enter_context(path.with_name(_data_name(path.name, meta)).open("rb"))
    return meta, Member(raw.bytes_left(stream) or 0, lambda: stream)


def _from_archive(path: Path, files: ExitStack, damage: Damage) -> tuple[Meta, Member]:
    members = sigmf_archive.members(path, files, damage)
    names = [name for name in members if name.endswith(META) and not Path(name).name.startswith("._")]
    if not names and damage:
        raise DataError("its archive is cut short or damaged before the metadata, which names the format")
    if len(names) != 1:
        raise DataError(f"the archive holds {len(names)} recordings. Unpack it, and name one.")
    meta = _parse(raw.as_stream(members[names[0]].chunks(damage)).read(MAX_META_BYTES + 1))
    folder, slash, _ = names[0].rpartition("/")
    if (name := folder + slash + _data_name(names[0], meta)) not in members:
        raise DataError(f"its archive lacks the samples, {name!r:.300}")
    return meta, members[name]


def _verified(chunks: Iterator[bytes], sha512: object, damage: Damage) -> Iterator[bytes]:
    """Samples have no structure, so nothing else can show that they were cut or changed."""
    digest = hashlib.sha512()
    for chunk in chunks:
        if sha512:
            digest.update(chunk)
        yield chunk
    if sha512 and not damage and digest.hexdigest() != str(sha512).strip().lower():
        damage.note("its samples do not match core:sha512, so they are cut short, damaged or edited")


def _parse(text: bytes) -> Meta:
    if len(text) > MAX_META_BYTES:
        raise DataError(f"its SigMF metadata is larger than {MAX_META_BYTES >> 20} MB")
    try:
        meta = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"its SigMF metadata is not JSON: {error}") from error
    if not isinstance(meta, dict) or not isinstance(meta.get("global"), dict):
        raise DataError('its SigMF metadata has no "global" object')
    return meta


def _number(fields: Meta, key: str, default: int = 0) -> float:
    """An integer stays one: a float cannot tell neighbours apart above 2**53."""
    value = fields.get(key)
    number: float = math.nan
    with suppress(TypeError, ValueError, OverflowError):
        number = default if value is None else int(value) if str(value).isdecimal() else float(value)
    if not 0 <= number < 2**64:
        raise DataError(f"{key} = {value!r:.60} in its SigMF metadata must be a number from 0 up")
    return number


def _whole(fields: Meta, key: str, default: int = 0) -> int:
    return int(_number(fields, key, default))


def _captures(meta: Meta) -> list[Capture]:
    entries = meta.get("captures") or [{}]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise DataError('"captures" in its SigMF metadata must be a list of objects')
    captures, missed = [], None
    for entry in sorted(entries, key=lambda entry: _whole(entry, "core:sample_start")):
        start, lost = _whole(entry, "core:sample_start"), 0
        index = _number(entry, "core:global_index", start)
        # One that is left out, or was rounded by its writer, tells nothing of a gap.
        if ("core:global_index" in entry or missed is None) and (isinstance(index, int) or index <= 2**53):
            lost = 0 if missed is None else max(0, int(index) - start - missed)
            missed = int(index) - start
        captures.append(Capture(start, _whole(entry, "core:header_bytes"), lost, *_origin(entry)))
    # Sample numbers start at core:offset in a recording that is split over several files.
    return [Capture(min(_whole(meta["global"], "core:offset"), captures[0].start), 0, 0), *captures]


def _origin(entry: Meta) -> tuple[int | None, float | None]:
    """A capture's UTC and frequency. The samples are good without them."""
    time_ns = frequency = None
    if text := entry.get("core:datetime"):
        try:
            time_ns = as_ns(datetime.fromisoformat(str(text).strip()))
        except ValueError:
            log.warning(
                "core:datetime = %.60r in the SigMF metadata is not ISO 8601, so it is left out", text
            )
    with suppress(DataError):
        frequency = float(_number(entry, "core:frequency")) or None
    return time_ns, frequency


def _marks(captures: list[Capture], rate: float | None) -> tuple[Mark, ...]:
    """A capture that gives no time or frequency follows on from the one before."""
    timeline, marks, lost = Timeline(rate), {}, 0
    for capture in captures:
        lost += capture.lost
        sample, time_ns, frequency = timeline.at(capture.start - captures[0].start + lost)
        marks[sample] = Mark(sample, capture.time_ns or time_ns, capture.frequency or frequency)
        timeline.add(marks[sample])
    return tuple(marks.values())


def _last_sample(meta: Meta, captures: list[Capture]) -> int:
    """Where the last capture or annotation starts. An annotation's length is often loose."""
    starts = [capture.start for capture in captures]
    with suppress(DataError, TypeError, AttributeError):  # nothing else depends on annotations
        starts += [_whole(each, "core:sample_start") for each in meta.get("annotations", ())]
    return max(starts)


def _blocks(
    stream: BufferedReader, left: float, captures: list[Capture], dtype: raw.Dtype, channels: int
) -> Iterator[Block]:
    lost = 0
    for capture, stop in zip(captures, [*(later.start for later in captures[1:]), math.inf], strict=True):
        left -= raw.skip(stream, min(capture.header_bytes, left))
        size = min((stop - capture.start) * channels * dtype.itemsize, left)
        lost += capture.lost
        if size > 0:
            yield from after_gap(raw.to_blocks(raw.read_chunks(stream, size), dtype, channels), lost)
            left, lost = left - size, 0
    raw.skip(stream, math.inf)  # the checksum covers what trails the samples
