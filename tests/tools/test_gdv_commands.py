import csv
import json
import os
import pty
import re
import select
import shutil

import processes
import pytest
from click.testing import CliRunner
from gdv_frames import BLANK, MODELS_V1, frame, write_video
from PIL import Image

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.core.gdv.names import FEATURES
from pfdemod.tools.cli import program

MODEL = MODELS_V1["potential"]


def pfdemod(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(program, list(map(str, arguments)))


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, "BMP")
    return path


def lines_of(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def test_gen_train_and_classify_as_the_manual_shows(tmp_path):
    assert pfdemod("gdv", "gen", "--out", tmp_path / "frames", "--count", 12).exit_code == 0
    assert pfdemod("gdv", "gen", "--out", tmp_path / "unseen", "--count", 5, "--seed", 1).exit_code == 0
    (tmp_path / "frames/smooth/cut.png").write_bytes(b"\x89PNG")
    (tmp_path / "frames/smooth/Thumbs.db").touch()
    (tmp_path / "frames/smooth/notes.txt").touch()
    save(BLANK, tmp_path / "frames/ragged/blank.bmp")

    trained = pfdemod("gdv", "train", tmp_path / "frames", "--out", tmp_path / "model.json")
    assert trained.exit_code == 0
    assert all(name in trained.stderr for name in ("cut.png", "notes.txt", "blank.bmp: no corona"))
    assert "Thumbs.db" not in trained.stderr
    assert re.search(r"broken +ragged +smooth +sparking\n", trained.stdout)
    assert float(re.search(r"Accuracy: ([\d.]+)%.* on 48 frames", trained.stdout)[1]) > 85

    rows = lines_of(pfdemod("gdv", "classify", tmp_path / "model.json", tmp_path / "unseen", "--json").stdout)
    assert len(rows) == 20
    assert sum(f"/{row['label']}/" in row["file"] for row in rows) >= 18


def test_one_video_or_copies_of_one_image_give_a_model_but_no_accuracy(tmp_path):
    for label in "smooth", "ragged":
        (tmp_path / "in" / label).mkdir(parents=True)
    write_video(tmp_path / "in/smooth/a.avi", [frame("smooth", seed) for seed in range(3)])
    shutil.copy(save(frame("ragged"), tmp_path / "in/ragged/a.bmp"), tmp_path / "in/ragged/copy.bmp")
    trained = pfdemod(
        "gdv", "train", tmp_path / "in", "--out", tmp_path / "model", "--classifier", "Mean-Grey"
    )
    assert "Kept: mean-grey" in trained.stdout
    assert "not measured. That takes a second image or video of 'ragged', 'smooth'" in trained.stdout
    assert (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("second", "pixels", "cause"),
    [("a", frame(), "two or more classes"), ("b", BLANK, "class 'b'"), ("b\n", frame(), "printable")],
)
def test_training_names_what_is_wrong_with_the_classes(tmp_path, second, pixels, cause):
    save(frame(), tmp_path / "a/1.bmp")
    save(pixels, tmp_path / second / "2.bmp")
    error = pfdemod("gdv", "train", tmp_path, "--out", tmp_path / "model").exception
    assert isinstance(error, DataError)
    assert cause in str(error)


def test_features_go_on_past_bad_files_and_end_with_status_1(tmp_path):
    video = write_video(tmp_path / "v.avi", [frame(shift=(20, -10)), BLANK])
    done = processes.run(
        "gdv", "features", "./missing.png", video, save(frame(), tmp_path / "a.bmp"), "--json"
    )
    missing, first, second, image = lines_of(done.stdout)
    assert missing == {"file": "./missing.png", "error": "cannot be read: No such file or directory"}
    assert (first["frame"], second["frame"], "frame" in image) == (0, 1, False)
    assert first["centre"] == pytest.approx([340, 230], abs=0.5)
    assert tuple(image["features"]) == FEATURES
    assert image["dimension_b"] == (5 - image["features"]["beta_b_mean"]) / 2
    assert done.returncode == 1
    assert "v.avi, frame 1: no corona" in done.stderr
    assert done.stderr.endswith("Error: 2 of 4 frames gave no result\n")


def test_plots_of_files_with_one_name_are_all_kept(tmp_path):
    images = [save(frame(), tmp_path / folder / "$x_$ 指.bmp") for folder in "ab"]
    done = pfdemod("gdv", "features", *images, "--plot", tmp_path / "plots")
    assert done.stdout.count("fractal dimension") == 2
    assert [Image.open(path).size for path in (tmp_path / "plots").iterdir()] == [(1100, 380)] * 2


def test_classify_says_when_a_frame_is_unlike_the_training(tmp_path):
    usual, odd = save(frame(), tmp_path / "a.bmp"), save(frame("ragged", brightness=900), tmp_path / "b.bmp")
    first, second = pfdemod("gdv", "classify", MODEL, usual, odd).stdout.splitlines()
    assert first.endswith("a.bmp: smooth (1.00)")
    assert "b.bmp: unlike any training frame" in second


def test_names_and_labels_stay_text_in_csv_and_on_a_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").write_text(
        json.dumps(json.loads(MODEL.read_text()) | {"labels": ["a", "b", '=1,"2"', "d"]})
    )
    good, bad = save(frame(), tmp_path / "@a;=b\n\udcff.bmp").name, save(BLANK, tmp_path / "\x1b[2J.bmp").name
    done = pfdemod("gdv", "classify", "model", good, bad, "--csv")
    first, second = csv.DictReader(done.stdout.splitlines())
    assert (first["file"], first["label"], first["error"]) == (r"'@a;'=b\n\udcff.bmp", '\'=1,"2"', "")
    assert float(first['score_=1,"2"']) > 0.9
    assert (second["label"], second["error"][:9]) == ("", "no corona")
    assert r"\x1b[2J.bmp: no corona" in done.stderr


