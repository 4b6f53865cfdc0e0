"""A sensor's reading as MQTT messages, with the announcements by which Home Assistant discovers it."""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pfdemod.protocols.content.senders import SENSOR_KEYS, sender_of

ROOT, DISCOVERY = "pfdemod", "homeassistant"
MAX_REMEMBERED = 10_000  # announcements. Beyond that they are made again
SILENT_SECONDS = 3600  # after which a measurement is shown as unavailable
LOW_BATTERY = 0.2  # most sensors give 0 or 1, and some a level between
MAX_STATE = 255  # characters, as in Home Assistant


class Publication(NamedTuple):
    topic: str
    payload: str
    retain: bool = False


# rtl_433 names a value QUANTITY_UNIT. By a pattern of those names: Home Assistant's device class and unit.
_MEASUREMENTS: dict[str, tuple[str | None, str | None]] = {
    r"(temp|setpoint).*_C": ("temperature", "°C"),
    r"(temp|setpoint).*_F": ("temperature", "°F"),
    r"humidity(_?\d)?": ("humidity", "%"),
    r"moisture": ("moisture", "%"),
    r"pressure_hPa": ("pressure", "hPa"),
    r"pressure_kPa": ("pressure", "kPa"),
    r"pressure_(PSI|psi)": ("pressure", "psi"),
    r"pressure_inHg": ("pressure", "inHg"),
    r"pressure_bar": ("pressure", "bar"),
    r"(wind|gust)_.*_m_s": ("wind_speed", "m/s"),
    r"(wind|gust)_.*_km_h": ("wind_speed", "km/h"),
    r"(wind|gust)_.*_mi_h": ("wind_speed", "mph"),
    r"wind_dir_deg": (None, "°"),
    r"rain.*_mm_h": ("precipitation_intensity", "mm/h"),
    r"rain.*_in_h": ("precipitation_intensity", "in/h"),
    r"rain2?_mm": ("precipitation", "mm"),
    r"rain_in": ("precipitation", "in"),
    r"(light_)?lux": ("illuminance", "lx"),
    r"uvi?": (None, None),
    r"depth_cm": ("distance", "cm"),
    r"storm_dist(_km)?": ("distance", "km"),
    r"strike_count": (None, None),
    r"co2_ppm": ("carbon_dioxide", "ppm"),
    r"pm2_5_ug_m3": ("pm25", "µg/m³"),
    r"pm10(_0)?_ug_m3": ("pm10", "µg/m³"),
    r"power\d?_W": ("power", "W"),
    r"(energy|total)_kWh": ("energy", "kWh"),
    r"current(_\d)?_A": ("current", "A"),
    r"volume_m3": (None, "m³"),
    r"volume_gal": ("water", "gal"),
    r"consumption(_data)?|Consumption": (None, None),
    r"(battery|voltage|supercap)_V": ("voltage", "V"),
    r"battery_mV": ("voltage", "mV"),
}
_TOTALS = r"rain2?_(mm|in)|strike_count|.*_kWh|volume_.*|[Cc]onsumption.*"
_SWITCHES = dict.fromkeys(("contact_open", "reed_open", "opened", "closed"), "opening") | {"motion": "motion"}
_SWITCHES |= {"leak_detected": "moisture", "tamper": "tamper", "alarm": "safety", "battery_ok": "battery"}
_NAMES = {"battery_V": "Battery voltage", "battery_mV": "Battery voltage", "closed": "Contact"}
_NOT_OF_A_HOME = "battery_ok", "battery_V", "battery_mV", "alarm"  # a car's key may have these
_NOT_STATES = *SENSOR_KEYS, "type", "mic", "protocol"


class Discovery:
    """`status` is the topic that tells whether the receiver runs."""

    def __init__(self, status: str | None) -> None:
        self._status = status
        self._announced: set[str] = set()

    def forget(self) -> None:
        self._announced.clear()

    def publications(
        self, line: Mapping[str, Any], announce: Sequence[str] = (), leave_out: Sequence[str] = ()
    ) -> list[Publication]:
        """For a frame's JSON line. Nothing unless it is a reading that belongs to a home, or is listed."""
        sender = sender_of(line, b"")
        if not sender or sender.kind != "sensor":
            return []
        fields, is_listed = line["fields"], _matches(sender.id, announce)
        if not is_listed and (_matches(sender.id, leave_out) or not _is_of_a_home(fields)):
            return []
        if len(self._announced) > MAX_REMEMBERED:
            self.forget()
        device, announcements, states = _slug(sender.id), [], []
        for key, value in fields.items():
            component, entity = _entity(key, value)
            if key in _NOT_STATES or not (entity or is_listed):
                continue
            topic = f"{ROOT}/sensors/{device}/{_slug(key)}"
            # Anything else may be a button's press, which must not happen again when Home Assistant starts.
            states.append(Publication(topic, _state(component, key, value), retain=bool(entity)))
            if topic not in self._announced:
                self._announced.add(topic)
                config = self._config(sender.id, fields["model"], key, topic) | (
                    entity or {"force_update": True}
                )
                place = f"{DISCOVERY}/{component}/{ROOT}/{device}-{_slug(key)}/config"
                announcements.append(Publication(place, json.dumps(config), retain=True))
        return announcements + states

    def _config(self, sensor: str, model: object, key: str, topic: str) -> dict[str, Any]:
        device = f"{ROOT}-{_slug(sensor)}"
        return {
            "name": _name(key),
            "unique_id": f"{device}-{_slug(key)}",
            "state_topic": topic,
            "device": {"identifiers": [device], "name": sensor.replace("/", " "), "model": str(model)},
            "origin": {"name": ROOT},
        } | ({"availability_topic": self._status} if self._status else {})


def _is_of_a_home(fields: Mapping[str, Any]) -> bool:
    """Tyres say what they are. Keys and remotes do not, but they measure nothing."""
    is_a_tyre = "TPMS" in f"{fields.get('type')} {fields['model']}".upper()
    return not is_a_tyre and any(
        _entity(*each)[1] for each in fields.items() if each[0] not in _NOT_OF_A_HOME
    )


def _entity(key: str, value: object) -> tuple[str, dict[str, Any]]:
    """Its component, and what describes it. That is empty where its meaning is not known."""
    if not isinstance(value, int | float):
        return "sensor", {}
    entity: dict[str, Any] = {"entity_category": "diagnostic"} if key.startswith("battery") else {}
    if key in _SWITCHES:
        return "binary_sensor", entity | {"device_class": _SWITCHES[key]}
    known = next((each for pattern, each in _MEASUREMENTS.items() if re.fullmatch(pattern, key)), None)
    if known is None:
        return "sensor", {}
    entity |= {"device_class": known[0], "unit_of_measurement": known[1], "expire_after": SILENT_SECONDS}
    if key != "wind_dir_deg":  # whose mean would be wrong
        entity["state_class"] = "total_increasing" if re.fullmatch(_TOTALS, key) else "measurement"
    return "sensor", {name: each for name, each in entity.items() if each is not None}


def _state(component: str, key: str, value: Any) -> str:
    if component == "binary_sensor":  # on means low or open
        return "ON" if (value < LOW_BATTERY if key in ("battery_ok", "closed") else value) else "OFF"
    return (value if isinstance(value, str) else json.dumps(value))[:MAX_STATE]


def _name(key: str) -> str:
    words = re.sub(
        r"_(ok|[CFWAV]|mV|kWh|[hk]Pa|PSI|psi|bar|inHg|deg|ppm|(ug_)?m3|gal|[ckm]m|in|\w{1,2}_[sh])$", "", key
    )
    return _NAMES.get(key) or words.replace("_", " ").capitalize()


def _matches(sensor: str, patterns: Sequence[str]) -> bool:
    """A model's name stands for all of that model."""
    return any(fnmatchcase(f"{sensor}/".casefold(), f"{each.strip()}/*".casefold()) for each in patterns)


def _slug(text: str) -> str:
    """In the only characters that discovery allows."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:100] or "_"
