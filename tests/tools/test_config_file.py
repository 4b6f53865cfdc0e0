"""`--config`, through `pfdemod run`'s own options."""

import os
import re
import signal
from types import SimpleNamespace

import pytest

from pfdemod import SettingsError
from pfdemod.tools.commands.run import command
from pfdemod.tools.service_options import settings_loader
from pfdemod.tools.station import service
from pfdemod.tools.station.config import station_settings

TWO_INPUTS = """
window = 500
max_streams = 7
state = "training"

[[inputs]]
endpoint = "tcp://127.0.0.1:7001"
prefix = ["north-", "east-"]

[[inputs]]
endpoint = "tcp://127.0.0.1:7002"
input-format = "gnuradio"
dtype = "complex"
stream = "dish"

[streams.dish]
sync = "1ACFFC1D"
frame = 1024
window = 2e4
"""

UDP, DONGLE, PUBLISHER = (
    f"[[inputs]]\nendpoint = '{kind}://127.0.0.1:7001'\n" for kind in ("udp", "rtl_tcp", "tcp")
)


@pytest.fixture
def load(tmp_path):
    def load(text, *flags):
        path = tmp_path / "pfdemod.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with command.make_context("run", ["--config", str(path), *flags]):
            return settings_loader(station_settings)()

    return load


def test_inputs_and_streams_have_their_own_tables(load, tmp_path):
    settings = load(TWO_INPUTS)
    north, dish = settings.inputs
    assert (north.prefixes, north.input_format) == (("north-", "east-"), "pfdemod")
    assert (dish.endpoint, dish.dtype, dish.stream) == ("tcp://127.0.0.1:7002", "complex", "dish")
    assert (settings.receiver.window, settings.receiver.sync) == (500, None)
    assert (settings.streams["dish"].window, settings.streams["dish"].frame) == (20_000, 1024)
    assert (settings.limits.max_streams, settings.state) == (7, tmp_path / "training")


def test_a_radio_searches_unless_told_and_a_publisher_does_not(load):
    settings = load(f"{UDP}stream = 'a'\n{DONGLE}modulation = 'afsk'\nbaud = 1200\n{PUBLISHER}")
    audio, band = settings.streams["a"], settings.streams["rtl_tcp"]
    assert (audio.searches, audio.channels, audio.sample_rate) == (True, 1, 48_000)
    assert (band.searches, band.channels, band.sample_rate) == (False, 2, 1_024_000)
    assert not settings.receiver_for("other", 2, 48_000).takes_signal


def test_a_radio_needs_no_file(load):
    (source,) = load("", "--input", "rtl_tcp://127.0.0.1", "--frequency", "437.5e6", "--stream", "uhf").inputs
    assert (source.stream, source.radio.frequency) == ("uhf", 437.5e6)


def test_a_setting_at_the_top_may_be_completed_in_a_streams_table(load):
    settings = load('sync = "1ACFFC1D"\n[streams.a]\nframe = 1024\n[streams.b]\nframe = 256')
    assert [(each.sync, each.frame) for each in settings.receivers] == [("1ACFFC1D", 1024), ("1ACFFC1D", 256)]
    with pytest.raises(SettingsError, match=r"needs a \[streams.NAME\] table.*sync and frame go together"):
        settings.receiver_for("c", 2, None)


def test_flags_win(load):
    settings = load(TWO_INPUTS, "--window", "99", "--input", "tcp://127.0.0.1:7003")
    assert settings.receiver.window == settings.streams["dish"].window == 99
    assert [source.endpoint for source in settings.inputs] == ["tcp://127.0.0.1:7003"]


def test_defaults_stay_on_this_machine_and_open_nothing_else(load):
    settings = load("")
    assert [settings.inputs[0].endpoint, settings.output] == ["tcp://127.0.0.1:5555", "tcp://127.0.0.1:5556"]
    assert (settings.bits_output, settings.kiss_port, settings.state) == (None, None, None)


