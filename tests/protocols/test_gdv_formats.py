import json

import msgpack
import numpy as np
import pytest
from gdv_frames import MODELS_V1, frame, write_video
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from pfdemod.core.errors import DataError
from pfdemod.core.gdv.features import measure
from pfdemod.protocols.gdv.images import decode_image, encode_png, read_frames
from pfdemod.protocols.gdv.messages import decode_frame, encode_frame
from pfdemod.protocols.gdv.model_file import load_model, save_model

GREY = frame(size=(320, 240))
DEEP = GREY.astype(np.uint16) * 257
quick = settings(max_examples=100, derandomize=True, deadline=None)


def with_reversed_palette():
    image = Image.fromarray(255 - GREY)
    image.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    return image


IMAGES = {
    "grey.BMP": (Image.fromarray(GREY), GREY),
    "palette.bmp": (with_reversed_palette(), GREY),
    "palette.png": (with_reversed_palette(), GREY),
    "rgb.bmp": (Image.fromarray(GREY).convert("RGB"), GREY),
    "rgba.png": (Image.fromarray(GREY).convert("RGBA"), GREY),
    "white-on-clear.png": (Image.fromarray(np.dstack([np.full_like(GREY, 255), GREY])), GREY),
    "grey.tif": (Image.fromarray(GREY), GREY),
    "deep.png": (Image.fromarray(DEEP), DEEP),
    "big-endian.tiff": (Image.fromarray(DEEP.astype(">u2")), DEEP),
    "int32.tif": (Image.fromarray(DEEP.astype(np.int32)), DEEP),
    "float.tif": (Image.fromarray(GREY / np.float32(255)), DEEP),
}


@pytest.mark.parametrize("name", IMAGES)
def test_every_form_of_an_image_gives_the_same_frame(tmp_path, name):
    image, expected = IMAGES[name]
    image.save(tmp_path / name)
    misnamed = (tmp_path / name).rename(tmp_path / "frame.avi")
    [(number, pixels)] = read_frames(misnamed)
    assert number is None
    assert_array_equal(pixels, expected, strict=True)
    assert_array_equal(decode_image(misnamed.read_bytes()), expected)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_an_image_is_turned_as_its_exif_says(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / name, exif=exif, quality=95)
    [(_, pixels)] = read_frames(tmp_path / name)
    assert np.mean(abs(pixels - GREY.astype(float))) < 1


def test_a_jpeg_gives_nearly_the_same_frame(tmp_path):
    Image.fromarray(GREY).convert("RGB").save(tmp_path / "a.jpg", quality=95)
    [(_, pixels)] = read_frames(tmp_path / "a.jpg")
    assert np.mean(abs(pixels - GREY.astype(float))) < 1


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "error"),
    [
        ("a.avi", "rawvideo", "gray", 0),
        ("a.avi", "rawvideo", "pal8", 0),
        ("a.avi", "rawvideo", "bgr24", 0),
        ("a.avi", "rawvideo", "yuv420p", 1),
        ("a.avi", "mjpeg", "yuvj420p", 2),
        ("a.mkv", "ffv1", "gray", 0),
        ("a.mp4", "mpeg4", "yuv420p", 2),
    ],
)
def test_a_video_gives_its_frames_in_order(tmp_path, name, codec, pixel_format, error):
    frames = [GREY, GREY[::-1].copy(), GREY[:, ::-1].copy()]
    numbers, decoded = zip(
        *read_frames(write_video(tmp_path / name, frames, codec, pixel_format)), strict=True
    )
    assert numbers == (0, 1, 2)
    assert np.mean(abs(np.array(decoded, float) - frames)) <= error


@pytest.mark.parametrize(("codec", "pixel_format"), [("rawvideo", "gray"), ("mjpeg", "yuvj420p")])
def test_a_cut_video_gives_its_whole_frames_and_then_the_cause(tmp_path, codec, pixel_format):
    path = write_video(tmp_path / "a.avi", [GREY] * 2, codec, pixel_format)
    path.write_bytes(path.read_bytes()[:-500])
    frames = read_frames(path)
    assert next(frames)[0] == 0
    with pytest.raises(DataError, match="cut short"):
        next(frames)


