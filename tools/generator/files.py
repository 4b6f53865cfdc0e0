"""Saves a signal, block by block, in a format that `pfdemod decode` reads."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from pfdemod.core.errors import SettingsError
from pfdemod.core.simulation.streams import Block
from pfdemod.tools.files.outputs import ArrayOutput
from pfdemod.tools.generator.signals import Signal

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
        bits = truth and files.enter_context(closing(ArrayOutput(truth, np.uint8)))
        known = labels and files.enter_context(closing(ArrayOutput(labels, np.int8, "npy")))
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
    def write_header(rows: int) -> None:
        header = {"descr": "<f4", "fortran_order": False, "shape": (rows, signal.channels)}
        np.lib.format.write_array_header_1_0(file, header)

    with path.open("wb") as file:
        write_header(0)
        start = file.tell()
        yield lambda block: file.write(block.samples.data)
        rows = (file.tell() - start) // (4 * signal.channels)
        file.seek(0)
        write_header(rows)  # numpy pads a header so that its length can grow in place


@contextmanager
def _table(path: Path, signal: Signal) -> Iterator[Writer]:
    if signal.sample_rate is not None:
        raise SettingsError(f"{path}: a table holds symbols, not a waveform. Use .wav.")
    with path.open("w", encoding="ascii") as file:
        print(*(f"y{column + 1}" for column in range(signal.channels)), "label", sep=",", file=file)
        form = ["%.9g"] * signal.channels + ["%d"]
        yield lambda block: np.savetxt(file, np.column_stack((block.samples, _labels_of(block))), form, ",")


@contextmanager
def _wav(path: Path, signal: Signal) -> Iterator[Writer]:
    if signal.sample_rate is None or signal.sample_rate % 1:
        raise SettingsError(f"{path}: WAV needs --modulation and a whole sample rate. Use .npy or .csv.")
    rate = int(signal.sample_rate)
    with path.open("wb") as file, soundfile.SoundFile(file, "w", rate, signal.channels, "PCM_16") as sound:
        yield lambda block: sound.write(block.samples)


@contextmanager
def _raw(path: Path, signal: Signal) -> Iterator[Writer]:
    if path.suffix.lower() == ".cf32" and signal.channels % 2:
        raise SettingsError(f"{path}: audio is not complex. Use .wav or .f32.")
    with path.open("wb") as file:
        yield lambda block: file.write(block.samples.data)


_FORMATS = {".npy": _array, ".csv": _table, ".wav": _wav, ".cf32": _raw, ".f32": _raw}
