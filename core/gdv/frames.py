"""What a frame is."""

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.errors import DataError

Pixels = NDArray[np.uint8 | np.uint16]  # (height, width), grey

MIN_SIDE = 32
MAX_PIXELS = 50_000_000


def check_size(width: int, height: int) -> None:
    if min(width, height) < MIN_SIDE:
        raise DataError(f"a {width}×{height} frame is too small: each side needs {MIN_SIDE} pixels")
    if width * height > MAX_PIXELS:
        raise DataError(f"a {width}×{height} frame is over the limit of {MAX_PIXELS:,} pixels")


def as_frame(pixels: Pixels) -> Pixels:
    """The checked frame, contiguous and read-only: any other layout would compile the kernels again."""
    if pixels.ndim != 2 or pixels.dtype not in (np.uint8, np.uint16):
        raise DataError(f"a frame is uint8 or uint16, (height, width); not {pixels.dtype}, {pixels.shape}")
    check_size(width=pixels.shape[1], height=pixels.shape[0])
    frame = np.ascontiguousarray(pixels).view()
    frame.flags.writeable = False
    return frame


def full_scale(pixels: Pixels) -> float:
    return float(256**pixels.itemsize - 1)
