"""Where `decode` and `gen` write: arrays as text, raw or .npy, and lines."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from pfdemod.core.errors import SettingsError
from pfdemod.tools.progress import progress

Format = Literal["text", "raw", "packed", "npy"]

STANDARD_OUTPUT = Path("-")
FORMAT_BY_SUFFIX: dict[str, Format] = {".txt": "text", ".csv": "text", ".npy": "npy"}


class WriteError(OSError):
    """An output has failed, so there is no point in reading on."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """The system's own error for a full disk names no file."""
    try:
        yield
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        name = "the results" if path == STANDARD_OUTPUT else path
        raise WriteError(f"cannot write {name}: {error.strerror or error}") from error


class Output:
    """A file, or standard output for `-`. It opens on first use, so a failed start spares an old file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None

    @property
    def file(self) -> BinaryIO:
        if self._file is None:
            self._file = sys.stdout.buffer if self.path == STANDARD_OUTPUT else self.path.open("wb")
        return self._file

    def write(self, data: bytes | memoryview) -> None:
        """At once: a program down the pipe may be waiting for it."""
        with writing_to(self.path), progress.aside() if data and self.file.isatty() else nullcontext():
            self.file.write(data)
            self.file.flush()

    def close(self) -> None:
        if self._file is not None and self.path != STANDARD_OUTPUT:
            with writing_to(self.path):
                self._file.close()


class ArrayOutput(Output):
    """An array, piece by piece. Unless given, the format goes by the suffix; standard output takes text."""

    def __init__(self, path: Path, form: Format | None = None) -> None:
        super().__init__(path)
        unnamed: Format = "text" if path == STANDARD_OUTPUT else "raw"
        self._form = form or FORMAT_BY_SUFFIX.get(path.suffix.lower(), unnamed)
        if self._form == "npy" and path == STANDARD_OUTPUT:
            raise SettingsError("a .npy header holds the length, so it needs a file: give --out")
        self._rows = 0
        self._unpacked = np.empty(0, np.uint8)  # bits short of a byte

    def append(self, values: NDArray[Any]) -> None:
        if self._form == "packed":
            bits = np.concatenate((self._unpacked, values))
            whole, self._unpacked = np.split(bits, [len(bits) // 8 * 8])
            values = np.packbits(whole)
        if self._form == "npy" and not self._rows:
            self._write_npy_header(values)
        self.write(_as_lines(values) if self._form == "text" else np.ascontiguousarray(values).data)
        self._rows += len(values)
        if self._form == "npy":
            self._write_npy_header(values)  # each time, so that the file loads however the program ends

    def close(self) -> None:
        if len(self._unpacked):
            self.write(np.packbits(self._unpacked).data)
        super().close()

    def _write_npy_header(self, like: NDArray[Any]) -> None:
        """numpy pads a header so that its length can grow in place."""
        header = {"descr": like.dtype.str, "fortran_order": False, "shape": (self._rows, *like.shape[1:])}
        with writing_to(self.path):
            self.file.seek(0)
            npy_format.write_array_header_1_0(self.file, header)
            self.file.seek(0, os.SEEK_END)


def _as_lines(values: NDArray[Any]) -> bytes:
    if values.dtype != np.uint8:
        line = b"%.6g\n" if values.dtype.kind == "f" else b"%d\n"
        return line * len(values) % tuple(values.tolist())
    # A bit added to the first of these two characters makes its line.
    return bytes((values + np.frombuffer(b"0\n", "<u2")).data)
