"""From what the user named to the reader for it: by the first bytes where they tell, else by the name."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedReader, FileIO
from itertools import chain
from pathlib import Path

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import npy, raw, sigmf_files, wav
from pfdemod.protocols.recordings.file_names import named_format, named_origin
from pfdemod.protocols.recordings.format_hint import with_format_hint
from pfdemod.protocols.recordings.labels import attach_labels
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import BLOCK_BYTES, Recording, gathered
from pfdemod.protocols.recordings.stereo import settle_raw_stereo, settle_stereo
from pfdemod.protocols.recordings.table import read_table
from pfdemod.protocols.timeline import Mark

_OTHER_AUDIO = re.compile(rb"fLaC|OggS|ID3[\2-\4]\0|riff\.|caff|FORM....AIF|\.snd", re.DOTALL)
_MPEG_FRAME = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xfd]")  # raw samples can start so too
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]+")

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
HEADED_SUFFIXES = re.compile(r"\.(wav|rf64|w64|flac|og[ga]|opus|mp3|aiff?|au|caf|npy|ziq)")
RAW_SUFFIXES = {".raw", ".iq", ".bin", ".dat", ".pcm", ""}
# How much of a pipe is awaited, to know a header, and to know a table.
MAGIC_BYTES, TEXT_BYTES = 12, 400
ZONE_STEP_NS = 15 * 60 * 10**9  # time zones lie a whole number of these apart

Read = Callable[[str, ReadOptions, ExitStack], Recording]


@contextmanager
def open_recording(source: str, options: ReadOptions, read: Read | None = None) -> Iterator[Recording]:
    """`source` is a path or `-` for standard input, unless something else is to `read` it."""
    with ExitStack() as files:
        recording = _checked(read(source, options, files), options) if read else _read(source, options, files)
        if options.labels is not None:
            recording = attach_labels(recording, _read_labels(options.labels, files))
        marks = _marks(recording, options.named_origin or named_origin(Path(source)), options)
        yield replace(recording, sample_rate=options.sample_rate or recording.sample_rate, marks=marks)


def _marks(recording: Recording, named: Mark, options: ReadOptions) -> tuple[Mark, ...]:
    """What the user says, over the metadata, over the name. Another start moves all times alike."""
    own = recording.marks or (Mark(0),)
    own_start = own[0].time_ns if own[0].time_ns is not None else named.time_ns
    if own_start and named.time_ns and not recording.zone_is_known:
        own_start += ZONE_STEP_NS * round((named.time_ns - own_start) / ZONE_STEP_NS)
    overrides = options.start_ns is not None and (own_start is None or not options.own_start_wins)
    start = options.start_ns if overrides else own_start
    shift = (start or 0) - (own[0].time_ns or start or 0)
    later = [mark._replace(time_ns=mark.time_ns and mark.time_ns + shift) for mark in own[1:]]
    return tuple(
        mark._replace(frequency=options.frequency or mark.frequency or named.frequency)
        for mark in (own[0]._replace(time_ns=start), *later)
    )


def files_of(source: str) -> list[Path]:
    """Those on disk that reading the source opens."""
    path = Path(source)
    paths = sigmf_files.files_of(path) if sigmf_files.is_sigmf(path) else [path]
    return [each for each in paths if source != "-" and each.is_file()]


def is_recording(path: Path, options: ReadOptions) -> bool:
    """Whether a file in a folder is one to decode, by its name. A SigMF pair counts once."""
    suffix = path.suffix.lower()
    if sigmf_files.is_sigmf(path):
        return suffix != sigmf_files.DATA or not path.with_suffix(sigmf_files.META).exists()
    return bool(
        HEADED_SUFFIXES.fullmatch(suffix)
        or named_format(path)[0]
        or (options.dtype and suffix in RAW_SUFFIXES)
    )


def _read(source: str, options: ReadOptions, files: ExitStack) -> Recording:
    path = Path(source)
    if sigmf_files.is_sigmf(path) and not (options.dtype and path.suffix.lower() == sigmf_files.DATA):
        return _checked(sigmf_files.read_sigmf(path, files), options)
    named_dtype, named_rate = named_format(path)
    dtype_name = options.dtype or named_dtype
    stream = _open(source, MAGIC_BYTES if dtype_name else TEXT_BYTES, files)
    start, suffix, live = stream.peek(1), path.suffix.lower(), not stream.seekable()
    if not start:
        raise DataError("it is empty")
    if wav.MAGIC.match(start):
        recording = _as_audio(wav.read_wav(stream), live, options)
    elif _OTHER_AUDIO.match(start) or (not dtype_name and (suffix == ".mp3" or _MPEG_FRAME.match(start))):
        recording = _as_audio(_read_compressed(stream, suffix), live, options)
    elif start.startswith(npy.MAGIC):
        recording = npy.read_npy(stream)
    elif suffix in TABLE_SUFFIXES or (not dtype_name and _is_text(start)):
        recording = read_table(stream, options.channels)
    elif suffix == ".ziq":
        raise DataError("SatDump's ZIQ is not read. Record as cs16 or WAV, or convert it with SatDump.")
    elif dtype_name:
        return _read_raw(stream, dtype_name, named_rate, options)
    else:
        raise _unknown_format()
    return _checked(replace(recording, live=live), options)


def _open(source: str, opening_bytes: int, files: ExitStack) -> BufferedReader:
    """A peek then shows the opening whole, however a pipe's writer cut it."""
    file = files.enter_context(FileIO(sys.stdin.fileno(), closefd=False) if source == "-" else FileIO(source))
    if file.seekable():
        return files.enter_context(BufferedReader(file))
    chunks, opening = iter(lambda: file.read(BLOCK_BYTES), b""), b""
    while len(opening) < opening_bytes and (chunk := next(chunks, b"")):
        opening += chunk
    return raw.as_stream(chain([opening], chunks))


