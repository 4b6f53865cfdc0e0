"""FLAC, OGG and the other audio formats that libsndfile decodes."""

from collections.abc import Iterator
from io import BufferedReader

import soundfile

from pfdemod.core.errors import DataError
from pfdemod.protocols.recordings.recording import Block, Recording

BLOCK_SAMPLES = 16_384  # also the most that damage costs before the place where it starts
UNKNOWN_LENGTH = 2**63 - 1


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read if it can. That is slow, and fails in a FLAC that states no length."""

    def seekable(self) -> bool:
        return False


def read_compressed(stream: BufferedReader) -> Recording:
    if not stream.seekable():
        raise DataError(
            "compressed audio cannot come through a pipe. Name the file, or pipe it as plain WAV."
        )
    stream.seek(0)
    try:
        sound = _Sequential(stream)
    except soundfile.LibsndfileError as error:
        raise DataError(f"its audio header cannot be read: {error.error_string}") from error
    length = None if sound.frames == UNKNOWN_LENGTH else sound.frames
    return Recording(_blocks(sound), sound.channels, sound.samplerate, length)


def _blocks(sound: soundfile.SoundFile) -> Iterator[Block]:
    dtype = "int16" if sound.subtype == "PCM_16" else "float32"
    count = 0
    with sound:
        try:
            while len(samples := sound.read(BLOCK_SAMPLES, dtype, always_2d=True)):
                count += len(samples)
                yield Block(samples)
        except soundfile.LibsndfileError as error:
            seconds = count / sound.samplerate
            raise DataError(
                f"it is cut short or damaged after {seconds:.1f} s: {error.error_string}"
            ) from error
