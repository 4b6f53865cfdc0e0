"""The README and the guides, followed as they are written, give what they promise."""

import csv
import json
import re
import shutil
import socket
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
import soundfile
import zmq
from destinations import listening_to, mosquitto, needs_mosquitto, sids_server
from packets import SHIP, ui
from pages import ROOT, Reader
from processes import PATIENCE, wait_until
from transmissions import as_cu8, rtl_tcp, transmit

from pfdemod.core.coding.bits import hex_bits
from pfdemod.core.simulation.waveforms import Waveform, modulate
from pfdemod.protocols.framings.registry import framing_of

POSITION = "N0CALL-9>APRS,WIDE1-1:!4903.50N/07201.75W>088/036/A=001234 on the road"
TELEMETRY = "B,A0,C04-03-2026_05:06:07.000,D0,E1,F0,G1.0/2.0,H3/4,I5,J8100,K6,L7,M4,N1/2/3,O1/2/3,P1,Q0.1/0.2/0.3,R1.0/2.0/3.0"  # noqa: E501
SET_FREQUENCY = 1  # a command of rtl_tcp


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def guide(name, **options):
    return Reader(f"docs/guides/{name}.md", **options)


def in_noise(burst, rate):
    noise = np.random.default_rng(0).normal(0, 0.01, (len(burst) + rate, 2))
    noise[rate // 2 :][: len(burst)] += burst / 2
    return noise


def band(framing, frame, rate, **waveform):
    bits = np.r_[np.resize([0, 1], 64), framing_of(framing).encode([frame]), np.resize([0, 1], 16)]
    return in_noise(modulate(Waveform(sample_rate=rate, **waveform), bits.astype(np.uint8)), rate)


def aprs():
    return band("ax25", ui(POSITION), 250_000, modulation="afsk", deviation_hz=3000, offset_hz=50_000)


def uhf(frame, rate=250_000):
    return band("ax25:scrambler=g3ruh", frame, rate, modulation="fsk", baud=9600, offset_hz=7000)


def port_of(address):
    return int(address.rpartition(":")[2])


def plug_in(reader, samples, has_gain=False, port=1234):
    """A dongle that hangs up after these samples, so `decode` ends with status 1. Returns what it is told."""
    address, told = reader.enter_context(rtl_tcp(as_cu8(samples), commands=4 if has_gain else 2))
    reader.ports[port] = port_of(address)
    return told


def logged(name):
    text = wait_until(lambda: Path(name).exists() and Path(name).read_text(), f"a frame in {name}")
    return json.loads(text.splitlines()[0])


def on_the_dashboard(reader, path):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{reader.ports[8556]}/{path}") as answer:
        return answer.read().decode()


def test_every_guide_is_followed():
    followed = re.findall(r'guide\("([\w-]+)"', Path(__file__).read_text())
    assert {page.stem for page in ROOT.glob("docs/guides/*.md")} == set(followed)


def test_the_readme():
    with Reader("README.md") as reader:
        reader.leave("demo")  # tools/test_demo.py runs it
        told = plug_in(reader, aprs())
        reader.run("rtl_tcp", status=1)
        assert (SET_FREQUENCY, 144_750_000) in told
        reader.start_daemon()
        reader.run_python()


def test_first_frames():
    samples = uhf(ui("N0CALL>CQ:from orbit"))
    (samples * 2**15).astype("<i2").tofile("samples")
    Path("rx_sdr").write_text("#!/bin/sh\ncat samples\n")
    Path("rx_sdr").chmod(0o755)
    with guide("first-frames") as reader:
        reader.leave("compile")  # tools/test_compile.py runs it
        reader.run("gen")
        reader.run("--plot")
        assert Path("pass.png").read_bytes().startswith(b"\x89PNG")
        assert reader.run("--json").count('"framing": "ax25"') == 2
        plug_in(reader, samples, has_gain=True)
        assert "from orbit" in reader.run("rtl_tcp", status=1)
        assert "from orbit" in reader.run("rx_sdr")


@needs("gr_satellites", "jq")
def test_a_satellite_pass():
    beacon = ui(f"TI0IRA>TI0TEC:....{TELEMETRY}\0\0....")
    soundfile.write("irazu.wav", transmit([beacon], audio=True), 48_000)
    with guide("satellite-pass") as reader, sids_server() as (address, taken):
        reader.stand_ins["https://db.satnogs.org/api/telemetry/"] = address
        reader.run("satellites")
        reader.run("decode")
        assert re.search(r"(?m)^[\d.]+,8100$", reader.run("jq"))
        reader.run("--sids")
        assert taken[0]["timestamp"].startswith("2026-03-04T05:06:07")
        plug_in(reader, uhf(beacon))
        reader.start_daemon()
        assert logged("passes.jsonl")["fields"]["bat_voltage"] == 8100
        wait_until(lambda: len(taken) == 2)
        assert {(form["noradID"], form["frame"].lower()) for form in taken} == {("43468", beacon.hex())}


def test_an_igate():
    """tools/test_delivery.py follows the rest, with aprx."""
    with guide("igate", until="## Start aprx") as reader:
        address, _ = reader.enter_context(rtl_tcp(as_cu8(aprs()), commands=2, is_due=lambda: is_watched))
        reader.ports[1234], is_watched = port_of(address), False
        monitor, daemon = reader.start("monitor"), reader.start_daemon()
        with socket.create_connection(("127.0.0.1", reader.ports[8001]), PATIENCE) as kiss:
            daemon.wait_for_log("has a new client")
            is_watched = wait_until(lambda: "aprs" in monitor.output)
            assert ui(POSITION) in kiss.recv(999)
        wait_until(lambda: POSITION in monitor.output)


def test_ships():
    harbour = band("ais", SHIP, 288_000, modulation="fsk", baud=9600, deviation_hz=2400, offset_hz=-25_000)
    with guide("ships") as reader:
        plotter, aggregator = (reader.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in "ab")
        for listener, port in (plotter, 10110), (aggregator, 5321):
            listener.bind(("127.0.0.1", reader.ports[port]))
            listener.settimeout(PATIENCE)
        for word in "decode", "--nmea":
            plug_in(reader, harbour)
            printed = reader.run(word, status=1)
        assert (sentence := plotter.recv(999)).decode().strip() in printed
        plug_in(reader, harbour)
        reader.start_daemon()
        assert plotter.recv(999) == aggregator.recv(999) == sentence
        assert logged("ships.jsonl")["fields"]["mmsi"] == 305323000


@needs("rtl_433")
@needs_mosquitto
def test_sensors_in_home_assistant(tmp_path):
    Path("mqtt-password").write_text("secret\n")
    with guide("home-assistant") as reader:
        reader.enter_context(mosquitto(tmp_path, reader.ports[1883]))
        heard = reader.enter_context(listening_to(reader.ports[1883]))

        def temperatures():
            return [
                each for topic, all in heard().items() if topic.endswith("/temperature_C") for each in all
            ]

        reader.run("gen")
        reader.run("band.wav")
        assert wait_until(temperatures) == ["18.0"]
        announcement = next(each[0] for topic, each in heard().items() if topic.startswith("homeassistant/"))
        assert json.loads(announcement)["device"]["name"] == "Nexus-TH 1 101"
        plug_in(reader, samples := soundfile.read("band.wav")[0])
        reader.run("rtl_tcp", status=1)
        plug_in(reader, samples)
        reader.start_daemon()
        wait_until(lambda: temperatures() == ["18.0"] * 2)


def test_balloons_and_pagers():
    with guide("balloons-and-pagers") as reader:
        for word in "gen", "decode", "gen", "decode":
            reader.run(word)


def test_two_radios():
    with guide("two-radios") as reader:
        for word in "roof", "garden", "--combine":
            reader.run(word)
        samples = np.r_[uhf(ui("N0CALL>CQ:from orbit")), np.zeros((500_000, 2))]
        for port in 1234, 1235:
            plug_in(reader, samples, port=port)
        reader.start_daemon()
        frame = logged("frames.jsonl")
        assert (frame["text"], frame["inputs"][0]) == ("N0CALL>CQ:from orbit", frame["stream"])


def test_an_unknown_device():
    with guide("unknown-device") as reader:
        reader.run("gen")
        reader.run("inspect")
        assert "12 frames" in reader.run("decode")


def test_symbols():
    with guide("symbols") as reader:
        reader.start_daemon()
        reader.start("co-channel")
        monitor = reader.start("monitor")
        wait_until(lambda: re.search(r"co-channel.*locked.*0\.99[89]", monitor.output))
        reader.run("gen")
        assert "P* 0.99" in reader.run("decode")
        assert np.array_equal(np.load("bits.npy"), np.load("llr.npy") > 0)


def test_gnu_radio():
    """Bare sockets stand for its blocks. daemon/test_gnuradio_link.py has the real ones."""
    sent = np.random.default_rng(0).integers(0, 2, (40, 1024), np.uint8)
    sent[:, :32] = hex_bits("1ACFFC1D")
    noise = np.random.default_rng(1).normal(0, 0.1, (sent.size, 2)) @ [1, 1j]
    with zmq.Context() as context, guide("gnuradio") as reader:
        sink, source = (reader.enter_context(context.socket(kind)) for kind in (zmq.XPUB, zmq.SUB))
        sink.linger = source.linger = 0
        sink.rcvtimeo = source.rcvtimeo = 1000 * PATIENCE
        source.subscribe("")
        source.connect(f"tcp://127.0.0.1:{reader.ports[5559]}")
        sink.bind(f"tcp://127.0.0.1:{reader.ports[5555]}")
        reader.start_daemon()
        sink.recv()
        symbols = (1j * (2.0 * sent.ravel() - 1) + noise).astype("<c8")
        wait_until(lambda: sink.send(symbols) or source.poll(500))  # the source takes a moment to connect
        bits = b""
        while not bits.endswith(sent[-10:].tobytes()):
            bits += source.recv()


def test_a_station_by_hand():
    """systemd/try-in-qemu follows the rest."""
    with guide("service", until="## Install") as reader:
        told = plug_in(reader, uhf(ui("N0CALL>CQ:from orbit"), 1_024_000), has_gain=True)
        reader.start_daemon()
        assert logged("frames.jsonl")["frequency"] == pytest.approx(437_507_000, abs=500)
        assert (SET_FREQUENCY, 437_500_000) in told
        wait_until(lambda: "uhf" in on_the_dashboard(reader, "api/streams"))


def test_gdv_images():
    with guide("gdv") as reader:
        for word in "gen", "gen", "train":
            reader.run(word)
        rows = list(csv.DictReader(reader.run("classify").splitlines()))
        assert [row["label"] for row in rows] == [Path(row["file"]).parent.name for row in rows]
        assert len(rows) == 8
        reader.start_daemon("gdv run")
        reader.run("feed")
        assert "frames 8" in reader.run("monitor")
