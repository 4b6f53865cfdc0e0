"""From samples to destinations, through both commands; and the guides' own config files."""

import json
import re
import shutil
import signal
import socket
from pathlib import Path

import click
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from destinations import listening_to, mosquitto, needs_mosquitto, sids_server
from packets import SHIP, ui
from processes import PATIENCE, Process, free_endpoint, free_port, run, wait_until
from rig import running
from transmissions import FSK_FLAGS, transmit

from pfdemod import Publisher, SettingsError
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.daemon.sinks import sinks
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.tools.commands import decode as decode_command
from pfdemod.tools.commands import run as run_command
from pfdemod.tools.service_options import Options
from pfdemod.tools.station.config import station_settings

DOCS = Path(__file__).parents[2] / "docs/guides"
APRX = shutil.which("aprx") or shutil.which("aprx", path="/usr/sbin")
AIS_FLAGS = "--modulation", "fsk", "--baud", "9600", "--framing", "ais"
SENTENCE = "!AIVDM,1,1,,,14S;Kv0OirwSMlvKMbchwA1600Rw,0*5B"
POSITION = "A1B-9>APRS,WIDE1-1:!4903.50N/07201.75W-home"
STATION = "--callsign N0CALL --latitude 48.5 --longitude -3.25"


def harbour():
    idle = np.resize([0, 1], 2000).astype(np.uint8)
    waveform = Waveform(modulation="fsk", baud=9600, audio=True, snr_db=25)
    return modulate(waveform, np.r_[idle, framing_of("ais").encode([SHIP]), idle])


@pytest.fixture
def decode(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sinks, "PATIENCE_SECONDS", 0.1)
    soundfile.write("ship.wav", harbour(), 48_000)
    return lambda *words: CliRunner().invoke(decode_command.command, words, catch_exceptions=False)


@pytest.fixture
def plotter():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(PATIENCE)
        yield listener, f"udp://127.0.0.1:{listener.getsockname()[1]}"


def test_decode_delivers_and_an_absent_destination_costs_only_the_status(decode, plotter, caplog):
    listener, address = plotter
    absent = f"mqtt://127.0.0.1:{free_port()}"
    for more, status in ([], 0), (["--mqtt", absent], 1):
        result = decode("ship.wav", *AIS_FLAGS, "--nmea", address, *more)
        sentence, content = result.stdout.splitlines()
        assert (result.exit_code, sentence, listener.recv(999)) == (
            status,
            SENTENCE,
            f"{SENTENCE}\r\n".encode(),
        )
        assert content.startswith("  mmsi=305323000 lat=47.996025 lon=-6.233335 ")
    assert f"{absent}: 1 of 1 frames were not delivered" in caplog.text


def test_a_pass_is_named_read_and_submitted_only_with_a_true_time(decode, caplog):
    beacon = ui("TI0IRA>TI0TEC:telemetry")
    soundfile.write("pass.wav", samples := transmit([beacon], audio=True), 48_000)
    Path("bird.yml").write_text(
        "{name: Bird, norad: 43468, satnogs_decoder: ax25frames, transmitters: "
        "{down: {modulation: FSK, baudrate: 9600, framing: AX.25 G3RUH}}}"
    )
    with sids_server() as (url, taken):
        flags = "--satellite", "bird.yml", "--json", "--sids", url, *STATION.split()
        assert decode("pass.wav", *flags).exit_code == 1
        assert "--start-time" in caplog.text
        for seconds in 0, 60:
            played = np.r_[np.zeros((seconds * 48_000, 1)), samples].astype("<f4").tobytes()
            piped = run("decode", "-", "--dtype=f32", "--sample-rate=48000", *flags, input=played, text=False)
            assert (piped.returncode, piped.stdout.count(b"\n"), taken) == (1, 1, [])
        result = decode("pass.wav", *flags, "--start-time", "2026-03-04T05:06:07Z")
    line, (form,) = json.loads(result.stdout), taken
    assert (result.exit_code, line["satellite"], line["norad"]) == (0, "Bird", 43468)
    assert line["fields"]["src_callsign"] == "TI0IRA"
    assert (form["noradID"], form["timestamp"], form["frame"].lower()) == ("43468", line["utc"], beacon.hex())