def test_a_tiff_of_several_pages_is_a_video(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(GREY // 2)])
    numbers, frames = zip(*read_frames(tmp_path / "a.tif"), strict=True)
    assert numbers == (0, 1)
    assert_array_equal(frames, [GREY, GREY // 2])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a BMP"),
        (b"notes\n", "not a BMP"),
        (encode_png(GREY)[:2000], "cut short"),
        (None, "No such file"),
    ],
    ids=["empty", "text", "cut short", "missing"],
)
def test_a_bad_file_gets_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        list(read_frames(tmp_path / "a.png"))


@pytest.mark.parametrize("side", [8000, 14_000])
def test_too_many_pixels_are_refused(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(DataError, match="over the limit of 50,000,000 pixels"):
        list(read_frames(tmp_path / "a.png"))


@quick
@given(st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_image_decodes_or_is_refused(at, damage):
    data = bytearray(encode_png(GREY[:40, :40]))
    data[at : at + len(damage)] = damage
    try:
        pixels = decode_image(data)
    except DataError:
        return
    assert pixels.ndim == 2


@pytest.mark.parametrize("pixels", [GREY, DEEP, GREY[::2, ::3]])
def test_a_frame_survives_its_message(pixels):
    decoded = decode_frame(encode_frame("camera", 7, pixels, session=3))
    assert (decoded.index, decoded.session, decoded.time_ns) == (7, 3, None)
    assert_array_equal(decoded.pixels(), pixels, strict=True)


@quick
@given(
    st.sampled_from(["v", "index", "encoding", "width", "height", "session", "time_ns"]),
    st.text() | st.floats() | st.lists(st.integers(0, 9)),
)
def test_a_header_field_of_the_wrong_type_is_named(key, value):
    header = {"v": 1, "index": 0, "encoding": "gray8", "width": 2, "height": 3, key: value}
    if (key, value) != ("v", 1):
        with pytest.raises(DataError, match=f"header's {key}"):
            decode_frame([b"frames/a/", msgpack.packb(header), bytes(6)])


def test_a_video_of_an_unknown_codec(tmp_path):
    write_video(path := tmp_path / "x.avi", [GREY], "ffv1")
    path.write_bytes(path.read_bytes().replace(b"FFV1", b"QQQQ"))
    with pytest.raises(DataError, match="codec is not known"):
        list(read_frames(path))


@pytest.mark.parametrize("classifier", MODELS_V1)
def test_version_1_models_open_work_and_are_saved_as_they_were(tmp_path, classifier):
    model = load_model(MODELS_V1[classifier])
    assert model.classifier == classifier
    for label in "smooth", "ragged":
        assert model.classify(measure(frame(label)).values).label == label
    save_model(model, tmp_path / "again")
    values = measure(frame()).values
    assert load_model(tmp_path / "again").classify(values) == model.classify(values)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "not a whole GDV model"),
        ({"version": 2}, "Upgrade"),
        ({"labels": ["a", "b"]}, "damaged"),
        ({"labels": ["a", "b", "c", "\x1b[2J"]}, "printable"),
        ({"features": ["beta_c_mean"]}, "damaged"),
        ({"classifier": "network"}, "damaged"),
        ({"known": {"metric": [[float("nan")]]}}, "not finite"),
        ({"rule": None}, "damaged"),
        ({"labels": ["a", "b", "c", "a"]}, "each of them once"),
        ({"known": {"metric": [[[1]]]}}, "metric cannot have the shape"),
        ({"known": {"metric": [[]]}}, "metric cannot have the shape"),
        ({"known": {"metric": [[1e308]]}}, "metric is out of range"),
        ({"known": {"metric": [[1]], "points": [[1]], "limits": [0]}}, "limits is out of range"),
    ],
)
def test_a_damaged_model_gets_its_cause(tmp_path, change, cause):
    (tmp_path / "model").write_text(json.dumps(json.loads(MODELS_V1["potential"].read_text()) | change))
    with pytest.raises(DataError, match=cause):
        load_model(tmp_path / "model")
