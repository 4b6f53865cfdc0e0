"""Files of several frames, damaged files, and the rarer ways to store a frame."""

import struct

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from pfdemod.core.errors import DataError
from pfdemod.protocols.gdv.images import decode_image, read_frames

PICTURE = np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8).repeat(4, 0).repeat(4, 1)
FRAMES = [np.roll(PICTURE, shift, 1) for shift in range(20)]


def video(path, codec="ffv1", pixel_format="gray", times=range(20), title="", muxer=None, **options):
    with av.open(str(path), "w", options=muxer or {}) as container:
        container.metadata["title"] = title
        stream = container.add_stream(codec, rate=25, options=options)
        encoder = stream.codec_context
        (encoder.height, encoder.width), encoder.pix_fmt = PICTURE.shape, pixel_format
        for time, pixels in zip(times, FRAMES, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "gray").reformat(format=pixel_format)
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def animation(path, frames=FRAMES, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


H264 = {"codec": "libx264", "pixel_format": "yuv420p", "g": "5"}
WRITERS = {
    "ffv1.mkv": lambda path: video(path, level="3"),
    "h264.mkv": lambda path: video(path, **H264),
    "unfinished.mkv": lambda path: video(path, muxer={"live": "1"}),
    "h264.mp4": lambda path: video(path, **H264, muxer={"movflags": "faststart"}),
    "raw.avi": lambda path: video(path, "rawvideo"),
    "animated.png": animation,
    "plain.tif": animation,
    "lzw.tif": lambda path: animation(path, compression="tiff_lzw"),
}


def read_damaged(path):
    frames = {}
    with pytest.raises(DataError):
        frames.update(read_frames(path))
    return frames


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_gives_only_whole_frames_and_then_an_error(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    whole, data = dict(read_frames(path)), path.read_bytes()
    assert list(whole) == list(range(20))
    for length in np.linspace(100, 0.9 * len(data), 25, dtype=int):
        path.write_bytes(data[:length])
        frames = read_damaged(path)
        for number, pixels in frames.items():
            assert_array_equal(pixels, whole[number])
    assert len(frames) >= 12


def test_an_avi_that_is_cut_between_two_frames_is_noticed(tmp_path):
    path = video(tmp_path / "a.avi", "rawvideo")
    data = path.read_bytes()
    path.write_bytes(data[: data.index(FRAMES[18].tobytes()) + PICTURE.size])
    assert len(read_damaged(path)) == 19


@pytest.mark.parametrize("name", ["ffv1.mkv", "lzw.tif"])
def test_frames_after_damage_are_read_under_their_own_numbers(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    data = bytearray(path.read_bytes())
    at = len(data) * 9 // 40
    data[at : at + 20] = bytes(20)
    path.write_bytes(data)
    frames = read_damaged(path)
    assert 10 <= len(frames) < 20
    assert 19 in frames
    for number, pixels in frames.items():
        assert_array_equal(pixels, FRAMES[number])


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_dropped_frames_and_a_title_in_latin_1_are_no_damage(tmp_path, name):
    times = [*range(10), *range(15, 35, 2)]
    path = video(tmp_path / name, times=times, title="cafe!")
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert_array_equal([pixels for _, pixels in read_frames(path)], FRAMES)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), np.rot90(PICTURE, -1)),  # as a phone that is held upright writes it
        ((0, -1, 1, 0), np.rot90(PICTURE)),
        ((-1, 0, 0, -1), np.rot90(PICTURE, 2)),
        ((-1, 0, 0, 1), np.fliplr(PICTURE)),
        ((0, 1, 1, 0), PICTURE.T),
    ],
)
def test_a_video_is_turned_as_a_player_turns_it(tmp_path, matrix, shown):
    path = video(tmp_path / "a.mov", "png")
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert_array_equal(next(read_frames(path))[1], shown)


@pytest.mark.parametrize("stand_in", [False, True])
def test_an_animated_png_is_a_video(tmp_path, stand_in):
    spotted = PICTURE.copy()
    spotted[10:20, 10:20] = 255  # only this part is stored
    path = animation(tmp_path / "a.png", [FRAMES[5]] * stand_in + [PICTURE, spotted], default_image=stand_in)
    numbers, frames = zip(*read_frames(path), strict=True)
    assert numbers == (0, 1)
    assert_array_equal(frames, [PICTURE, spotted])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_every_frame_is_turned_as_the_exif_says(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = animation(tmp_path / name, map(np.rot90, FRAMES[:3]), exif=exif)
    assert_array_equal([pixels for _, pixels in read_frames(path)], FRAMES[:3])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_message_of_several_frames_is_refused(tmp_path, name):
    with pytest.raises(DataError, match="several frames"):
        decode_image(animation(tmp_path / name).read_bytes())


def test_a_png_with_damaged_pixels_is_refused(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.png", compress_level=0)
    data = (tmp_path / "a.png").read_bytes()
    with pytest.raises(DataError, match="damaged"):
        decode_image(data[:1000] + b"x" * 10 + data[1010:])


def tiff(order, *pages):
    """By hand, after the TIFF 6.0 specification. A page is its pixels' bytes and its further tags."""
    file = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}H", 42)
    for data, extra in pages:
        start = len(file) + 4
        tags = {256: 64, 257: 48, 273: start, 278: 48, 279: len(data)} | extra
        file += struct.pack(f"{order}I", start + len(data)) + data + struct.pack(f"{order}H", len(tags))
        file += b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    return file + bytes(4)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("black_is_zero", [0, 1])
def test_a_tiff_shows_the_same_brightness_however_it_is_stored(order, bits, black_is_zero):
    brightness = PICTURE / 255
    values = np.rint((brightness if black_is_zero else 1 - brightness) * (2**bits - 1)).astype(int)
    data = np.packbits(values[..., None] >> np.arange(bits)[::-1] & 1).tobytes()
    if bits == 16:
        data = values.astype(f"{order}u2").tobytes()
    pixels = decode_image(tiff(order, (data, {258: bits, 262: black_is_zero})))
    assert pixels / np.iinfo(pixels.dtype).max == pytest.approx(brightness, abs=2e-4)


def test_a_tiffs_preview_is_no_frame():
    grey = {258: 8, 262: 1}
    file = tiff("<", (PICTURE.tobytes(), grey), (bytes(12), grey | {254: 1, 256: 4, 257: 3}))
    assert_array_equal(decode_image(file), PICTURE)
