"""Image and video files to grey frames. A file's content says what it is, not its name."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import MAX_PIXELS, Pixels, check_size
from pfdemod.protocols.gdv import png, tiff
from pfdemod.protocols.messages import Buffer

IMAGE_FORMATS = ("BMP", "PNG", "JPEG", "TIFF")
SUFFIXES = {".bmp", ".png", ".apng", ".jpg", ".jpeg", ".tif", ".tiff", ".avi", ".mp4", ".mov", ".mkv"}

# `check_size` refuses these files first, and says why.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Pillow warns of damaged metadata. Damaged pixels are an error anyway.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL")


def read_frames(path: Path) -> Iterator[tuple[int | None, Pixels]]:
    """Each frame of a video, an animated PNG or a multi-page TIFF with its number; or a still, with None.

    Of a damaged file it gives the frames that are whole, and then raises `DataError`.
    """
    with _as_data_error(), path.open("rb") as file:
        try:
            image = Image.open(file, formats=IMAGE_FORMATS)
        except UnidentifiedImageError:
            from pfdemod.protocols.gdv.videos import read_video  # still images need not wait for FFmpeg

            file.seek(0)
            yield from read_video(file)
        else:
            yield from _frames(image, file)


def decode_image(data: Buffer) -> Pixels:
    with _as_data_error(), io.BytesIO(data) as file:
        first, *others = islice(_frames(Image.open(file, formats=IMAGE_FORMATS), file), 2)
    if others:
        raise DataError("the file holds several frames. Send each in a message of its own.")
    return first[1]


def encode_png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _frames(image: Image.Image, file: BinaryIO) -> Iterator[tuple[int | None, Pixels]]:
    places, cause = _places(image, file)
    is_still = len(places) == 1 and not cause
    for number, place in enumerate(places):
        try:
            with _as_data_error():
                image.seek(place)
                pixels = _grey(image)
        except DataError as error:
            cause = cause or (str(error) if is_still else f"frame {number}: {error}")
        else:
            yield (None if is_still else number), pixels
    if cause:
        raise DataError(cause)


def _places(image: Image.Image, file: BinaryIO) -> tuple[Sequence[int], str | None]:
    """Where to seek for the frames, and the cause if some are lost."""
    if isinstance(image, TiffImageFile):
        return tiff.pages(image)
    if isinstance(image, PngImageFile):
        return png.frames(image, file)
    return [0], None  # a camera's JPEG has further "frames" too, but they are its previews


def _grey(image: Image.Image) -> Pixels:
    """As a viewer shows it: upright, and on black where it is transparent."""
    check_size(*image.size)
    deep = image.mode == "F" or image.mode.startswith("I")
    full_scale, negative = tiff.scale(image) if isinstance(image, TiffImageFile) else (65_535, False)
    image = ImageOps.exif_transpose(image)  # a copy, since an animation draws on its last frame
    if deep:
        pixels = _sixteen_bits(np.asarray(image), full_scale)
        return ~pixels if negative else pixels
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _sixteen_bits(values: np.ndarray, full_scale: int) -> Pixels:
    if values.dtype == np.uint16 and full_scale == 65_535:
        return values
    if not 0 <= values.min() <= values.max() <= full_scale:
        raise DataError(f"its values are not all from 0 to {full_scale:,}. Save it with 8 or 16 bits.")
    return np.asarray(np.rint(values * np.float32(65_535 / full_scale)), np.uint16)


@contextmanager
def _as_data_error() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except UnidentifiedImageError:
        raise DataError("damaged, or not a BMP, PNG, JPEG or TIFF file") from None
    except Image.DecompressionBombError:
        raise DataError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # the decoders raise a dozen unrelated types for a damaged file
        raise DataError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
