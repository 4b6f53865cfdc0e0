import io
from dataclasses import replace

import gdv_reference
import numpy as np
import pytest
from gdv_frames import BLANK, frame
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw

from pfdemod.core.errors import DataError
from pfdemod.core.gdv import kernels
from pfdemod.core.gdv.features import HARMONICS, fit_power_laws, measure, power_spectra
from pfdemod.core.gdv.frames import as_frame
from pfdemod.core.gdv.synthetic import CLASSES, Scene, Shape, random_scene, render

ROWS, COLUMNS = np.mgrid[:480, :640]


def captioned(pixels):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).text((8, 8), "2019-04-02 12:31 4L #0080\nFilter: none  110 V", 255, font_size=22)
    return np.asarray(image)


def compressed(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=40)
    return np.asarray(Image.open(file))


def plus(pixels, light):
    return np.clip(pixels + light, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("size", [(640, 480), (320, 240)])
@pytest.mark.parametrize("label", CLASSES)
def test_features_match_the_plain_reference(label, size):
    pixels = frame(label, size=size)
    measured = measure(pixels)
    expected, centre = gdv_reference.features(pixels)
    assert_allclose([measured.corona.inner.x, measured.corona.inner.y], centre, atol=0.01)
    assert_allclose(measured.values, expected, rtol=2e-3)


def test_rays_match_scipy_inside_the_frame_and_beyond_it():
    rng = np.random.default_rng(0)
    pixels = as_frame(rng.integers(65_536, size=(40, 50), dtype=np.uint16))
    units, radii = gdv_reference.unit_vectors(30), rng.uniform(0, 10, 30)
    expected = gdv_reference.sample(pixels / 1, (20.3, 15.1), units, radii + 0.7 * np.arange(60)[:, None], 7)
    assert 0.2 < np.mean(expected == 7) < 0.8
    assert_allclose(kernels.sample_rays(pixels, 20.3, 15.1, units, radii, 0.7, 60, 7.0), expected, atol=1)


def test_runs_match_the_plain_reference():
    samples = np.random.default_rng(1).normal(size=(80, 200)).astype("f4")
    assert_allclose(
        kernels.first_runs(samples, 0.0, 4, 2), gdv_reference.first_runs(samples, 4, 2), atol=1e-5
    )


def test_an_exact_power_law_is_recovered():
    spectrum = np.r_[0, np.sqrt(3 * HARMONICS**-1.7), 0]
    profiles = np.tile(np.fft.irfft(spectrum, norm="ortho"), (2, 8, 8)).astype("f4")
    beta_a, k_a, beta_b, k_b = fit_power_laws(power_spectra(profiles, (0.0, 0.0)))
    assert_allclose([beta_a, beta_b], 1.7, rtol=1e-4)
    assert_allclose([k_a, k_b], 3, rtol=1e-4)


def test_a_constant_column_has_a_beta_of_zero():
    matrices = fit_power_laws(power_spectra(np.full((2, 8, 1024), 0.7, "f4"), (1e-3, 1e-3)))
    assert_allclose(matrices[::2], 0, atol=1e-5)
    assert_allclose(matrices[1::2], 1e-6, rtol=1e-4)


def test_a_rougher_outline_has_a_lower_beta_and_a_higher_dimension():
    shapes = [Shape(slope=slope, streamers=0, sparks=0) for slope in (0.5, 1.25, 2)]
    measured = [measure(render(shape, Scene(), np.random.default_rng(0))) for shape in shapes]
    betas = np.array([each.features["beta_b_mean"] for each in measured])
    assert np.all(np.diff(betas) > 0.1)
    assert_allclose([each.dimensions[1] for each in measured], (5 - betas) / 2)


def test_depth_position_and_memory_layout_hardly_matter():
    pixels = frame("ragged", shift=(0, 0))
    expected = measure(pixels).values
    assert_allclose(measure(pixels.astype(np.uint16) * 257).values, expected, rtol=1e-3)
    assert_allclose(measure(np.asfortranarray(pixels)).values, expected)
    moved = measure(np.roll(pixels, (35, -61), (0, 1))).values
    assert_allclose(moved[[0, 6]], expected[[0, 6]], rtol=0.03)  # β
    assert_allclose(moved[[3, 9]], expected[[3, 9]], rtol=0.15)  # K, which the sparks on the inner oval sway


HARD_FRAMES = {
    "dim": ({}, {"brightness": 6}, None),
    "saturated": ({}, {"brightness": 900}, None),
    "noisy": ({}, {"noise": 5}, None),
    "noiseless": ({}, {"noise": 0, "background": 0}, None),
    "many gaps": ({"gaps": 10, "gap_degrees": 20}, {}, None),
    "a third missing": ({"gaps": 1, "gap_degrees": 120}, {}, None),
    "dim under many sparks": ({"sparks": 25}, {"brightness": 15}, None),
    "fine streamers that fade out": ({"streamers": 1, "fade": 1}, {}, None),
    "specks": ({}, {"specks": 400}, None),
    "thin": ({}, {"width": 8}, None),
    "long": ({}, {"elongation": 2.2}, None),
    "cut by the edge": ({}, {"shift": (230, 130)}, None),
    "filling the frame": ({}, {"radius": 170, "width": 80, "shift": (0, 0), "elongation": 1.1}, None),
    "small beside a caption": ({}, {"radius": 35, "width": 20}, captioned),
    "JPEG": ({}, {"brightness": 20}, compressed),
    "uneven background": ({}, {"brightness": 20}, lambda pixels: plus(pixels, COLUMNS / 60)),
    "letterboxed": ({}, {"shift": (0, 0)}, lambda pixels: pixels * (abs(ROWS - 240) < 185)),
}


def assert_found(pixels, scene):
    corona, truth = measure(pixels).corona, scene.inner_oval(pixels.shape[::-1])
    found = corona.inner
    assert np.hypot(found.x - truth.x, found.y - truth.y) < 0.03 * truth.short
    assert_allclose([found.long, found.short], [truth.long, truth.short], rtol=0.06)
    assert truth.long < 1.15 * truth.short or abs(np.sin(found.tilt - truth.tilt)) < 0.1
    assert 0.9 < corona.width / (scene.width * min(pixels.shape) / 480) < 1.6


@pytest.mark.parametrize(("shape", "changes", "spoil"), HARD_FRAMES.values(), ids=HARD_FRAMES)
def test_hard_coronas_are_found(shape, changes, spoil):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        scene = replace(random_scene(rng), **changes)
        pixels = render(Shape(**shape), scene, rng)
        assert_found(spoil(pixels) if spoil else pixels, scene)


@pytest.mark.parametrize("seed", range(10))
def test_half_an_oval_is_not_taken_for_part_of_a_circle(seed):
    rng = np.random.default_rng(seed)
    scene = replace(random_scene(rng), elongation=1.4)
    found = measure(render(Shape(gaps=1, gap_degrees=180), scene, rng)).corona.inner
    truth = scene.inner_oval((640, 480))
    assert np.hypot(found.x - truth.x, found.y - truth.y) < 0.1 * truth.short


@pytest.mark.parametrize("size", [(320, 240), (480, 640), (4000, 3000)])
def test_any_size_will_do(size):
    assert_found(captioned(render(Shape(), Scene(), np.random.default_rng(0), size)), Scene())


NOISE = np.random.default_rng(0).normal(14, 1, BLANK.shape).astype(np.uint8)
EMPTY_FRAMES = {
    "blank": (BLANK, "nothing but specks"),
    "noise": (NOISE, "nothing but specks"),
    "caption": (captioned(NOISE), "no corona"),
    "specks": (
        render(Shape(sparks=0), Scene(brightness=0, specks=500), np.random.default_rng(0)),
        "no corona",
    ),
    "disc": (plus(NOISE, 100 * (np.hypot(COLUMNS - 300, ROWS - 200) < 90)), "dark middle"),
    "line": (plus(NOISE, 100 * (abs(ROWS - 200) < 9)), "no corona"),
    "negative": (255 - frame(), "invert it"),
    "tiny": (BLANK[:8], "too small"),
    "colour": (np.dstack([frame()] * 3), r"\(height, width\)"),
}


@pytest.mark.parametrize(("pixels", "reason"), EMPTY_FRAMES.values(), ids=EMPTY_FRAMES)
def test_a_frame_without_a_corona_gets_a_reason(pixels, reason):
    with pytest.raises(DataError, match=reason):
        measure(pixels)


@pytest.mark.filterwarnings("error")
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(32, 200), st.integers(32, 200), st.integers(0, 2**32), st.integers(1, 6))
def test_any_drawing_gives_finite_features_or_a_reason(width, height, seed, figures):
    rng, image = np.random.default_rng(seed), Image.new("L", (width, height))
    pen = ImageDraw.Draw(image)
    for _ in range(figures):
        box = np.sort(rng.uniform(-0.2, 1.2, (2, 2)) * image.size, axis=0).ravel().tolist()
        draw = pen.ellipse if rng.random() < 0.7 else pen.rectangle
        draw(box, outline=int(rng.integers(256)), width=int(rng.integers(1, 30)))
    try:
        values = measure(np.asarray(image)).values
    except DataError:
        return
    assert np.isfinite(values).all()
    assert np.all(abs(values[[0, 6]]) < 6)
