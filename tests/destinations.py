"""Records to deliver, and destinations on this machine: mosquitto, and a stand-in for SatNOGS DB."""

import json
import shutil
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from processes import Process, free_port, wait_until

from pfdemod.daemon.records import Record
from pfdemod.daemon.sinks.settings import Destinations
from pfdemod.daemon.sinks.sinks import Sinks
from pfdemod.receiver.output import Frame

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
needs_mosquitto = pytest.mark.skipif(
    not (MOSQUITTO and shutil.which("mosquitto_sub")), reason="needs mosquitto and mosquitto-clients"
)
VHF = {"stream": "vhf"}


def record(data, framing, frequency=None, utc_ns=None, **facts):
    return Record(Frame(data, 0, 1, 0.0, framing, framing, 0, False, **facts), utc_ns, frequency)


@contextmanager
def sinks_for(is_live=True, **destinations):
    settings = Destinations(**destinations)
    sinks = Sinks(lambda: settings, "test", is_live)
    sinks.open()
    try:
        yield sinks
    finally:
        sinks.close()


def tally(sinks, **wanted):
    """That of the last destination, once it holds these values."""

    def matching():
        now = sinks.health()["destinations"][-1]
        return wanted.items() <= now.items() and now

    return wait_until(matching, f"a tally with {wanted}", 30)


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def mosquitto(folder, port, *lines):
    config = folder / "mosquitto.conf"
    lines = lines or ["allow_anonymous true"]
    config.write_text("\n".join([f"listener {port} 127.0.0.1", "user root", *lines, ""]))
    with Process([MOSQUITTO, "-c", config]) as broker:
        wait_until(lambda: is_listening(port), "the broker", 30)
        yield broker


@contextmanager
def listening_to(port, *flags):
    """Yields a function that gives the payloads so far, by their topics. What was retained comes first."""

    def heard():
        topics = {}
        for line in client.output.split("\n")[:-1]:
            if line.startswith("{"):
                message = json.loads(line)
                topics.setdefault(message["topic"], []).append(message["payload"])
        return topics

    words = ["stdbuf", "-oL", "mosquitto_sub", "-h", "127.0.0.1", "-d", "-F", "%j", "-t", "#", "-p"]
    with Process([*words, str(port), *map(str, flags)]) as client:
        wait_until(lambda: "SUBACK" in client.output, "the subscription", 30)
        yield heard


@contextmanager
def sids_server(port=None, answer=lambda form: 201):
    """Yields its address and the forms that it has taken. `answer` gives the status for each."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            if (status := answer(form)) == 201:
                taken.append(form)
            self._answer(status)

        def do_GET(self):
            self._answer(200)

        def _answer(self, status):
            self.send_response(status)
            self.send_header("Location", "/elsewhere/")
            self.end_headers()
            self.wfile.write(b'"Invalid coordinates"' * (status == 400))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port or free_port()), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api/telemetry/", taken
        finally:
            server.shutdown()
