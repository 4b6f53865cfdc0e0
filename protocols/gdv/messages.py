"""`frames/<stream>/` messages. Their answers, `gdv/<stream>/`, need only `encode`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.frames import MAX_PIXELS, Pixels
from pfdemod.protocols.gdv.images import decode_image, encode_png
from pfdemod.protocols.messages import (
    Buffer,
    bad_field,
    encode,
    optional_whole_field,
    unpack_header,
    whole_field,
)


@dataclass(frozen=True, slots=True)
class Frame:
    """A checked frames message. An image file stays packed until `pixels` is called."""

    index: int
    data: Buffer
    shape: tuple[int, int] | None  # of gray8; None for an image file
    time_ns: int | None = None
    session: int | None = None
    lossless: bool = False
    count: int = 1

    def pixels(self) -> Pixels:
        if self.shape is None:
            return decode_image(self.data)
        return np.frombuffer(self.data, np.uint8).reshape(self.shape)


def encode_frame(stream: str, index: int, pixels: Pixels, **optional: Any) -> list[Buffer]:
    """8 bits go as gray8, and 16 as a PNG file."""
    header = {"index": index, **optional}
    if pixels.dtype != np.uint8:
        return encode("frames", stream, header | {"encoding": "image"}, encode_png(pixels))
    height, width = pixels.shape
    header |= {"encoding": "gray8", "width": width, "height": height}
    return encode("frames", stream, header, pixels.tobytes())


def decode_frame(parts: Sequence[Buffer]) -> Frame:
    """Check a whole message, topic first."""
    if len(parts) != 3:
        raise DataError(f"{len(parts)} parts, in place of topic, header and image")
    header, data = unpack_header(parts[1]), parts[2]
    index = whole_field(header, "index")
    if header.get("encoding") not in ("gray8", "image"):
        raise bad_field(header, "encoding", "gray8 or image")
    shape = None
    if header["encoding"] == "gray8":
        width, height = (whole_field(header, side, 1, MAX_PIXELS) for side in ("width", "height"))
        if len(data) != width * height:
            raise DataError(f"{len(data):,} bytes are not {width}×{height} pixels of one byte each")
        shape = height, width
    time_ns, session = optional_whole_field(header, "time_ns"), optional_whole_field(header, "session")
    return Frame(index, data, shape, time_ns, session, header.get("lossless") is True)