def test_decode_loads_no_parser_and_no_client_that_it_has_no_use_for(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "pass.wav", transmit(audio=True), 48_000)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = run("decode", tmp_path / "pass.wav", *FSK_FLAGS)
    assert "frame 9 of the pass" in done.stdout
    assert "content.fields" in done.stderr
    assert not re.findall(r"pyais|aprspy|satnogs|paho|sinks\.courier", done.stderr)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--mqtt mqtt://me:hunter2@broker", "mqtt-password-file"),
        ("--mqtt mqtt://me:hunter2/x@broker", "no valid host and port"),
        ("--mqtt me:hunter2@broker", "mqtt://HOST:PORT or mqtts://"),
        ("--mqtt mqtt://broker/topic", "of the form"),
        ("--mqtt mqtt://broker --mqtt-password-file secret", "needs its user"),
        ("--mqtt mqtt://me@broker --mqtt-password-file none", "No such file"),
        ("--mqtt mqtt://me@broker --mqtt-password-file ship.wav", "not UTF-8"),
        ("--mqtt mqtt://broker --mqtt-ca secret", "mqtts://"),
        ("--mqtt mqtts://127.0.0.1 --mqtt-ca secret", "no certificate"),
        ("--announce Toyota", "needs mqtt"),
        ("--nmea 10110", "udp://HOST:PORT or tcp://"),
        ("--nmea udp://a..b", "no valid host"),
        ("--nmea tcp://0.0.0.0:10110", "--insecure"),
        ("--sids http://127.0.0.1/ --callsign N0CALL", "latitude and longitude"),
        (f"--sids file:///tmp/x {STATION}", "https://HOST"),
        (f"--sids http://127.0.0.1/ {STATION} --latitude nan", "within ±90"),
        (f"--sids http://127.0.0.1/ {STATION}", "needs --satellite"),
    ],
)
def test_a_wrong_destination_is_named_and_no_password_is_quoted(decode, flags, cause):
    Path("secret").write_text("hunter2\n")
    with pytest.raises(SettingsError, match=re.escape(cause)) as refusal:
        decode("ship.wav", *AIS_FLAGS, *flags.split())
    assert "hunter2" not in str(refusal.value)


def settings_in(path):
    with click.Context(run_command.command) as parent:
        return station_settings(
            Options(run_command.command.make_context("run", ["--config", str(path)], parent))
        )


@pytest.mark.parametrize("saved", [b"p w", b"p w \n", b"\xef\xbb\xbfp w\r\n\r\n"])
def test_the_guides_config_files_are_taken(tmp_path, saved):
    (tmp_path / "mqtt-password").write_bytes(saved)
    settings = {}
    for guide in "ships", "home-assistant", "igate":
        (path := tmp_path / "guide.toml").write_text(block(guide, "toml"))
        settings[guide] = settings_in(path)
    assert [each.wanted for each in settings.values()] == [["frame-log", "nmea"], ["mqtt"], ["kiss-port"]]
    assert settings["home-assistant"].mqtt.password == "p w"
    assert "p w" not in repr(settings)


def block(guide, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / f"{guide}.md").read_text(), re.DOTALL)[1]


@needs_mosquitto
def test_the_daemon_shows_a_failure_delivers_when_it_ends_and_leaves_a_last_will(tmp_path, plotter):
    (listener, address), port, samples = plotter, free_port(), free_endpoint()
    with running(*AIS_FLAGS, "--nmea", address, "--mqtt", f"mqtt://127.0.0.1:{port}", input=samples) as rig:
        with Publisher(samples, lossless=True) as publisher:
            publisher.send("port", harbour(), sample_rate=48_000)
        assert rig.next("packets", "port").header["fields"]["mmsi"] == 305323000
        assert listener.recv(999).decode() == f"{SENTENCE}\r\n"
        health = rig.health(lambda header: header["undelivered_frames"] == 1)
        assert [each["failure"] for each in health["destinations"]] == [None, "Connection refused"]
        rig.process.send_signal(signal.SIGSTOP)  # until the listener is there
        with mosquitto(tmp_path, port), listening_to(port) as heard:
            rig.process.send_signal(signal.SIGCONT)
            (line,) = wait_until(lambda: heard().get("pfdemod/port/frames"))
            assert json.loads(line)["frame"] == SHIP.hex()
            rig.health(lambda header: header["undelivered_frames"] == 0)
            rig.process.kill()
            status = f"pfdemod/status/{socket.gethostname()}-{rig.output.rpartition(':')[2]}"
            wait_until(lambda: heard()[status] == ["online", "offline"])


@pytest.mark.skipif(not APRX, reason="needs aprx")
def test_the_igate_s_recipe_passes_packets_on_after_aprx_has_died_and_returned(tmp_path):
    kiss_port, samples, config = free_port(), free_endpoint(), tmp_path / "aprx.conf"
    with (
        socket.create_server(("127.0.0.1", 0)) as aprs_is,
        running(*FSK_FLAGS, "--kiss-port", kiss_port, input=samples) as rig,
    ):
        aprs_is.settimeout(PATIENCE)
        recipe = re.sub(r"server .*", f"server 127.0.0.1 {aprs_is.getsockname()[1]}", block("igate", "text"))
        recipe = re.sub(r"/var/\S*/", f"{tmp_path}/", recipe).replace(" 8001 ", f" {kiss_port} ")
        assert "aprs2" not in recipe
        config.write_text(recipe.replace("N0CALL", "GATE"))
        with Process(aprx := [APRX, "-i", "-f", config]):
            rig.process.wait_for_log("has a new client")
        with Process(aprx), aprs_is.accept()[0] as link, link.makefile() as lines:  # it waits ten seconds
            link.settimeout(PATIENCE)
            assert next(lines).startswith("user GATE-10 pass 12345")
            rig.process.wait_for_log("has a new client", 2)
            packets = [ui("A1B>APRS,NOGATE:>private"), ui(POSITION)]
            with Publisher(samples, lossless=True) as publisher:
                publisher.send("aprs", transmit(packets, audio=True), sample_rate=48_000)
            assert next(lines) == POSITION.replace(":", ",qAR,GATE-10:") + "\n"
