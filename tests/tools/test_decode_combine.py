import json

import numpy as np
import pytest
import soundfile
from processes import run
from transmissions import FSK_FLAGS
from two_radios import COUNT, RATE, fading_in_turn, frames_sent

SENT = [each.hex() for each in frames_sent()]


@pytest.fixture
def paths(tmp_path):
    for path, samples in zip(
        paths := [tmp_path / "roof.wav", tmp_path / "garden.flac"], fading_in_turn(), strict=True
    ):
        soundfile.write(path, samples / 5, RATE)
    return paths


def test_a_bad_file_costs_only_itself_and_the_rest_are_combined(paths, tmp_path):
    (bad := tmp_path / "bad.wav").write_bytes(paths[0].read_bytes()[:20])
    done = run("decode", bad, *paths, "--combine", "--json", "--start-time", "2026-03-04T05:06:07Z")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["frame"] for line in lines] == SENT
    assert all(line["joint"] and line["file"] == line["inputs"][0] for line in lines)
    assert set(lines[0]["inputs"]) == set(map(str, paths))
    assert lines[0]["utc"].startswith("2026-03-04T05:06:07")
    assert f"Together: {COUNT} frames, {COUNT} that no input gave alone" in done.stderr
    assert "its clock +0.400 s from the first's" in done.stderr
    assert "Hint" not in done.stderr
    assert (done.returncode, f"Error: {bad}" in done.stderr) == (1, True)


def test_the_sides_of_a_stereo_file_are_two_inputs(tmp_path):
    left, right = fading_in_turn()
    soundfile.write(path := tmp_path / "both.wav", np.c_[np.resize(left, len(right)), right] / 5, RATE)
    done = run("decode", path, "--combine", "--json", *FSK_FLAGS)
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == SENT


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (lambda paths: [paths[0], paths[0]], "named twice"),
        (lambda paths: [paths[0], "rtl_tcp://127.0.0.1:1"], "For radios use run"),
        (lambda paths: [paths[0].with_stem(str(k)) for k in range(9)], "at most 8"),
    ],
)
def test_what_cannot_be_combined_is_refused(paths, words, cause):
    done = run("decode", *words(paths), "--combine")
    assert (done.returncode, cause in done.stderr) == (2, True)
