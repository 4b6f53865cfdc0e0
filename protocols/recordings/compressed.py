"""FLAC, Ogg, MP3 and the rarer kinds of audio file, decoded by FFmpeg, which goes on past damage."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from io import BufferedReader
from itertools import chain
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.protocols.ffmpeg import open_container
from pfdemod.protocols.recordings import ogg, raw
from pfdemod.protocols.recordings.damage import Damage
from pfdemod.protocols.recordings.recording import Block, Recording, Samples

FORMATS = "aiff,au,caf,flac,mp3,ogg,w64,wav"
AIFF_PLACEHOLDER = 0x7EFF_0000  # bytes; writing to a pipe, sox states a little more than this
MP3_PADDING = 2304  # samples: the two frames by which a stated length may include the encoder's padding
MAX_RATE_RATIO = 256  # between joined recordings; the resampler's memory grows with it


class _Decoded(NamedTuple):
    frame: av.AudioFrame
    lost: int


def read_compressed(
    stream: BufferedReader, damage: Damage | None = None, known: str | None = None
) -> Recording:
    """`known` names the format of a file whose first bytes do not."""
    damage = Damage() if damage is None else damage
    if stream.peek(1).startswith(ogg.CAPTURE):
        length = _ogg_length(stream) if stream.seekable() else Fraction()
        decoded = _decode_ogg(stream, damage)
    else:
        container = _open(stream, known)
        length, decoded = _length(container), _decode(container, damage)
    decoded = damage.reported_after(decoded)
    if (first := next(decoded, None)) is None:
        raise DataError("it holds a header, but no audio")
    frame = first.frame
    return Recording(
        _blocks(chain([first], decoded), frame),
        len(frame.layout.channels),
        frame.sample_rate,
        int(length) or None,
    )


def _open(stream: BufferedReader, known: str | None = None) -> Any:
    # A pipe gives what it has, so that a slow radio is not kept waiting.
    file = stream if stream.seekable() else SimpleNamespace(read=stream.read1)
    try:
        container = open_container(file, FORMATS, known)
    except (av.FFmpegError, OSError) as error:
        raise DataError("its audio header is cut short or damaged") from error
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        container.close()
        raise DataError("it holds no audio of a known kind")
    return container


def _length(container: Any) -> Fraction:
    """In samples, stated or guessed; 0 if unknown."""
    audio = container.streams.audio[0]
    return Fraction(max(audio.duration or 0, 0) * audio.time_base * audio.codec_context.sample_rate)


def _ogg_length(stream: BufferedReader) -> Fraction:
    """It is told by the last page, which the walk over the pages comes to too late."""
    start, length = stream.tell(), Fraction()
    with suppress(DataError), _open(stream) as container:
        length = _length(container)
    stream.seek(start)
    return length


def _promised_length(container: Any) -> int:
    """The samples that a header vouches for. Elsewhere FFmpeg guesses a length from the file's size."""
    audio, name, length = container.streams.audio[0], container.format.name, _length(container)
    if name == "mp3":
        # The encoder's delay comes from the same tag, and a guess is not a whole number of samples.
        return int(length) - MP3_PADDING if audio.start_time and length.denominator == 1 else 0
    codec = audio.codec_context
    if name == "aiff" and length * (codec.bit_rate or 0) >= 8 * AIFF_PLACEHOLDER * codec.sample_rate:
        return 0
    return int(length) if name in ("aiff", "au", "flac") else 0


def _decode_ogg(stream: BufferedReader, damage: Damage) -> Iterator[_Decoded]:
    """Gaps are measured by the pages, as FFmpeg's time stamps are unsure just after one."""
    lost = 0
    for run, pages in ogg.runs(stream, damage):
        try:
            if run.advance > 0:
                opening = _decode(_open(raw.as_stream([run.opening])), Damage())
                lost += max(0, run.advance - sum(each.frame.samples for each in opening))
            container = _open(pages)
        except DataError as error:
            damage.note(str(error))
            continue
        for each in _decode(container, damage):
            yield _Decoded(each.frame, lost)
            lost = 0


def _decode(container: Any, damage: Damage) -> Iterator[_Decoded]:
    """Only FLAC's frames state their own place, so that a jump in the time stamps is a gap."""
    with container:
        dated, promised = container.format.name == "flac", _promised_length(container)
        rate = container.streams.audio[0].codec_context.sample_rate or 1
        origin, count = None, 0
        for frame in _frames(container, damage):
            lost = 0
            if dated and frame.pts is not None and (unit := frame.time_base):
                start = frame.pts * unit.numerator * rate // unit.denominator
                # They start again where two files were joined.
                origin = start - count if origin is None else min(origin, start - count)
                if lost := start - origin - count:
                    damage.note(f"it is damaged at {count / rate:.1f} s")
            count += lost + frame.samples * rate // frame.sample_rate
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
        for frame in _converted(each.frame, converter, first) if converter else [each.frame]:
            yield Block(_samples(frame), lost=lost)
            lost = 0


def _converted(
    frame: av.AudioFrame, converter: av.AudioResampler, first: av.AudioFrame
) -> list[av.AudioFrame]:
    if 1 / MAX_RATE_RATIO <= frame.sample_rate / first.sample_rate <= MAX_RATE_RATIO:
        with suppress(av.FFmpegError):
            return converter.resample(frame)
    raise DataError(
        f"it changes from {first.layout.name} at {first.sample_rate:,} Hz to {frame.layout.name} at "
        f"{frame.sample_rate:,} Hz, which cannot be converted. The rest was not read."
    )


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _samples(frame: av.AudioFrame) -> Samples:
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    return raw.plain(np.ascontiguousarray(values))