def _checked(recording: Recording, options: ReadOptions) -> Recording:
    if options.channels not in (None, recording.channels):
        raise SettingsError(
            f"channels = {options.channels}, but it holds {recording.channels} reals in each sample"
        )
    return recording


def _unknown_format() -> SettingsError:
    return SettingsError(
        "it is not WAV, FLAC, OGG, MP3, SigMF, .npy or a table. "
        "For raw samples give --dtype, such as cu8 (rtl_sdr), cs16 or cf32 (GNU Radio)."
    )


def _read_compressed(stream: BufferedReader, suffix: str) -> Recording:
    # Loading FFmpeg would slow the start of every other format.
    from pfdemod.protocols.recordings.compressed import read_compressed

    if _OTHER_AUDIO.match(stream.peek(1)):
        return read_compressed(stream)
    if suffix == ".mp3":
        return read_compressed(stream, known="mp3")
    try:
        return read_compressed(stream)
    except DataError:
        raise _unknown_format() from None


def _as_audio(recording: Recording, live: bool, options: ReadOptions) -> Recording:
    recording = replace(recording, blocks=recording.blocks if live else gathered(recording.blocks), live=live)
    return settle_stereo(recording, options) if recording.channels == 2 else recording


def _read_raw(stream: BufferedReader, dtype_name: str, rate: float | None, options: ReadOptions) -> Recording:
    dtype, is_complex = raw.parse_dtype(dtype_name)
    channels = options.channels or (2 if is_complex else options.real_channels)
    if channels is None or (is_complex and channels % 2):
        raise SettingsError(
            f"give --channels: how many reals make one {dtype_name} sample, a complex one being two"
        )
    chunks = with_format_hint(raw.read_chunks(stream), dtype, channels if options.is_signal else None)
    left = raw.bytes_left(stream)
    length = left and left // (channels * dtype.itemsize)
    recording = Recording(raw.to_blocks(chunks, dtype, channels), channels, rate, length, live=left is None)
    if channels == 2 and not is_complex:
        return settle_raw_stereo(recording, options)
    return recording


def _is_text(start: bytes) -> bool:
    """A quiet RTL-SDR's bytes hold no control characters either, but no line ends or digits."""
    return bool(_TEXT.fullmatch(start) and re.search(rb"\d\W*[\r\n]", start))


def _read_labels(source: str, files: ExitStack) -> Recording:
    """One column of a .npy file or a table, or one signed byte for each symbol."""
    try:
        return _read(source, ReadOptions(dtype="s8", symbols=True, real_channels=1), files)
    except DataError as error:
        raise DataError(f"its labels, {source}: {error}") from error
