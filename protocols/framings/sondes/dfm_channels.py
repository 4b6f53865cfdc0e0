"""A DFM's channels, of which each frame has one: a digit for its number, and six for its value.

The first few are an oscillator's counts. The last holds the serial number, and so tells the model.
"""

import math
from typing import Any

MODELS = {6: "DFM-06", 8: "DFM-06P", 0xA: "DFM-09", 0xB: "DFM-17", 0xC: "DFM-09P", 0xD: "DFM-17P"}
RESISTORS = (10e3, 220e3), (20e3, 220e3), (20e3, 332e3)  # in series with the thermistor, and the reference
DFM_17_REFERENCE = RESISTORS[-1][1]
OHMS_AT_25, BETA, ZERO_CELSIUS = 5000, 3260, 273.15  # of the thermistor
FRESH = 3  # seconds, for which the thermistor's count stands


class Channels:
    def __init__(self) -> None:
        self._values: dict[int, int] = {}
        self._times: dict[int, float] = {}
        self._halves: dict[int, dict[int, int]] = {}  # of what may be a serial number, by channel

    def add(self, number: int, value: int, time: float) -> None:
        self._values[number], self._times[number] = value, time
        if value >> 20 in (0, 0xC) and value & 0xF < 2:
            self._halves.setdefault(number, {})[value & 0xF] = value >> 4 & 0xFFFF

    def fields(self, time: float) -> dict[str, Any]:
        if not (named := self._serial()):
            return {"model": "DFM"}
        last, model, serial = named
        fields: dict[str, Any] = {"model": model, "serial": serial}
        # Where pressure is measured too, the thermometer's channels lie further on.
        has_pressure = last in (8, 0xD) or (last == 0xC and self._count(6) < 220e3)
        channels = (1, 5, 6) if has_pressure else (0, 3, 4)
        sensor, series, reference = map(self._count, channels)
        if model == "PS-15" or not 0 < series < min(sensor, reference):
            return fields
        ohms = min(RESISTORS, key=lambda pair: abs(math.log(pair[0] / pair[1] * reference / series)))[1]
        if ohms == DFM_17_REFERENCE:
            fields["model"] = "DFM-17P" if has_pressure else "DFM-17"
        if time - self._times[channels[0]] < FRESH:
            ratio = (sensor - series) / reference * ohms / OHMS_AT_25
            kelvin = 1 / (1 / (ZERO_CELSIUS + 25) + math.log(ratio) / BETA)
            fields["temperature_C"] = round(kelvin - ZERO_CELSIUS, 1)
        return fields

    def _serial(self) -> tuple[int, str, str] | None:
        """Its channel, the model, and the number. In the older models an empty channel comes before it."""
        for last in sorted(self._values, reverse=True):
            value, before, halves = (
                self._values[last],
                self._values.get(last - 1, 1),
                self._halves.get(last, {}),
            )
            follows_a_blank = not before & 0xFFFFF
            if last in (6, 8) and follows_a_blank and before >> 20 >= 8:
                return last, MODELS[last], f"{value:06X}"
            if len(halves) == 2 and last in MODELS and last >= 0xA and value >> 20 == 0xC:
                return last, MODELS[last], str(halves[0] << 16 | halves[1])
            if (
                len(halves) == 2
                and last in (7, 8)
                and follows_a_blank
                and not self._values.keys() - range(last + 1)
            ):
                return last, "PS-15", str(halves[0] << 16 | halves[1])
        return None

    def _count(self, number: int) -> float:
        """A floating-point number: 20 bits over a power of two."""
        value = self._values.get(number, 0)
        return (value & 0xFFFFF) / (1 << (value >> 20))
