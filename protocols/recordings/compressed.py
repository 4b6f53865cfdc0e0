"""FLAC, Ogg, MP3 and the rarer kinds of audio file, decoded by FFmpeg, which goes on past damage."""

from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import chain
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings import ogg, raw
from pfdemod.protocols.recordings.damage import Damage
from pfdemod.protocols.recordings.recording import Block, Recording, Samples

FORMATS = "aiff,au,caf,flac,mp3,ogg,w64,wav"  # others, such as playlists, may open further files
JITTER = 2048  # samples by which a lossy codec's time stamps may be off: a quarter of Vorbis's longest block


class _Decoded(NamedTuple):
    frame: av.AudioFrame
    lost: int


def read_compressed(stream: BufferedReader, damage: Damage | None = None) -> Recording:
    damage = Damage() if damage is None else damage
    parts: Iterator[BufferedReader] = iter([stream])
    length = None
    if stream.peek(1).startswith(ogg.CAPTURE):
        if stream.seekable():
            length = _ogg_length(stream)
        parts = map(raw.as_stream, ogg.links(stream, damage))
    container = _open(next(parts, stream))
    length = length or _length(container)
    decoded = chain(_decode(container, damage), _later_links(parts, damage))
    if (first := next(decoded, None)) is None:
        raise DataError("it holds a header, but no audio that can be decoded")
    blocks = damage.reported_after(_blocks(chain([first], decoded), first.frame))
    return Recording(blocks, len(first.frame.layout.channels), first.frame.sample_rate, length)


def _open(stream: BufferedReader) -> Any:
    # A pipe gives what it has, so that a slow radio is not kept waiting.
    file = stream if stream.seekable() else SimpleNamespace(read=stream.read1)
    # Before version 19, a tag that is not UTF-8 is an error unless this is said.
    tags: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        container = av.open(file, "r", options={"format_whitelist": FORMATS}, **tags)
    except (av.FFmpegError, OSError) as error:
        raise DataError("its audio header is cut short or damaged") from error
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        container.close()
        raise DataError("it holds no audio of a known kind")
    return container


def _length(container: Any) -> int | None:
    audio = container.streams.audio[0]
    return round(audio.duration * audio.time_base * audio.rate) if audio.duration else None


def _ogg_length(stream: BufferedReader) -> int | None:
    """It is told by the last page, which the walk over the pages comes to too late."""
    start = stream.tell()
    with _open(stream) as container:
        length = _length(container)
    stream.seek(start)
    return length


def _promised_length(container: Any) -> int:
    """The samples that a header vouches for. Elsewhere FFmpeg guesses a length from the file's size."""
    audio = container.streams.audio[0]
    if container.format.name == "mp3":
        # The encoder's delay comes from the same tag, and a guess is not a whole number of samples.
        stated = audio.start_time and (audio.duration or 0) * audio.time_base * audio.rate % 1 == 0
        return (_length(container) or 0) - JITTER if stated else 0
    return (_length(container) or 0) if container.format.name in ("aiff", "au", "flac") else 0


def _later_links(parts: Iterator[BufferedReader], damage: Damage) -> Iterator[_Decoded]:
    for number, part in enumerate(parts, start=2):
        try:
            container = _open(part)
        except DataError as error:
            damage.note(f"stream {number} of its chain: {error}")
        else:
            yield from _decode(container, damage)


def _decode(container: Any, damage: Damage) -> Iterator[_Decoded]:
    """A jump in the time stamps is a gap. A lossy codec's waver, so they count only after other damage."""
    with container:
        exact = container.format.name == "flac"
        promised, origin, count = _promised_length(container), None, 0
        rate = container.streams.audio[0].rate or 1
        for frame in _frames(container, damage):
            lost = 0
            if frame.pts is not None and (unit := frame.time_base):
                start = frame.pts * unit.numerator * frame.sample_rate // unit.denominator
                origin = start - count if origin is None else origin
                jump = start - origin - count
                if exact and jump > 0:
                    damage.note(f"it is damaged at {count / rate:.1f} s")
                if damage and jump > (0 if exact else JITTER):
                    lost = jump
                elif abs(jump) > JITTER:
                    origin += jump
            count += lost + frame.samples
            yield _Decoded(frame, lost)
        if count < promised and not damage:
            damage.note(f"it is cut short: it holds {count / rate:.1f} s of {promised / rate:.1f} s")


def _frames(container: Any, damage: Damage) -> Iterator[av.AudioFrame]:
    audio = container.streams.audio[0]
    if container.format.name == "flac":
        audio.codec_context.options = {"err_detect": "crccheck+explode"}
    # Of these, FFmpeg does not pass on the stated length, but the last packet of a cut file comes short.
    sized = container.format.name in ("caf", "w64")
    seconds = 0.0
    try:
        for packet in container.demux(audio):
            if sized and packet.is_corrupt:
                damage.note(f"it is cut short after {seconds:.1f} s")
            try:
                frames = packet.decode()
            except av.FFmpegError:
                damage.note(f"it is cut short or damaged at {seconds:.1f} s")
                continue
            for frame in frames:
                seconds += frame.samples / frame.sample_rate
                yield frame
    except (av.FFmpegError, OSError) as error:
        damage.note(f"it cannot be read past {seconds:.1f} s: {error.strerror}")


def _blocks(decoded: Iterable[_Decoded], first: av.AudioFrame) -> Iterator[Block]:
    """Joined recordings may differ in rate or channels. All are brought to those of the first."""
    wanted = before = _kind(first)
    converter = None
    for each in decoded:
        if (kind := _kind(each.frame)) != before:
            before, converter = kind, None if kind == wanted else av.AudioResampler(*wanted)
        lost = each.lost * first.sample_rate // each.frame.sample_rate
        each.frame.pts = None
        for frame in converter.resample(each.frame) if converter else [each.frame]:
            yield Block(_samples(frame), lost=lost)
            lost = 0


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _samples(frame: av.AudioFrame) -> Samples:
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    return raw.plain(np.ascontiguousarray(values))
