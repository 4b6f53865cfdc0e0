"""Saves a signal, block by block, in a format that `pfdemod decode` reads."""

import wave
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.streams import Block
from pfdemod.tools.files.outputs import ArrayOutput, writing_to
from pfdemod.tools.generator.signals import Signal

MAX_WAV_BYTES = 2**32 - 1

Writer = Callable[[Block], object]


def save(signal: Signal, path: Path, truth: Path | None = None, labels: Path | None = None) -> None:
    """The suffix chooses the format. `truth` and `labels` get one value for each symbol."""
    open_writer = _FORMATS.get(path.suffix.lower())
    if open_writer is None:
        raise SettingsError(
            f"cannot tell a format from the name {path}: end it in one of {', '.join(_FORMATS)}"
        )
    paths = [each.resolve() for each in (path, truth, labels) if each]
    if len(set(paths)) < len(paths):
        raise SettingsError("--file, --truth and --labels must be different files")
    with ExitStack() as files:
        write = files.enter_context(open_writer(path, signal))
        bits = truth and files.enter_context(closing(ArrayOutput(truth)))
        known = labels and files.enter_context(closing(ArrayOutput(labels)))
        for block in signal.blocks:
            write(block)
            if bits:
                bits.append(block.bits)
            if known:
                known.append(_labels_of(block))


def _labels_of(block: Block) -> NDArray[np.int8]:
    return np.full(len(block.bits), -1, np.int8) if block.labels is None else block.labels


@contextmanager
def _array(path: Path, signal: Signal) -> Iterator[Writer]:
    if path.suffix.lower() == ".cf32" and signal.channels % 2:
        raise SettingsError(f"{path}: audio is not complex. Use .wav or .f32.")
    with closing(ArrayOutput(path)) as output:
        yield lambda block: output.append(block.samples)


@contextmanager
def _table(path: Path, signal: Signal) -> Iterator[Writer]:
    if signal.sample_rate is not None:
        raise SettingsError(f"{path}: a table holds symbols, not a waveform. Use .wav.")
    with writing_to(path), path.open("w", encoding="ascii") as file:
        print(*(f"y{column + 1}" for column in range(signal.channels)), "label", sep=",", file=file)
        form = ["%.9g"] * signal.channels + ["%d"]
        yield lambda block: np.savetxt(file, np.column_stack((block.samples, _labels_of(block))), form, ",")


@contextmanager
def _wav(path: Path, signal: Signal) -> Iterator[Writer]:
    if signal.sample_rate is None or signal.sample_rate % 1:
        raise SettingsError(f"{path}: WAV needs --modulation and a whole sample rate. Use .npy or .csv.")
    if 2 * signal.channels * signal.sample_rate > MAX_WAV_BYTES:
        raise SettingsError(f"{path}: a WAV header cannot state so high a sample rate. Use .npy or .cf32.")

    def write(block: Block) -> None:
        if file.tell() + 2 * block.samples.size > MAX_WAV_BYTES:
            raise SettingsError(f"{path} ends here, since a WAV file holds 4 GB. Use .npy or .cf32.")
        sound.writeframes(np.rint(32767 * block.samples.clip(-1, 1)).astype(np.int16).tobytes())

    with writing_to(path), path.open("wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((signal.channels, 2, int(signal.sample_rate), 0, "NONE", ""))
        yield write


_FORMATS = {".npy": _array, ".csv": _table, ".wav": _wav, ".cf32": _array, ".f32": _array}
