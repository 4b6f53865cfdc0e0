"""What Pillow leaves to its caller in a TIFF file: which pages are frames, and what deep values mean."""

from itertools import count, product

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import II, MM, OPEN_INFO, TiffImageFile

_WHITE_IS_ZERO, _BLACK_IS_ZERO = 0, 1
_PREVIEW_OR_MASK = 0b101  # of NewSubfileType

# Pillow can unpack all of these, but lists only some. 12 bits are packed alike in both byte orders.
for _order, _meaning in product((II, MM), (_WHITE_IS_ZERO, _BLACK_IS_ZERO)):
    OPEN_INFO.setdefault((_order, _meaning, (1,), 1, (12,), ()), ("I;16", "I;12"))
OPEN_INFO.setdefault((MM, _WHITE_IS_ZERO, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


def pages(image: TiffImageFile) -> tuple[list[int], str | None]:
    """The pages that are frames, and the cause if the list of pages breaks off."""
    found, tags = [0], image.tag_v2
    for page in count(1):
        if not tags.next:
            return found, None
        try:
            image.seek(page)
        except Exception:  # a dozen unrelated types
            break
        # Of a directory that is cut short, Pillow only warns, and keeps the link that led to it.
        if tags.next == tags.offset:
            break
        if not tags.get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            found.append(page)
    return found, "the file is cut short or damaged"


def scale(image: TiffImageFile) -> tuple[int, bool]:
    """For a page of over 8 bits: its full scale, and whether that is black."""
    bits = image.tag_v2.get(Tag.BitsPerSample, (1,))[0]
    full_scale = 1 if image.mode == "F" else 2 ** min(bits, 16) - 1
    return full_scale, image.tag_v2.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO
