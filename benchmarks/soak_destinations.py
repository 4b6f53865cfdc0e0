"""Every destination of a daemon, each with someone at its far end, all on this machine."""

import json
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

from destinations import listening_to, mosquitto, sids_server
from processes import free_port

from pfdemod.protocols import kiss
from pfdemod.protocols.framings.display import aivdm
from pfdemod.protocols.messages import Message
from pfdemod.tools.dashboard.frames import MAX_FRAMES

HOST = "127.0.0.1"


class FarEnds:
    def __init__(self, folder: Path, closing: ExitStack) -> None:
        self._closing, self._log, self._kiss_file = closing, folder / "frames.jsonl", folder / "frames.kss"
        self._ports = {name: free_port() for name in ("kiss", "tcp", "udp", "mqtt", "dashboard")}
        self._bytes = {name: bytearray() for name in ("kiss", "tcp", "udp")}
        closing.enter_context(mosquitto(folder, self._ports["mqtt"]))
        self._topics = closing.enter_context(listening_to(self._ports["mqtt"]))
        self._sids, self._forms = closing.enter_context(sids_server())

    @property
    def flags(self) -> list[str]:
        port = self._ports
        return [
            *(f"--frame-log={self._log}", f"--kiss-out={self._kiss_file}", f"--kiss-port={port['kiss']}"),
            *(f"--nmea={scheme}://{HOST}:{port[scheme]}" for scheme in ("udp", "tcp")),
            *(f"--mqtt=mqtt://{HOST}:{port['mqtt']}", f"--dashboard-port={port['dashboard']}"),
            *(f"--sids={self._sids}", "--callsign=N0CALL", "--latitude=0", "--longitude=0"),
        ]

    def connect(self, results: str) -> None:
        """Once the daemon is ready."""
        ends = {name: socket.create_connection((HOST, self._ports[name])) for name in ("kiss", "tcp")}
        ends["udp"] = socket.socket(type=socket.SOCK_DGRAM)
        ends["udp"].bind((HOST, self._ports["udp"]))
        for name, end in ends.items():
            self._closing.enter_context(end)
            threading.Thread(target=_collect, args=(end, self._bytes[name]), daemon=True).start()
        self._closing.callback((leaving := threading.Event()).set)
        threading.Thread(target=self._browse, args=(results, leaving), daemon=True).start()

    def deliveries(self, packets: list[Message]) -> Iterator[tuple[str, list[object], list[object]]]:
        """Each destination, what it should have of these frames, and what it has."""

        def frames(**facts: object) -> list[bytes]:
            return [bytes(each.payload[0]) for each in packets if facts.items() <= each.header.items()]

        sentences = [line for each in frames(framing="ais") for line in aivdm(each, None)]
        published = [line for topic, lines in self._topics().items() if "/frames" in topic for line in lines]
        yield "frame log", frames(), _of_json(self._log.read_text().splitlines())
        yield "KISS file", frames(), _of_kiss(self._kiss_file.read_bytes())
        yield "KISS port", frames(framing="ax25"), _of_kiss(bytes(self._bytes["kiss"]))
        for scheme in "udp", "tcp":
            yield f"NMEA by {scheme.upper()}", sentences, self._bytes[scheme].decode().splitlines()
        yield "MQTT", frames(), _of_json(published)
        yield "SiDS", frames(satellite="Bird"), [bytes.fromhex(form["frame"]) for form in self._forms]
        yield "dashboard", frames()[-MAX_FRAMES:], _of_json(self._get("frames.jsonl").splitlines())

    def _browse(self, results: str, leaving: threading.Event) -> None:
        """As an open page and Prometheus would."""
        band = "api/stream?" + urlencode({"source": results, "name": "band"})
        while not leaving.wait(2):
            for path in "api/streams", "api/frames", "api/heard", "metrics", band:
                with suppress(OSError):
                    self._get(path)

    def _get(self, path: str) -> str:
        with urlopen(f"http://{HOST}:{self._ports['dashboard']}/{path}") as answer:
            return answer.read().decode()


def _collect(end: socket.socket, kept: bytearray) -> None:
    with suppress(OSError):
        while data := end.recv(1 << 16):
            kept += data


def _of_json(lines: list[str]) -> list[bytes]:
    return [bytes.fromhex(json.loads(line)["frame"]) for line in lines]


def _of_kiss(data: bytes) -> list[bytes]:
    return [each[1:] for each in kiss.Stream().push(data) if kiss.is_data(each[0])]