def test_json_and_csv_exclude_each_other():
    assert isinstance(pfdemod("gdv", "features", "a.png", "--json", "--csv").exception, SettingsError)


def test_progress_on_a_terminal_leaves_piped_results_alone(tmp_path):
    screen, terminal = pty.openpty()
    arguments = "gdv", "classify", MODEL, save(frame(), tmp_path / "a.bmp"), "--json"
    shown = bytearray()

    def has_ended():
        status = command.poll()
        while select.select([screen], [], [], 0)[0]:  # or a long compile would fill the terminal
            shown.extend(os.read(screen, 4096))
        return status is not None

    with processes.start(*arguments, stderr=terminal, env={"TERM": "xterm"}) as command:
        processes.wait_until(has_ended)
        assert lines_of(command.output)[0]["label"] == "smooth"
    assert b"Measuring" in shown
    os.close(screen)
    os.close(terminal)


def test_the_demo_needs_no_data():
    done = processes.run("gdv", "demo", "--seconds", 1)
    assert done.returncode == 0, done.stderr
    assert "Dashboard: http://127.0.0.1:" in done.stdout
    assert re.search(r"(smooth|ragged|broken|sparking) +\d+ +(9\d|100)% ", done.stdout)


def test_the_classifier_study_writes_its_tables_and_figures(tmp_path):
    small = "--train", 12, "--trials", 3, "--observations", 4, "--repeats", 2, "--jobs", 1
    done = pfdemod("study", "classifiers", "--out", tmp_path, *small)
    assert done.exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        *("features.png", "features.csv", "accuracy.png", "accuracy.csv", "timing.csv")
    }
    rows = list(csv.DictReader((tmp_path / "accuracy.csv").read_text().splitlines()))
    accuracy = {
        (row["classifier"], row["observations"], row["snr_db"]): float(row["accuracy"]) for row in rows
    }
    assert len(accuracy) == 6 * 2 * 11
    assert (
        accuracy["mean-grey", "1", "0"] < accuracy["mean-grey", "4", "0"] < accuracy["mean-grey", "4", "20"]
    )
    assert all(share > 0.9 for (_, _, snr_db), share in accuracy.items() if snr_db == "20")
