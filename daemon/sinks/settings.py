"""Where frames are to go, checked once where that enters. Light to import: no client is loaded here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.endpoints import is_loopback
from pfdemod.receiver.settings import ReceiverSettings

NMEA_PORTS = {"udp": 10110, "tcp": 10110}
MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}
HTTP_PORTS = {"https": 443, "http": 80}
MAX_CALLSIGN = 45  # as in SatNOGS DB


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    user: str | None = None

    @classmethod
    def of(cls, setting: str, url: str, ports: Mapping[str, int]) -> Self:
        """`ports` has the usual one of each scheme. No error quotes the text, which may hold a password."""
        forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in ports)
        try:
            parts = urlsplit(url.strip())
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            raise SettingsError(f"{setting} has no valid host and port. Give {forms}.") from None
        if parts.password is not None:
            cure = "Put it in a file, for mqtt-password-file" if setting == "mqtt" else "Leave it out"
            raise SettingsError(
                f"the address for {setting} holds a password, which others could see. {cure}."
            )
        has_more = ports is not HTTP_PORTS and (parts.path.strip("/") or parts.query or parts.fragment)
        if parts.scheme not in ports or len(host.split()) != 1 or port == 0 or has_more:
            raise SettingsError(f"{setting} takes an address of the form {forms}")
        return cls(
            parts.scheme, host, port or ports[parts.scheme], parts.username and unquote(parts.username)
        )

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


@dataclass(frozen=True)
class MqttSettings:
    address: Address
    password: str | None = field(default=None, repr=False)
    ca: Path | None = None

    def __post_init__(self) -> None:
        if self.password is not None and not self.address.user:
            raise SettingsError("a password needs its user, as in mqtt://USER@HOST:PORT")
        if self.ca and self.address.scheme != "mqtts":
            raise SettingsError("mqtt-ca is for TLS, so the address must start with mqtts://")


@dataclass(frozen=True)
class SidsSettings:
    url: str
    callsign: str
    latitude: float
    longitude: float

    def __post_init__(self) -> None:
        if Address.of("sids", self.url, HTTP_PORTS).user or not all("!" <= each <= "~" for each in self.url):
            raise SettingsError("sids takes an address with no user, no spaces and only ASCII")
        if not (0 < len(self.callsign.strip()) <= MAX_CALLSIGN and self.callsign.isprintable()):
            raise SettingsError(f"callsign must be text of 1 to {MAX_CALLSIGN} characters")
        for name, most, sign in ("latitude", 90, "south"), ("longitude", 180, "west"):
            if not abs(degrees := getattr(self, name)) <= most:
                raise SettingsError(f"{name} = {degrees:g} is not within ±{most} degrees; {sign} is negative")


@dataclass(frozen=True, kw_only=True)
class Destinations:
    frame_log: Path | None = None
    kiss_out: Path | None = None
    kiss_host: str = "127.0.0.1"
    kiss_port: int | None = None  # for every stream
    kiss_channels: Mapping[str, int] = field(default_factory=dict)  # of streams, on that port
    kiss_ports: Mapping[str, int] = field(default_factory=dict)  # for one stream each
    kiss_framings: frozenset[str] = frozenset()  # that go to the shared port, though they are not amateurs'
    nmea: tuple[Address, ...] = ()
    mqtt: MqttSettings | None = None
    announce: tuple[str, ...] = ()  # patterns of sensors, for Home Assistant
    leave_out: tuple[str, ...] = ()
    sids: SidsSettings | None = None

    @property
    def wanted(self) -> list[str]:
        """The settings that send frames somewhere."""
        given = {
            "kiss-port": self.kiss_port is not None or self.kiss_ports,
            "kiss-out": self.kiss_out,
            "frame-log": self.frame_log,
            "nmea": self.nmea,
            "mqtt": self.mqtt,
            "sids": self.sids,
        }
        return [name for name, value in given.items() if value]

    def check_fit(self, receivers: Sequence[ReceiverSettings]) -> None:
        if self.wanted and not any(each.finds_frames for each in receivers):
            raise SettingsError(
                f"{self.wanted[0]} takes frames, so it needs framing, satellite or modulation = 'auto'"
            )
        if self.sids and not any(each.satellite and each.satellite.norad for each in receivers):
            raise SettingsError(
                "sids submits a satellite's frames, so it needs a satellite with a NORAD number"
            )

    def check_they_stay_local(self) -> None:
        """Of those that listen."""
        if "kiss-port" in self.wanted and not is_loopback(self.kiss_host):
            raise SettingsError(f"KISS has no keys, so kiss-host = {self.kiss_host!r} takes --insecure")
        for address in self.nmea:
            if address.scheme == "tcp" and not is_loopback(address.host):
                raise SettingsError(
                    f"NMEA has no keys, so listening on {address} takes --insecure. "
                    "To send to another machine, give udp://."
                )
