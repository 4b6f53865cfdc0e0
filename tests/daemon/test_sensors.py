"""From a band of sensors to their readings, with the real rtl_433."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import processes
import pytest
from rig import running

from pfdemod import Publisher, Receiver, SettingsError
from pfdemod.core.simulation.scene import Scene
from pfdemod.core.simulation.sensors import DEVICES, keyed, one_round, tenths
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.daemon.naming import Naming
from pfdemod.protocols.framings.registry import framing_of

needs_rtl_433 = pytest.mark.skipif(not shutil.which("rtl_433"), reason="needs rtl_433")

RATE = 250_000
KINDS = "thermometer", "remote", "fsk-thermometer", "thermometer"
BAND = one_round(KINDS, 0, RATE, 20)
SENT = {("Nexus-TH", 101), ("Generic-Remote", 0x5A01), ("LaCrosse-TX35DTHIT", 3), ("Nexus-TH", 104)}


@pytest.fixture
def naming():
    yield (naming := Naming())
    naming.close()


def frames_of(samples, pieces=1, **settings):
    receiver, frames = Receiver(sample_rate=RATE, **settings), []
    for piece in np.array_split(samples, pieces):
        frames += receiver.process(piece).frames + (receiver.peek() if pieces > 1 else [])
    return frames + receiver.flush().frames


def senders(messages):
    return {(each["model"], each["id"]) for each in messages}


def alone(widths, snr_db, seconds=2, seed=0):
    scene = Scene(RATE, seconds, seed)
    scene.add(keyed(widths, RATE) * 10 ** (snr_db / 20), 31_000, start=0.3)
    return scene.samples


@needs_rtl_433
def test_devices_that_send_at_once_each_give_one_frame(naming):
    frames = frames_of(BAND, namer=naming)
    assert len(frames) == len(SENT)
    assert senders(frame.fields for frame in frames) == SENT
    first = min(frames, key=lambda frame: frame.time)
    assert (first.fields["temperature_C"], first.count, first.modulation) == (tenths(0, 0) / 10, 10, "ook")
    assert first.time == pytest.approx(0.2, abs=0.001)
    assert first.carrier == pytest.approx(-70_000, abs=300)
    assert first.snr_db == pytest.approx(20, abs=1.5)
    assert frames_of(BAND, pieces=7, namer=naming) == frames


@needs_rtl_433
def test_a_fading_sensor_falls_silent_and_is_never_wrong(naming):
    widths = DEVICES["thermometer"].widths(0, 0)
    heard = [frames_of(alone(widths, -db, seed=db), namer=naming) for db in range(6, 15)]
    assert heard[0]
    assert not heard[-1]
    readings = {(each.fields["id"], each.fields["temperature_C"]) for frames in heard for each in frames}
    assert readings == {(101, 18)}


@needs_rtl_433
def test_a_clipped_sensor_has_no_ghosts(naming):
    reals = alone(DEVICES["remote"].widths(0, 0), 40).view(np.float32)
    assert [
        round(each.carrier, -3) for each in frames_of(reals.clip(-30, 30).view(np.complex64), namer=naming)
    ] == [31_000]


@needs_rtl_433
def test_a_button_that_is_held_down_loses_no_row(naming):
    frames = frames_of(alone(DEVICES["remote"].widths(0, 0) * 12, 5, seconds=6), namer=naming)
    assert len(frames) > 1
    assert senders(frame.fields for frame in frames) == {("Generic-Remote", 0x5A00)}
    assert sum(frame.count for frame in frames) == 72


@needs_rtl_433
def test_rtl_433_is_started_again_and_outlives_its_watchdog(naming):
    frames_of(BAND, namer=naming)
    first = naming._child._child
    first.send_signal(signal.SIGALRM)
    assert len(frames_of(BAND, namer=naming)) == len(SENT)
    assert naming._child._child is first
    first.kill()
    assert len(frames_of(BAND, namer=naming)) == len(SENT)
    assert naming.unnamed == 0


def test_what_a_broken_rtl_433_leaves_is_counted_and_given_as_bits(naming, tmp_path, monkeypatch):
    (program := tmp_path / "rtl_433").write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (frame,) = frames_of(alone(DEVICES["remote"].widths(0, 0), 5), namer=naming)
    assert (frame.fields, frame.data.hex(), naming.unnamed) == (None, "a5fffe80", 1)


@pytest.mark.parametrize("options", ["-d 0", "-F mqtt", "-r x.cu8", "-R", "-M time:off", "'"])
def test_options_that_would_not_only_name_are_refused(options):
    with pytest.raises(SettingsError, match="rtl-433"):
        Receiver(sample_rate=RATE, rtl_433=options)


@needs_rtl_433
def test_a_users_decoder_is_heard_and_no_config_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rtl_433.conf").write_text("convert customary\n")
    naming = Naming("-R 19 -X 'n=any,m=OOK_PWM,s=460,l=1400,r=20000'")
    messages = [frame.fields for frame in frames_of(BAND, namer=naming, modulation="ook")]
    naming.close()
    assert sorted(each["temperature_C"] for each in messages if "id" in each) == [18, 21]
    assert sum(each["model"] == "any" for each in messages) == 3  # one for each burst, and none for a marker
    with pytest.raises(SettingsError, match="unknown keyword"):
        Naming("-X nonsense=1")


def test_without_rtl_433_rows_are_given_and_it_says_once_what_to_install(tmp_path):
    path = tmp_path / "band.wav"
    assert processes.run("gen", "--sensor", "thermometer", "--packets", 2, "--file", path).returncode == 0
    command = [sys.executable, "-m", "pfdemod", "decode", path, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": str(tmp_path)})
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["frame"], each["repeats"]) for each in lines] == [("6580b4f2d0", 10), ("6580b5f2d0", 10)]
    assert done.stderr.count("apt install rtl-433") == 1


@needs_rtl_433
def test_the_daemon_publishes_readings_within_a_second_of_signal():
    endpoint, last = processes.free_endpoint(), 0.575 + sum(DEVICES["thermometer"].widths(3, 0))
    band = np.concatenate((BAND, Scene(RATE, 1).samples))[: round((last + 0.75) * RATE)]
    with running("--modulation", "auto", input=endpoint) as rig, Publisher(endpoint) as publisher:
        assert publisher.wait_for_subscriber(processes.PATIENCE)
        for piece in np.array_split(band, 20):
            publisher.send("band", piece, sample_rate=RATE)
            time.sleep(0.01)
        assert senders(rig.next("packets", "band").header["fields"] for _ in SENT) == SENT
        signals = rig.stats("band", frames=len(SENT))["signals"]
    assert sorted(each["modulation"] for each in signals if each["frames"]) == ["fsk", "ook", "ook", "ook"]


@pytest.mark.parametrize("name", ["ax25", "ax100-rs"])
def test_a_told_link_may_be_keyed_on_and_off(name):
    framing, idle = framing_of(name), np.random.default_rng(0).integers(0, 2, 500)
    packet = framing.carrying(bytes.fromhex("86a240404040e0a88aa6a840406103f0") + b"on and off")
    wave = Waveform(modulation="ook", baud=2400, offset_hz=3000, snr_db=16)
    receiver = Receiver(sample_rate=wave.sample_rate, modulation="ook", baud=2400, framing=name)
    samples = modulate(wave, np.concatenate((idle, framing.encode([packet]), idle)))
    (frame,) = receiver.process(samples).frames + receiver.flush().frames
    assert (frame.data, frame.modulation) == (packet, "ook")
    assert frame.carrier == pytest.approx(3000, abs=100)


WARM_UP = """
import sys
from numba.core.registry import CPUDispatcher
from pfdemod import Receiver
from pfdemod.core.simulation.sensors import DEVICES, one_round
from pfdemod.receiver.warm_up import warm_up

def kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith("pfdemod")]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, CPUDispatcher)]
    return {(each.__name__, str(types)) for each in found for types in each.signatures}

bands, receiver = [one_round(list(DEVICES), 0, 250_000, db) for db in (11, 30)], Receiver(sample_rate=250_000)
warm_up(receiver.settings)
warm = kernels()
frames = [frame for band in bands for frame in receiver.process(band).frames]
print(bool(frames), sorted(kernels() - warm))
"""


def test_sensors_call_no_kernel_that_was_not_warmed_up():
    done = subprocess.run([sys.executable, "-c", WARM_UP], capture_output=True, text=True)
    assert done.stdout == "True []\n", done.stderr
