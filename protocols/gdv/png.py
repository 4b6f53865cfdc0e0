"""Which frames of a PNG file are whole. Pillow does not check the pixels' CRCs."""

import struct
import zlib
from typing import BinaryIO

from PIL.PngImagePlugin import PngImageFile

_SIGNATURE_BYTES = 8
_CHUNK_HEAD = struct.Struct(">I4s")
_CRC_BYTES = 4


def frames(image: PngImageFile, file: BinaryIO) -> tuple[range, str | None]:
    """Where to seek for them, and the cause if there should be more. Each builds on the one before."""
    whole = min(_whole_pictures(file), image.n_frames)
    # This one is only for viewers that cannot animate.
    stand_in = image.is_animated and bool(image.default_image)
    places = range(stand_in, whole)
    return places, None if whole == image.n_frames else "the file is cut short or damaged"


def _whole_pictures(file: BinaryIO) -> int:
    """A picture is a run of data chunks."""
    file.seek(_SIGNATURE_BYTES)
    whole, inside = 0, False
    while len(head := file.read(_CHUNK_HEAD.size)) == _CHUNK_HEAD.size:
        length, kind = _CHUNK_HEAD.unpack(head)
        data, crc = file.read(length), file.read(_CRC_BYTES)
        is_pixels = kind in (b"IDAT", b"fdAT")
        if zlib.crc32(data, zlib.crc32(kind)).to_bytes(_CRC_BYTES) != crc:
            return whole + (inside and not is_pixels)
        whole, inside = whole + (inside and not is_pixels), is_pixels
    return whole + inside
