"""The flags that send frames to other programs, shared by `decode` and `run`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.sinks.settings import MQTT_PORTS, NMEA_PORTS, Address, MqttSettings, SidsSettings
from pfdemod.tools.options import FILE, Callback

MAX_PASSWORD_BYTES = 65_535  # as in MQTT

_FLAGS: dict[str, dict[str, Any]] = {
    "nmea": {
        "metavar": "URL",
        "multiple": True,
        "help": "Send ships' sentences to udp://HOST:PORT, or serve them on tcp://HOST:PORT. Repeatable.",
    },
    "mqtt": {
        "metavar": "URL",
        "help": "Publish frames, and sensors for Home Assistant, to mqtt://[USER@]HOST:PORT or mqtts://.",
    },
    "mqtt_password_file": {"type": FILE, "help": "A file that holds that user's password."},
    "mqtt_ca": {"type": FILE, "help": "Trust this certificate for mqtts://, in place of the system's."},
    "announce": {
        "metavar": "SENSOR",
        "multiple": True,
        "help": "Announce this to Home Assistant, even a tyre or a remote: MODEL/CHANNEL/ID. Repeatable.",
    },
    "leave_out": {
        "metavar": "SENSOR",
        "multiple": True,
        "help": "Announce this only if --announce lists it.",
    },
    "sids": {"metavar": "URL", "help": "Submit the satellite's frames to this SiDS server."},
    "callsign": {"help": "Your station's name, for --sids."},
    "latitude": {"type": float, "help": "Your station's, in degrees north, for --sids."},
    "longitude": {"type": float, "help": "Your station's, in degrees east, for --sids."},
}
SINK_NAMES = tuple(_FLAGS)
_STATION = "callsign", "latitude", "longitude"


def sink_options(callback: Callback) -> Callback:
    for name, settings in reversed(_FLAGS.items()):
        callback = click.option("--" + name.replace("_", "-"), **settings)(callback)
    return callback


def destinations(options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments for `Destinations`, from the values of those flags."""
    return {
        "nmea": tuple(dict.fromkeys(Address.of("nmea", url, NMEA_PORTS) for url in options["nmea"])),
        "mqtt": _mqtt(options),
        "announce": tuple(options["announce"]),
        "leave_out": tuple(options["leave_out"]),
        "sids": _sids(options),
    }


def _mqtt(options: Mapping[str, Any]) -> MqttSettings | None:
    if options["mqtt"] is not None:
        path = options["mqtt_password_file"]
        address = Address.of("mqtt", options["mqtt"], MQTT_PORTS)
        return MqttSettings(address, path and _password_in(path), options["mqtt_ca"])
    if given := [
        name for name in ("mqtt_password_file", "mqtt_ca", "announce", "leave_out") if options[name]
    ]:
        raise SettingsError(f"{given[0].replace('_', '-')} needs mqtt, the broker's address")
    return None


def _sids(options: Mapping[str, Any]) -> SidsSettings | None:
    if options["sids"] is None:
        return None
    if missing := [name for name in _STATION if options[name] is None]:
        raise SettingsError(f"sids needs your station's {' and '.join(missing)}")
    return SidsSettings(options["sids"].strip(), *(options[name] for name in _STATION))


def _password_in(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            password = file.read(MAX_PASSWORD_BYTES + 1).strip()
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not (0 < len(password.encode()) <= MAX_PASSWORD_BYTES and password.isprintable()):
        raise SettingsError(f"{path} must hold the password alone, on one line")
    return password
