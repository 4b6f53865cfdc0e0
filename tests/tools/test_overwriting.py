import os
import shutil
from pathlib import Path

import click
import numpy as np
import processes
import pytest
from click.testing import CliRunner
from gdv_frames import MODELS_V1, frame
from PIL import Image

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.tools.cli import LazyGroup, program

AFSK = "--modulation afsk --baud 1200 --framing ax25"
GEN = f"gen {AFSK} --packets 1"


def pfdemod(words):
    return CliRunner().invoke(program, words.split(), catch_exceptions=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pfdemod(f"{GEN} --file made.wav")
    pfdemod("gen --symbols 3000 --file made.npy --labels made-labels.txt")
    pfdemod("keygen station")
    shutil.copy("made.wav", "pass.wav")
    shutil.copy("made-labels.txt", "labels.txt")
    shutil.copy(MODELS_V1["potential"], "model.json")
    audio = np.sin(np.arange(1000, dtype=np.float32))
    np.save("audio.npy", audio)
    audio.tofile("audio.f32")
    Path("silence.s16").write_bytes(bytes(1000))
    Path("quiet.cu8").write_bytes(b"\x7f\x80" * 500)
    Path("table.csv").write_text("I;Q\r\n0,5;-1,5\r\n")
    Path("frames.jsonl").write_text('{"stream": "uhf", "frame": "86a2"}\n')
    Path("dated.csv").write_text("utc,y1,label\n2026-03-04T05:06:07,0.93,1\n")
    Path("known.txt").write_text("0\n1\n")
    Path("notes.md").write_text("The pass of 4 March.\n")
    Path("station.conf").write_text("# only a comment\n")
    Path("other.toml").write_text("# only a comment\n")
    Path("link.txt").symlink_to("station.conf")
    Path("smooth").mkdir()
    for name in "x.bmp", "smooth/synthetic-0-0000.bmp", "0001-x-ovals.png", "tuning.png", "accuracy.png":
        Image.fromarray(frame(size=(320, 240))).save(name)


@pytest.mark.parametrize(
    "words",
    [
        *(
            f"decode made.wav {AFSK} --out {victim}"
            for victim in ("pass.wav", "made.npy", "silence.s16", "quiet.cu8", "table.csv", "labels.txt")
        ),
        *(
            f"decode made.wav {AFSK} --config station.conf --out {victim}"
            for victim in ("station.conf", "link.txt", "other.toml", "station.key_secret", "model.json")
        ),
        *(
            f"decode made.wav {AFSK} --json --out {victim}"
            for victim in ("frames.jsonl", "dated.csv", "known.txt", "notes.md")
        ),
        f"decode made.wav {AFSK} --out made.wav --force",
        f"decode made.wav {AFSK} --config station.conf --out link.txt --force",
        f"decode pass.wav {AFSK} --out made.wav",
        "decode made.npy --blind --llr audio.f32",
        "decode made.npy --blind --llr audio.npy",
        f"{GEN} --file pass.wav",
        f"{GEN} --file audio.f32",
        f"{GEN} --file new.wav --truth made.wav",
        "gen --symbols 100 --file new.npy --labels labels.txt",
        "gdv train . --out model.json",
        "gdv train . --out smooth/synthetic-0-0000.bmp --force",
        "gdv train . --config station.conf --out station.conf",
        "gdv gen --count 1 --out .",
        "gdv features x.bmp --plot .",
        "study paper --out .",
        "study classifiers --out .",
    ],
)
def test_nothing_is_written_over(words):
    before = contents()
    with pytest.raises(SettingsError, match="would destroy it"):
        pfdemod(words)
    assert contents() == before


def test_standard_input_is_not_written_over():
    Path("bits.txt").write_text("0\n1\n")
    with Path("bits.txt").open() as source:
        done = processes.run("decode", "-", "--blind", "--out", "bits.txt", stdin=source)
    assert (done.returncode, Path("bits.txt").read_text()) == (2, "0\n1\n")
    assert "is an input" in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        f"{GEN} --file made.wav --snr-db 20 --truth truth.bin",
        f"{GEN} --file new.f32",
        f"decode made.wav {AFSK} --out frames.txt",
        f"decode made.wav {AFSK} --out {os.devnull}",
        "decode made.npy --labels labels.txt --out bits.bin --format packed --llr llr.npy",
        "gdv gen --count 1 --width 120 --height 120 --out frames",
        "gdv features x.bmp --plot plots",
    ],
)
def test_a_command_runs_again_over_its_own_results(words):
    assert [pfdemod(words).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("words", "replaced"),
    [
        (f"decode made.wav {AFSK} --out notes.md", "notes.md"),
        (f"{GEN} --snr-db 20 --file pass.wav", "pass.wav"),
        ("gdv gen --count 1 --width 120 --height 120 --out .", "smooth/synthetic-0-0000.bmp"),
        ("gdv features x.bmp --plot .", "0001-x-ovals.png"),
        ("keygen station", "station.key_secret"),
    ],
)
def test_force_replaces_what_was_refused(words, replaced):
    before = Path(replaced).read_bytes()
    with pytest.raises(SettingsError):
        pfdemod(words)
    assert pfdemod(f"{words} --force").exit_code == 0
    assert Path(replaced).read_bytes() != before


@pytest.mark.parametrize("words", ["gdv train", "study paper", "study classifiers"])
def test_the_slow_commands_take_force_too(words):
    assert "--force" in pfdemod(f"{words} --help").output


def test_a_forced_run_that_wrote_nothing_has_not_made_the_file_its_own():
    assert pfdemod(f"decode missing.wav {AFSK} --out frames.jsonl --force").exit_code == 1
    with pytest.raises(SettingsError, match="give --force"):
        pfdemod(f"decode made.wav {AFSK} --out frames.jsonl")


def test_frames_that_a_station_has_added_to_a_result_are_kept():
    pfdemod(words := f"decode made.wav {AFSK} --json --out log.jsonl")
    with Path("log.jsonl").open("a") as log:
        log.write('{"stream": "uhf"}\n')
    with pytest.raises(SettingsError, match="give --force"):
        pfdemod(words)


def test_a_result_that_another_program_has_written_over_is_a_result_no_more():
    shutil.copy("pass.wav", "made.wav")
    with pytest.raises(SettingsError, match="not as this command left it"):
        pfdemod(f"{GEN} --file made.wav")


def test_a_file_that_ends_too_soon_is_not_called_an_abort(monkeypatch):
    Path("empty.npy").touch()
    command = click.Command("load", callback=lambda: np.load("empty.npy"))
    monkeypatch.setattr(LazyGroup, "get_command", lambda *_: command)
    with pytest.raises(DataError, match="ends too soon: No data left"):
        pfdemod("load")
