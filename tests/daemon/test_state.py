"""`--state`: training that outlives the process."""

import asyncio
import logging
import os
import shutil
import time
from pathlib import Path

import numpy as np
import processes
import pytest
from numpy.testing import assert_array_equal
from rig import running, symbols

from pfdemod.daemon import state
from pfdemod.receiver.settings import ReceiverSettings

SAMPLES, BITS, LABELS = symbols(5000)
TRAINING = {"samples": SAMPLES[:50], "bits": BITS[:50]}
SETTINGS = ReceiverSettings()


@pytest.fixture
def folder(tmp_path):
    folder = state.StateFolder(tmp_path)
    yield folder
    folder.close()


def load(folder, stream="a", settings=SETTINGS):
    return asyncio.run(folder.load(stream, settings))


def test_training_survives_retirement_sigterm_and_kill_9(tmp_path):
    with running("--state", tmp_path, "--retire-seconds", 1) as rig:
        rig.decide("retired", SAMPLES, LABELS)
        rig.process.wait_for_log("'retired': retired")
        assert np.mean(rig.decide("retired", SAMPLES) == BITS) > 0.9
        rig.decide("stopped", SAMPLES, LABELS)
        assert rig.process.stop() == 0

    with running("--state", tmp_path, "--save-seconds", 0.01) as rig:
        assert np.mean(rig.decide("stopped", SAMPLES) == BITS) > 0.9
        rig.decide("killed", SAMPLES, LABELS)
        processes.wait_until(lambda: list(tmp_path.glob("killed*.npz")))
        for _ in range(30):  # a reader at any moment finds what a kill at that moment would leave
            rig.publisher.send("killed", SAMPLES, BITS)
            time.sleep(0.005)
            assert len(state.read_state(next(tmp_path.glob("killed*.npz")))[1]["bits"])
        rig.process.kill()

    with running("--state", tmp_path) as rig:
        assert np.mean(rig.decide("killed", SAMPLES) == BITS) > 0.9


def test_a_version_1_file_opens(folder):
    shutil.copy(Path(__file__).with_name("state-v1.npz"), folder.path_of("a"))
    training = load(folder)
    assert_array_equal(training["samples"], [[1, 0.5], [-1, -0.5], [0.75, 0.25], [-1.25, 0]])
    assert_array_equal(training["bits"], [1, 0, 1, 0])


def test_a_damaged_file_is_set_aside_or_unharmed(folder, caplog):
    path = folder.path_of("a", state.meaning_of(SETTINGS))
    state.write_state(path, "a", SETTINGS, TRAINING)
    whole = path.read_bytes()
    cut = [whole[:length] for length in range(0, len(whole), 97)]
    flipped = [whole[:at] + bytes([whole[at] ^ 0x49]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for damaged in cut + flipped:
        path.write_bytes(damaged)
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            training = load(folder)
        if training is None:
            assert Path(f"{path}.damaged").read_bytes() == damaged
            assert "set it aside" in caplog.text
        else:
            assert_array_equal(training["samples"], TRAINING["samples"])
            assert_array_equal(training["bits"], TRAINING["bits"])


def test_training_carries_over_a_new_window_but_not_other_channels(folder):
    folder.save("a", SETTINGS, TRAINING)
    assert load(folder, settings=ReceiverSettings(window=20)) is not None
    assert load(folder, settings=ReceiverSettings(channels=4)) is None


RADIO = {"modulation": "bpsk", "baud": 1200}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"blind": True}),
        ({}, {"channels": 4}),
        ({}, {"framing": "ax25"}),
        (RADIO, RADIO | {"baud": 9600}),
        (RADIO | {"sync": "1ACFFC1D", "frame": 1024}, RADIO),  # without a sync word a radio learns blindly
    ],
)
def test_a_run_with_another_meaning_replaces_nothing(folder, first, second):
    first, second = ReceiverSettings(**first), ReceiverSettings(**second)
    folder.save("a", first, TRAINING)
    assert load(folder, settings=second) is None
    folder.save("a", second, {"samples": SAMPLES[:9], "bits": BITS[:9]})
    assert [len(load(folder, settings=each)["bits"]) for each in (first, second)] == [50, 9]


def test_a_version_1_file_outlasts_a_blind_run(folder):
    shutil.copy(Path(__file__).with_name("state-v1.npz"), folder.path_of("a"))
    folder.save("a", ReceiverSettings(blind=True), TRAINING)
    assert_array_equal(load(folder)["bits"], [1, 0, 1, 0])


def test_training_outlasts_a_reload_to_blind_and_a_second_daemon(tmp_path):
    config = tmp_path / "pfdemod.toml"
    config.write_text('state = "state"\nsave-seconds = 0.01')
    opposite = np.where(LABELS < 0, -1, 1 - LABELS)
    with running("--config", config) as one, running("--config", config) as other:
        one.decide("a", SAMPLES, LABELS)
        processes.wait_until(lambda: list(tmp_path.glob("state/a*.npz")))
        other.decide("a", SAMPLES, opposite)
        for blind in "true", "false":
            config.write_text(f'state = "state"\nblind = {blind}')
            for rig, wanted in (one, BITS), (other, 1 - BITS):
                rig.reload()
                bits = rig.decide("a", SAMPLES)
                assert blind == "true" or np.mean(bits == wanted) > 0.9


def test_any_name_gets_a_file_of_its_own_inside_the_folder(folder, tmp_path):
    names = ["..", ".", "a", "A", "a b", "a_b", "\\..\\x", "📡" * 64]
    for name in names:
        folder.save(name, SETTINGS, TRAINING)
    assert all(load(folder, name) for name in names)
    assert len(list(tmp_path.glob("*" + state.SUFFIX))) == len(names)


def test_the_oldest_files_go_when_there_are_too_many(folder, monkeypatch):
    monkeypatch.setattr(state, "MAX_FILES", 2)
    for second, name in enumerate("abc"):
        state.write_state(folder.path_of(name), name, SETTINGS, TRAINING)
        os.utime(folder.path_of(name), (second, second))
    folder.prune()
    assert [load(folder, name) is not None for name in "abc"] == [False, True, True]
