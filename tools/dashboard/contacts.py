"""Those who were heard, in the page's words: a row of the list, a place on the map, or all that is known."""

from itertools import islice
from typing import Any

from pfdemod.tools.dashboard.heard import Contact

IN_A_ROW = 4  # values
# What people look for first, by how a field's name begins.
LEADING = (
    *("temperature", "humidity", "moisture", "pressure", "wind", "rain", "power", "energy"),
    *("alt", "vel_", "speed", "course", "destination", "message", "comment", "status"),
)
# These say who sent a frame or where, or how it was made.
UNINFORMATIVE = {"model", "subtype", "channel", "id", "mmsi", "name", "source", "serial", "address"}
UNINFORMATIVE |= {"lat", "lon", "symbol", "mic", "msg_type", "second", "accuracy", "partno", "epfd"}
# rtl_433 ends a name with its unit. The longest ending comes first.
UNITS = {
    "_km_h": "km/h",
    "_mm_h": "mm/h",
    "_m_s": "m/s",
    "_mi_h": "mph",
    "_deg": "°",
    "_db": "dB",
    "_C": "°C",
    "_F": "°F",
}
UNITS |= {
    f"_{unit}": unit
    for unit in ("hPa", "kPa", "PSI", "kWh", "lux", "ppm", "bar", "mm", "cm", "in", "mV", "V", "W", "A")
}
IMPLIED_UNITS = {"humidity": "%", "moisture": "%", "alt": "m", "speed": "kn", "draught": "m"}
IMPLIED_UNITS |= dict.fromkeys(("vel_h", "vel_v"), "m/s")
IMPLIED_UNITS |= dict.fromkeys(("lat", "lon", "course", "heading"), "°")


def row(contact: Contact) -> dict[str, Any]:
    """Its plot is of the first value that has one."""
    names = [name for name in _in_order(contact) if name not in UNINFORMATIVE]
    return {
        **_who(contact),
        "frames": contact.frames,
        "stream": contact.stream,
        "values": [_worded(contact, name, contact.values[name]) for name in islice(names, IN_A_ROW)],
        "plot": next(filter(None, (_plot(contact, name) for name in names)), None),
    }


def place(contact: Contact) -> dict[str, Any] | None:
    """`time` is that of the position, which may be older than the last frame."""
    values, trace = contact.values, contact.traces.get("lat")
    if "lat" not in values:
        return None
    return _who(contact) | {"at": [values["lat"], values["lon"]], "time": trace and trace.times[-1]}


def in_full(contact: Contact) -> dict[str, Any]:
    lat, lon = contact.traces.get("lat"), contact.traces.get("lon")
    return {
        "key": contact.key,
        "values": [
            _worded(contact, name, contact.values[name]) | {"plot": _plot(contact, name)}
            for name in _in_order(contact)
        ],
        "track": list(zip(lat.values, lon.values, strict=True)) if lat and lon else [],
    }


def _who(contact: Contact) -> dict[str, Any]:
    kind, identity, name = contact.sender
    return {"key": contact.key, "kind": kind, "id": identity, "name": name or identity, "time": contact.time}


def _in_order(contact: Contact) -> list[str]:
    def rank(name: str) -> tuple[bool, int, bool]:
        lead = next((place for place, each in enumerate(LEADING) if name.startswith(each)), len(LEADING))
        return name in UNINFORMATIVE, lead, name == "snr_db"

    return sorted(contact.values, key=rank)


def _plot(contact: Contact, name: str) -> dict[str, Any] | None:
    """A value that stands still has none, unless it is one that people watch."""
    trace = contact.traces.get(name)
    if not trace or len(trace.values) < 2 or name in UNINFORMATIVE:
        return None
    if min(trace.values) == max(trace.values) and not name.startswith(LEADING):
        return None
    low, high = _worded(contact, name, min(trace.values)), _worded(contact, name, max(trace.values))
    return {
        "about": f"{low['label']}: {low['value']} to {high['value']}",
        "seconds": [round(time - trace.times[0], 2) for time in trace.times],
        "values": trace.values.tolist(),
    }


def _worded(contact: Contact, name: str, value: str | float) -> dict[str, str]:
    """A satellite's telemetry is in its decoder's own units, whatever the names suggest."""
    label, unit = name, "" if contact.sender.kind == "satellite" else IMPLIED_UNITS.get(name, "")
    if isinstance(value, str):
        text = value
    else:
        if ending := next(filter(name.endswith, UNITS), None):
            label, unit = name.removesuffix(ending), UNITS[ending]
        digits = f"{value:z.{3 if name == 'snr_db' else 8}g}" if isinstance(value, float) else str(value)
        text = f"{digits}{' ' * (unit not in '°')}{unit}"
    return {"key": name, "label": "SNR" if name == "snr_db" else label.replace("_", " "), "value": text}
