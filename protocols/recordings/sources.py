"""From what the user named to the reader for it: by the first bytes where they tell, else by the name."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedReader
from pathlib import Path

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.recordings import raw
from pfdemod.protocols.recordings.format_hint import with_format_hint
from pfdemod.protocols.recordings.labels import attach_labels
from pfdemod.protocols.recordings.npy import read_npy
from pfdemod.protocols.recordings.options import ReadOptions
from pfdemod.protocols.recordings.recording import Recording
from pfdemod.protocols.recordings.sigmf_files import ARCHIVE, DATA, META, read_sigmf
from pfdemod.protocols.recordings.stereo import settle_stereo
from pfdemod.protocols.recordings.table import read_table
from pfdemod.protocols.recordings.wav import CompressedWavError, read_wav

_WAV = re.compile(rb"(RIFF|RF64|BW64)....WAVE", re.DOTALL)
_OTHER_AUDIO = re.compile(rb"fLaC|OggS|ID3[\2-\4]\0|RIFX|riff\.|caff|FORM....AIF|\.snd", re.DOTALL)
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]+")
_GQRX_NAME = re.compile(r"gqrx_.*_(?P<rate>\d+)_fc\.raw")

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
RAW_SUFFIXES = {
    **{f".{name}": name for name in ("cu8", "cs8", "cs16", "cf32", "cf64", "sc8", "sc16", "fc32")},
    **{f".{name}": name for name in ("u8", "s8", "s16", "f32", "f64")},
    ".cfile": "cf32",
}


Read = Callable[[str, ReadOptions, ExitStack], Recording]


@contextmanager
def open_recording(source: str, options: ReadOptions, read: Read | None = None) -> Iterator[Recording]:
    """`source` is a path or `-` for standard input, unless something else is to `read` it."""
    with ExitStack() as files:
        recording = (read or _read)(source, options, files)
        if options.channels not in (None, recording.channels):
            raise SettingsError(
                f"channels = {options.channels}, but it holds {recording.channels} reals in each sample"
            )
        if options.labels is not None:
            recording = attach_labels(recording, _read_labels(options.labels, files))
        yield replace(recording, sample_rate=options.sample_rate or recording.sample_rate)


def files_of(source: str) -> list[Path]:
    """Those on disk that reading the source opens."""
    path = Path(source)
    paths = [path.with_suffix(META), path.with_suffix(DATA)] if path.suffix in (META, DATA) else [path]
    return [each for each in paths if source != "-" and each.is_file()]


def _read(source: str, options: ReadOptions, files: ExitStack) -> Recording:
    path = Path(source)
    if path.suffix.lower() in (META, ARCHIVE) or (path.suffix.lower() == DATA and not options.dtype):
        return read_sigmf(path, files)
    stream = files.enter_context(_open(source))
    start, live = stream.peek(1), not stream.seekable()
    if not start:
        raise DataError("it is empty")
    if _WAV.match(start) or _OTHER_AUDIO.match(start):
        recording = replace(_read_audio(stream), live=live)
        return settle_stereo(recording, options) if recording.channels == 2 else recording
    if start.startswith(b"\x93NUMPY"):
        return replace(read_npy(stream), live=live)
    return replace(_read_headerless(stream, path, options), live=live)


def _open(source: str) -> BufferedReader:
    return open(sys.stdin.fileno(), "rb", closefd=False) if source == "-" else Path(source).open("rb")


def _read_audio(stream: BufferedReader) -> Recording:
    if _WAV.match(stream.peek(1)):
        try:
            return read_wav(stream)
        except CompressedWavError:
            pass
    # Loading libsndfile would slow the start of every other format.
    from pfdemod.protocols.recordings.compressed import read_compressed

    return read_compressed(stream)


def _read_headerless(stream: BufferedReader, path: Path, options: ReadOptions) -> Recording:
    suffix, start = path.suffix.lower(), stream.peek(1)
    gqrx = _GQRX_NAME.fullmatch(path.name)
    dtype_name = options.dtype or ("cf32" if gqrx else RAW_SUFFIXES.get(suffix))
    if suffix in TABLE_SUFFIXES or (dtype_name is None and _is_text(start)):
        return read_table(stream, options.channels)
    if dtype_name is None:
        raise SettingsError(
            "it is not WAV, FLAC, OGG, SigMF, .npy or a table. "
            "For raw samples give --dtype, such as cu8 (rtl_sdr), cs16 or cf32 (GNU Radio)."
        )
    dtype, is_complex = raw.parse_dtype(dtype_name)
    channels = options.channels or (2 if is_complex else options.real_channels)
    if channels is None or (is_complex and channels % 2):
        raise SettingsError(
            f"give --channels: how many reals make one {dtype_name} sample, a complex one being two"
        )
    blocks = raw.to_blocks(with_format_hint(raw.read_chunks(stream), dtype), dtype, channels)
    left = raw.bytes_left(stream)
    return Recording(
        blocks, channels, float(gqrx["rate"]) if gqrx else None, left and left // (channels * dtype.itemsize)
    )


def _is_text(start: bytes) -> bool:
    """A quiet RTL-SDR's bytes hold no control characters either, but no line ends or digits."""
    return bool(_TEXT.fullmatch(start) and re.search(rb"\d\W*[\r\n]", start))


def _read_labels(source: str, files: ExitStack) -> Recording:
    """One column of a .npy file or a table, or one signed byte for each symbol."""
    try:
        return _read(source, ReadOptions(dtype="s8", real_channels=1), files)
    except DataError as error:
        raise DataError(f"its labels, {source}: {error}") from error
