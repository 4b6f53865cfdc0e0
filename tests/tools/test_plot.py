import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from matplotlib.colors import to_rgb
from PIL import Image
from transmissions import FSK_FLAGS, transmit

from pfdemod import SettingsError
from pfdemod.tools.commands.decode import command
from pfdemod.tools.files.plot import FRAME_COLOUR


@pytest.fixture
def decode(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(command, [*words, *FSK_FLAGS], catch_exceptions=False)


def marked_columns(path):
    """As shares of the picture's width, below its title."""
    pixels = np.asarray(Image.open(path).convert("RGB"))[40:] / 255
    return np.flatnonzero((np.abs(pixels - to_rgb(FRAME_COLOUR)).max(2) < 0.05).any(0)) / pixels.shape[1]


@pytest.mark.parametrize("audio", [True, False])
def test_frames_are_marked_where_they_are(decode, audio):
    sent = transmit(audio=audio)
    quiet = np.random.default_rng(0).normal(0, 0.01, (2 * len(sent), sent.shape[1]))
    soundfile.write("pass.wav", np.concatenate((sent, quiet)), 48_000)
    for _ in range(1 + audio):  # a plot may replace an earlier one
        assert len(decode("pass.wav", "--plot", "pass.png").stdout.splitlines()) == 10
    marked = marked_columns("pass.png")
    assert 0.03 < marked.min() < 0.1
    assert 0.25 < marked.max() < 0.36


def test_a_scrap_of_silence_is_drawn_too(decode):
    soundfile.write("short.wav", np.zeros(100), 48_000)
    assert decode("short.wav", "--plot", "short.png").exit_code == 0
    assert not len(marked_columns("short.png"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.wav", "--plot", "a.png"], "one file"),
        (["--plot", "a.wav"], "ends in .png"),
        (["--plot", "nowhere/a.png"], "no folder"),
        (["--plot", "photo.png"], "would destroy"),
    ],
)
def test_it_is_refused_before_the_work(decode, words, cause):
    soundfile.write("a.wav", np.zeros(100), 48_000)
    Image.new("L", (8, 8)).save("photo.png")
    with pytest.raises(SettingsError, match=cause):
        decode("a.wav", *words)
