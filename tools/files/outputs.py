"""Where `decode` writes: bits and llr values as text, raw or .npy, and lines for frames."""

import sys
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import DTypeLike, NDArray

from pfdemod.core.errors import SettingsError

Format = Literal["text", "raw", "packed", "npy"]

STANDARD_OUTPUT = Path("-")
FORMAT_BY_SUFFIX: dict[str, Format] = {".txt": "text", ".csv": "text", ".npy": "npy"}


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
        try:
            self.file.write(data)
            self.file.flush()
        except OSError as error:
            error.filename = str(self.path)  # or a full disk would be blamed on the input
            raise

    def close(self) -> None:
        if self._file is not None and self.path != STANDARD_OUTPUT:
            self._file.close()


class ArrayOutput(Output):
    """A column of values. Unless given, the format goes by the suffix; standard output takes text."""

    def __init__(self, path: Path, dtype: DTypeLike, form: Format | None = None) -> None:
        super().__init__(path)
        unnamed: Format = "text" if path == STANDARD_OUTPUT else "raw"
        self._form = form or FORMAT_BY_SUFFIX.get(path.suffix.lower(), unnamed)
        if self._form == "npy" and path == STANDARD_OUTPUT:
            raise SettingsError("a .npy header holds the length, so it needs a file: give --out")
        self._dtype = np.dtype(dtype)
        self._count = 0
        self._unpacked = np.empty(0, np.uint8)  # bits short of a byte

    def append(self, values: NDArray[Any]) -> None:
        if self._form == "npy" and self._file is None:
            self._write_npy_header()
        self._count += len(values)
        if self._form == "packed":
            bits = np.concatenate((self._unpacked, values))
            whole, self._unpacked = np.split(bits, [len(bits) // 8 * 8])
            values = np.packbits(whole)
        self.write(_as_lines(values) if self._form == "text" else np.ascontiguousarray(values).data)

    def close(self) -> None:
        if len(self._unpacked):
            self.write(np.packbits(self._unpacked).data)
        if self._form == "npy" and self._file is not None:
            self._file.seek(0)
            self._write_npy_header()  # numpy pads a header so that its length can grow in place
        super().close()

    def _write_npy_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._count,)}
        npy_format.write_array_header_1_0(self.file, header)


def _as_lines(values: NDArray[Any]) -> bytes:
    if values.dtype != np.uint8:
        line = b"%.6g\n" if values.dtype.kind == "f" else b"%d\n"
        return line * len(values) % tuple(values.tolist())
    # A bit added to the first of these two characters makes its line.
    return bytes((values + np.frombuffer(b"0\n", "<u2")).data)
