"""Publishes frames, and sensors for Home Assistant, to an MQTT broker."""

import json
import secrets
import ssl
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.sinks.courier import Destination, RefusedError
from pfdemod.daemon.sinks.settings import Destinations, MqttSettings
from pfdemod.protocols.content.home_assistant import ROOT, Discovery, Publication

ANSWER_SECONDS = 10
KEEPALIVE_SECONDS = 30


class Mqtt(Destination):
    """Entries are frames' JSON lines. `station` names this program in the topic of its status."""

    batch, longest_pause = 256, 5.0

    def __init__(
        self, settings: MqttSettings, wishes: Callable[[], Destinations], station: str, is_live: bool
    ) -> None:
        self.name, self._settings, self._wishes = str(settings.address), settings, wishes
        self._status = f"{ROOT}/status/{_level(station)}"
        self._discovery = Discovery(self._status if is_live else None)  # a recording's readings outlast it
        self._tls = _tls_for(settings)
        self._version = paho.MQTTv5  # in which a broker tells what it refuses
        self._connection: _Connection | None = None

    def attend(self) -> bool:
        return bool(self._connected())

    def deliver(self, entries: list[bytes]) -> None:
        connection = self._connected()
        try:
            groups = list(map(self._publications, entries))
            refusals = connection.publish([each for group in groups for each in group])
        except OSError:
            self._disconnect()
            raise
        if refusals:
            self._discovery.forget()
            topic, reason = next(iter(refusals.items()))
            count = sum(any(each.topic in refusals for each in group) for group in groups)
            raise RefusedError(f"the broker refuses {topic}: {reason}", count)

    def close(self) -> None:
        if self._connection:
            with suppress(OSError):  # a broker sends no last will for a client that takes its leave
                self._connection.publish([Publication(self._status, "offline", retain=True)])
        self._disconnect()

    def _publications(self, entry: bytes) -> list[Publication]:
        line, wishes = json.loads(entry), self._wishes()
        frame = Publication(f"{ROOT}/{_level(line.get('stream', 'decode'))}/frames", entry.decode().strip())
        return [frame, *self._discovery.publications(line, wishes.announce, wishes.leave_out)]

    def _connected(self) -> "_Connection":
        if self._connection and not self._connection.failure:
            return self._connection
        self._disconnect()
        self._connection = connection = _Connection(self._settings, self._version, self._tls, self._status)
        try:
            connection.publish([Publication(self._status, "online", retain=True)])
        except OSError:
            if connection.failure == "Unsupported protocol version" and self._version == paho.MQTTv5:
                self._version = paho.MQTTv311
                return self._connected()
            self._disconnect()
            raise
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._discovery.forget()  # the broker may come back without what it retained


class _Connection:
    """One only: paho does not reconnect, so it never sends again what the courier does."""

    def __init__(
        self, settings: MqttSettings, version: MQTTProtocolVersion, tls: ssl.SSLContext | None, will: str
    ) -> None:
        self.failure: str | None = None
        self._is_admitted = False
        self._receipts: dict[int, ReasonCode] = {}
        self._changed = threading.Condition()
        self._client = client = paho.Client(
            CallbackAPIVersion.VERSION2,
            f"pfdemod{secrets.token_hex(6)}",
            protocol=version,
            reconnect_on_failure=False,
        )
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_publish = self._on_publish
        client.will_set(will, "offline", qos=1, retain=True)
        if settings.address.user:
            client.username_pw_set(settings.address.user, settings.password)
        if tls:
            client.tls_set_context(tls)
        client.connect(settings.address.host, settings.address.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def publish(self, publications: Sequence[Publication]) -> Mapping[str, str]:
        """Waits until the broker has answered each. Returns the topics that it refused, with its reasons."""
        self._wait(lambda: self._is_admitted)
        topics = {
            self._client.publish(each.topic, each.payload, qos=1, retain=each.retain).mid: each.topic
            for each in publications
        }
        refusals = {}
        for number, topic in topics.items():
            self._wait(lambda: number in self._receipts)  # noqa: B023
            if (reason := self._receipts.pop(number)).is_failure:
                refusals[topic] = str(reason)
        return refusals

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
        del self._client  # paho closes its last sockets only when it is freed

    def _wait(self, is_done: Callable[[], bool]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: is_done() or self.failure, ANSWER_SECONDS)
            if not is_done():
                raise OSError(self.failure or "the broker does not answer")

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        with self._changed:
            self._is_admitted, self.failure = (
                not reason.is_failure,
                str(reason) if reason.is_failure else None,
            )
            self._changed.notify()

    def _on_disconnect(self, *_: Any) -> None:
        with self._changed:
            self.failure = self.failure or "the broker has hung up"
            self._changed.notify()

    def _on_publish(self, _: Any, __: Any, number: int, reason: ReasonCode, ___: Any) -> None:
        with self._changed:
            self._receipts[number] = reason
            self._changed.notify()


def _tls_for(settings: MqttSettings) -> ssl.SSLContext | None:
    try:
        return ssl.create_default_context(cafile=settings.ca) if settings.address.scheme == "mqtts" else None
    except OSError as error:
        cause = "it holds no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(f"cannot use mqtt-ca, {settings.ca}: {cause}") from None


def _level(name: str) -> str:
    """As one level of a topic. A broker hangs up on a wildcard or a control code."""
    return "".join(each if each.isprintable() and each not in "+#/%" else quote(each, "") for each in name)
