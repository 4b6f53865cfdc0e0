"""Image and video files to grey frames. A file's content says what it is, not its name."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import MAX_PIXELS, Pixels, check_size
from pfdemod.protocols.messages import Buffer

if TYPE_CHECKING:
    from av import VideoFrame

IMAGE_FORMATS = ("BMP", "PNG", "JPEG", "TIFF")
# Plain containers only: FFmpeg would also follow a playlist to other files.
VIDEO_FORMATS = "avi,mov,matroska"
SUFFIXES = {".bmp", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".avi", ".mp4", ".mov", ".mkv"}

# `check_size` refuses these files first, and says why.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Pillow warns of damaged metadata. Damaged pixels are an error anyway.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL")


def read_frames(path: Path) -> Iterator[tuple[int | None, Pixels]]:
    """Each frame of a video or a multi-page TIFF with its number; or a still image, with None."""
    with _as_data_error(), path.open("rb") as file:
        try:
            image = Image.open(file, formats=IMAGE_FORMATS)
        except UnidentifiedImageError:
            file.seek(0)
            yield from enumerate(_video_frames(file))
            return
        # A camera's JPEG has further "frames" too, but they are its previews.
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            yield from enumerate(map(_grey, ImageSequence.Iterator(image)))
        else:
            yield None, _grey(image)


def decode_image(data: Buffer) -> Pixels:
    with _as_data_error():
        return _grey(Image.open(io.BytesIO(data), formats=IMAGE_FORMATS))


def encode_png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _grey(image: Image.Image) -> Pixels:
    """As a viewer shows it: upright, and on black where it is transparent."""
    check_size(*image.size)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F":
        return _sixteen_bits(np.asarray(image), 1)
    if image.mode.startswith("I"):
        return _sixteen_bits(np.asarray(image), 65_535)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _sixteen_bits(values: np.ndarray, full_scale: int) -> Pixels:
    if values.dtype == np.uint16:
        return values
    if not 0 <= values.min() <= values.max() <= full_scale:
        raise DataError(f"its values are not all from 0 to {full_scale:,}. Save it with 8 or 16 bits.")
    return np.asarray(np.rint(values * np.float32(65_535 / full_scale)), np.uint16)


def _video_frames(file: BinaryIO) -> Iterator[Pixels]:
    import av  # still images need not wait for it

    try:
        video = av.open(file, "r", options={"format_whitelist": VIDEO_FORMATS}, metadata_errors="ignore")
    except (av.FFmpegError, OSError):
        raise DataError("damaged, or not a BMP, PNG, JPEG, TIFF, AVI, MP4, MOV or MKV file") from None
    with video:
        frame = None
        for packet in video.demux(video=0) if video.streams.video else ():
            if packet.is_corrupt:  # the decoder would make up the rest of the frame
                raise DataError("the video is cut short or damaged")
            for frame in packet.decode():
                yield _grey_of_video(frame)
        if frame is None:
            raise DataError("the video has no frames")


def _grey_of_video(frame: "VideoFrame") -> Pixels:
    check_size(frame.width, frame.height)
    if frame.format.has_palette:  # FFmpeg's own conversion would round some greys down
        return _grey(Image.fromarray(frame.to_ndarray(format="rgb24")))
    if frame.format.components[0].bits > 8:
        return np.asarray(frame.to_ndarray(format="gray16le", dst_color_range="JPEG"), np.uint16)
    return np.asarray(frame.to_ndarray(format="gray", dst_color_range="JPEG"), np.uint8)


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
