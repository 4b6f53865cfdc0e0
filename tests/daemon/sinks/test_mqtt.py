"""Against Debian's mosquitto."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from destinations import VHF, listening_to, mosquitto, needs_mosquitto, record, sinks_for, tally
from processes import free_port, wait_until

from pfdemod.daemon.sinks.settings import Address, MqttSettings

pytestmark = needs_mosquitto

READING = record(b"\1", "pulses", fields={"model": "Nexus-TH", "id": 7, "temperature_C": 21.5})
STATE = "pfdemod/sensors/Nexus-TH_7/temperature_C"
CONFIG = "homeassistant/sensor/pfdemod/Nexus-TH_7-temperature_C/config"
STATUS = f"pfdemod/status/{socket.gethostname()}-test"


def publishing(port, scheme="mqtt", user=None, **settings):
    return sinks_for(mqtt=MqttSettings(Address(scheme, "127.0.0.1", port, user), **settings))


def test_frames_wait_for_the_broker_and_a_new_broker_is_told_everything_again(tmp_path):
    port = free_port()
    with publishing(port) as sinks:
        for delivered in 1, 2:
            wait_until(lambda: tally(sinks)["failure"])
            sinks.send(VHF, READING)
            tally(sinks, waiting=1)
            with mosquitto(tmp_path, port):
                tally(sinks, delivered=delivered, failure=None)
                with listening_to(port) as heard:
                    wait_until(lambda: len(heard()) == 3)
                    assert (heard()[STATE], heard()[STATUS]) == (["21.5"], ["online"])
                    assert json.loads(heard()[CONFIG][0])["availability_topic"] == STATUS


def test_each_frame_comes_once_in_order_and_a_stream_s_name_stays_one_level(tmp_path):
    port = free_port()
    with mosquitto(tmp_path, port), listening_to(port) as heard:
        with publishing(port) as sinks:
            for number in range(300):
                sinks.send({"stream": "a+b#ü\ufffe"}, record(number.to_bytes(2), "usp"))
            tally(sinks, delivered=300)
        wait_until(lambda: heard().get(STATUS) == ["online", "offline"])
        frames = [json.loads(each)["frame"] for each in heard()["pfdemod/a%2Bb%23ü%EF%BF%BE/frames"]]
    assert frames == [f"{number:04x}" for number in range(300)]


def test_what_the_broker_s_rules_forbid_is_counted(tmp_path, caplog):
    port = free_port()
    (rules := tmp_path / "rules").write_text("topic readwrite pfdemod/#\n")
    with mosquitto(tmp_path, port, "allow_anonymous true", f"acl_file {rules}"), publishing(port) as sinks:
        sinks.send(VHF, READING)
        sinks.send(VHF, record(b"\2", "usp"))
        tally(sinks, delivered=1, dropped=1)
    assert f"refuses {CONFIG}: Not authorized" in caplog.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_and_a_password(tmp_path, caplog):
    port, key, certificate, users = free_port(), *(tmp_path / name for name in ("key", "pem", "users"))
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "me", "right-secret"], check=True)
    with mosquitto(tmp_path, port, f"certfile {certificate}", f"keyfile {key}", f"password_file {users}"):
        for ca, password, failure in [
            (None, "right-secret", "certificate verify failed"),
            (certificate, "wrong-secret", "Not authorized"),
        ]:
            with publishing(port, "mqtts", "me", password=password, ca=ca) as sinks:
                assert failure in wait_until(lambda: tally(sinks)["failure"])
        with publishing(port, "mqtts", "me", password="right-secret", ca=certificate) as sinks:
            sinks.send(VHF, READING)
            tally(sinks, delivered=1)
            assert "secret" not in caplog.text + repr(sinks.health())


def test_a_broker_that_has_no_mqtt_5_is_asked_in_3_1_1():
    levels = []
    with socket.create_server(("127.0.0.1", 0)) as broker, publishing(broker.getsockname()[1]):
        broker.settimeout(30)
        for _ in range(2):
            with broker.accept()[0] as link:
                levels.append(link.recv(999).partition(b"MQTT")[2][0])
                link.sendall(bytes([0x20, 2, 0, 1]))  # CONNACK: unacceptable protocol version
                link.recv(999)
    assert levels == [5, 4]


def test_being_refused_again_and_again_leaks_no_sockets(tmp_path, monkeypatch):
    monkeypatch.setattr("pfdemod.daemon.sinks.mqtt.Mqtt.longest_pause", 0.001)
    port, descriptors = free_port(), Path(f"/proc/{os.getpid()}/fd")
    with mosquitto(tmp_path, port, "allow_anonymous false") as broker:
        before = len(list(descriptors.iterdir()))
        with publishing(port):
            broker.wait_for_log("not authorised", times=20)
        assert len(list(descriptors.iterdir())) <= before + 3