def test_the_daemon_starts_from_one_reading_so_the_file_may_be_a_pipe(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    given = []
    monkeypatch.setattr(service, "Station", lambda *both: SimpleNamespace(run=lambda: given.extend(both)))
    reader, writer = os.pipe()
    os.write(writer, b"window = 500")
    os.close(writer)
    command.main(["--config", f"/dev/fd/{reader}"], standalone_mode=False)
    os.close(reader)
    assert given[0].receiver.window == 500


def test_a_file_from_windows_reads_the_same(load):
    assert load("\ufeff" + TWO_INPUTS.replace("\n", "\r\n").replace("window", "Window")) == load(TWO_INPUTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windw = 5", "no setting 'windw'. Did you mean 'window'?"),
        ('method = "feild"', "method cannot be 'feild'. Did you mean 'field'?"),
        ("window = 1.5", "window: '1.5' is not a valid integer"),
        ("window = true", "window: 'True' is not a valid integer"),
        ("window = [1]", "window takes one value"),
        ("k = 30", "Use 31"),
        ("sync = 0x1ACFFC1D", "sync is text: put its value in quotes"),
        ('output = "5556"', "'5556' is not an endpoint"),
        ("max-streams = 1\nmax_streams = 2", "set twice"),
        ("window = ", "not valid TOML"),
        pytest.param("window = " + "9" * 5000, "not valid TOML", id="long number"),
        pytest.param("window = 0x" + "F" * 5000, "not valid TOML", id="long hex number"),
        ('state = "a\\u0000"', "state holds a NUL"),
        ("window = 5".encode("utf-16"), "not UTF-8"),
        ("[streams.a]\nblnd = true", "in [streams.a], there is no setting 'blnd'. Did you mean 'blind'?"),
        ("[streams.a]\nframe = 100", "in [streams.a], sync and frame go together"),
        ("[streams.a]\nchannels = 4", "Set it in the stream's [[inputs]] table"),
        ('[streams."a/b"]', "cannot name a stream"),
        ("[stream.a]\nblind = true", "Did you mean 'streams'?"),
        ('[[input]]\nendpoint = "tcp://127.0.0.1:1"', "Did you mean 'inputs'?"),
        ("streams = 3", "[streams.NAME]"),
        ('[inputs]\nendpoint = "tcp://127.0.0.1:1"', "two pairs of brackets"),
        ("[[inputs]]\nplain = true", "number 1 needs an endpoint"),
        ('input-format = "gnuradio"\ndtype = "flot"', "dtype = 'flot' is not one of float"),
        ('input = "tcp://127.0.0.1:5556"', "both an input and the output"),
        ("kiss-port = 8001", "needs framing"),
        ("frame-log = 'frames.jsonl'", "needs framing"),
        ("[[inputs]]\ncommand = 'rtl_fm -s 48000'", "a list of words"),
        ("[[inputs]]\ncommand = ['rtl_fm', '-s', 48000]", "each in quotes"),
        ("[[inputs]]\ncommand = ['rtl_fm']", "needs dtype and sample-rate"),
        (UDP + "command = ['rtl_fm']", "not both"),
        (UDP + UDP.replace("7001", "7002"), "two radios have the stream 'udp'"),
        (UDP.replace("127.0.0.1", "0.0.0.0"), "takes --insecure"),
        (UDP.replace("7001", "port"), "must be udp://HOST:PORT"),
        (UDP + "[streams.udp]\nsample-rate = 8000", "Set it in the stream's [[inputs]] table"),
        (UDP + "kiss-channel = 16", "not in the range"),
        (DONGLE + "frequency = 5e9", "outside what rtl_tcp can be told"),
        (PUBLISHER + "frequency = 437e6", "no setting 'frequency'"),
        ('bits-output = "tcp://*:5560"', "--insecure"),
    ],
)
def test_a_mistake_names_itself(load, text, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        load(text)
