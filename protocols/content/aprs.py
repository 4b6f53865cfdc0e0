"""What an APRS station says, by aprspy. Speeds are in knots, and weather has rtl_433's names and units."""

import logging
import re
from collections.abc import Callable
from typing import Any

from pfdemod.protocols.content.ax25 import addresses_of, information_of

FOOT, MPH, KNOT, INCH = 0.3048, 0.44704, 0.514444, 25.4  # in m, m/s and mm

# It opens with a data type identifier, and has no control codes but Mic-E's. Binary telemetry has.
_APRS = re.compile(rb"(?:[!=/@`';):>_}]|\$G|T#)[^\0-\x08\x0a-\x1b]+")
_COMPRESSED = re.compile(r"[/\\A-Za-j][!-{]{8}[!-~](?: ..|[!-{]{2}[!-`])")
_ALTITUDE = re.compile(r"/A=(-\d{5}|\d{6})")
_MIC_E = "`'"
_NAMES = {
    "object_name": "name",
    "item_name": "name",
    "alive": "alive",
    "addressee": "addressee",
    "message": "message",
    "message_id": "message_id",
    "status_message": "status",
    "sequence_number": "sequence",
}
_WEATHER: dict[str, tuple[str, Callable[[float], float]]] = {
    "temperature": ("temperature_C", lambda fahrenheit: (fahrenheit - 32) / 1.8),
    "humidity": ("humidity", int),
    "pressure": ("pressure_hPa", float),
    "wind_direction": ("wind_dir_deg", int),
    "wind_speed": ("wind_avg_m_s", lambda mph: mph * MPH),
    "wind_gust": ("wind_max_m_s", lambda mph: mph * MPH),
    "rain_1h": ("rain_1h_mm", lambda inches: inches * INCH),
    "rain_24h": ("rain_24h_mm", lambda inches: inches * INCH),
}

logging.getLogger("aprspy").setLevel(logging.CRITICAL)  # it would print the text of each odd packet


def parse(frame: bytes) -> dict[str, Any]:
    addresses = addresses_of(frame)
    information = information_of(frame, len(addresses)).rstrip(b"\0\r\n")
    if not (addresses and _APRS.fullmatch(information)):
        return {}
    return _said(addresses[0], addresses[1], information.decode(errors="replace"))


def _said(source: str, destination: str, text: str) -> dict[str, Any]:
    from aprspy import APRS

    if relayed := re.fullmatch(r"}([\w-]+)>([\w-]+)[^:]*:([^}].*)", text):
        return (said := _said(*relayed.groups())) and said | {"relayed_by": source}
    # Only Mic-E uses the destination. Given CQ or BEACON, aprspy would not read the text.
    packet = APRS.parse_packet(f"{source}>{destination if text[0] in _MIC_E else 'APRS'}:{text}")
    fields = {ours: getattr(packet, name) for name, ours in _NAMES.items() if hasattr(packet, name)}
    fields |= _place(packet, text) | _weather(packet) | _telemetry(packet)
    if not any(value is not None for value in fields.values()):
        return {}
    comment = (
        "" if "temperature_C" in fields else getattr(packet, "comment", None) or ""
    )  # or it is the weather
    return {"source": source, **fields, "comment": _ALTITUDE.sub("", comment).strip()}


def _place(packet: Any, text: str) -> dict[str, Any]:
    lat, lon = getattr(packet, "latitude", None), getattr(packet, "longitude", None)
    if lat is None or lon is None or abs(lat) > 90 or abs(lon) > 180 or lat == lon == 0:
        return {}
    if packet.compressed and not _COMPRESSED.fullmatch(text.removesuffix(packet.comment or "")[-13:]):
        return {}  # aprspy takes nearly any text for a compressed position, a garbled plain one too
    symbol = "".join(getattr(packet, name, None) or "" for name in ("symbol_table", "symbol_id"))
    place = {"lat": round(lat, 6), "lon": round(lon, 6), "alt": _altitude(packet, text), "symbol": symbol}
    if symbol[1:] != "_" or text[0] in _MIC_E:
        return place | {"speed": packet.speed, "course": packet.course or None}  # north is 360
    wind = packet.speed and round(packet.speed * (KNOT if packet.compressed else MPH), 1)
    return place | {"wind_dir_deg": packet.course, "wind_avg_m_s": wind}


def _altitude(packet: Any, text: str) -> float | None:
    if noted := _ALTITUDE.search(text):  # aprspy misses it after a compressed position, as balloons send it
        return round(int(noted[1]) * FOOT, 1)
    unit = 1.0 if text[0] in _MIC_E else FOOT
    return None if packet.altitude is None else round(float(packet.altitude) * unit, 1)


def _weather(packet: Any) -> dict[str, Any]:
    """aprspy also seeks weather in any text that is no position."""
    if packet.data_type_id != "_" and getattr(packet, "symbol_id", None) != "_":
        return {}
    given = {name: value for name in _WEATHER if (value := getattr(packet, name, None)) is not None}
    if getattr(packet, "speed", None) is not None:
        given.pop("wind_speed", None)  # after a wind, its letter stands for snow
    return {_WEATHER[name][0]: round(_WEATHER[name][1](value), 1) for name, value in given.items()}


def _telemetry(packet: Any) -> dict[str, Any]:
    if not hasattr(packet, "av1"):
        return {}
    analog = (getattr(packet, f"av{n}", None) for n in range(1, 6))
    digital = getattr(packet, "dv", None)
    return {
        "analog": [each.value for each in analog if each is not None],
        "digital": digital and str(digital),
    }
