"""What an RS41's frame says. It is a byte for its size, and blocks: a type, a length, data and a CRC."""

import struct
from binascii import crc_hqx
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from pfdemod.protocols.framings.sondes.fix import Fix, example_flight, time_text

SIZES = {0x0F: 264, 0xF0: 462}  # by a frame's first byte. The longer has room for other instruments.
FILLER, STATUS, SENSORS, PLACE, GPS_TIME, RANGES, FEW_SENSORS, PLACE_AND_UTC = (
    0x76, 0x79, 0x7A, 0x7B, 0x7C, 0x7D, 0x7F, 0x82,
)  # fmt: skip
_STATUS = struct.Struct("<H8sB12xB16s")  # number, serial, decivolts, and a numbered piece of the calibration
_PLACE = struct.Struct("<3i3h")  # centimetres
_GPS_TIME = struct.Struct("<HI")  # week, and milliseconds
_UTC = struct.Struct("<H5B")

GPS_EPOCH = datetime(1980, 1, 6, tzinfo=UTC)
LEAP_SECONDS = {(2017, 1): 18, (2015, 7): 17, (1980, 1): 16}  # from these months on, since there are RS41s
THERMOMETER_PIECES = range(3, 7)
# In those pieces: two reference resistors, the sensor's polynomial, and its scale, offset and gain.
_THERMOMETER = struct.Struct("<13x2f8x3f3f")


def blocks_in(frame: bytes) -> Iterator[tuple[int, slice]]:
    """The type of each whose CRC holds, and where its data lie."""
    start = 1
    while start + 4 <= len(frame):
        data = slice(start + 2, start + 2 + frame[start + 1])
        if frame[data.stop : data.stop + 2] == _crc(frame[data]):
            yield frame[start], data
        start = data.stop + 2


class Telemetry:
    """A sonde's calibration comes piece by piece, in 51 frames, so it is kept."""

    def __init__(self) -> None:
        self._serial, self._pieces = b"", dict[int, bytes]()

    def fields(self, frame: bytes) -> dict[str, Any] | None:
        blocks = {kind: frame[data] for kind, data in blocks_in(frame)}
        if len(blocks.get(STATUS, b"")) < _STATUS.size:
            return None
        number, serial, decivolts, which, piece = _STATUS.unpack_from(blocks[STATUS])
        self._pieces = (self._pieces if serial == self._serial else {}) | {which: piece}
        self._serial = serial
        fields = {"model": "RS41", "serial": serial.decode("ascii", "replace"), "number": number}
        if place := _place(blocks.get(PLACE) or blocks.get(PLACE_AND_UTC, b"")):
            fields |= _time(blocks) | place
        return (
            fields
            | self._temperature(blocks.get(SENSORS) or blocks.get(FEW_SENSORS, b""))
            | {"battery_V": decivolts / 10}
        )

    def _temperature(self, counts: bytes) -> dict[str, float]:
        """An oscillator counts for a platinum resistor, and for two references."""
        sensor, low, high = (int.from_bytes(counts[k : k + 3], "little") for k in (0, 3, 6))
        if low >= high or any(each not in self._pieces for each in THERMOMETER_PIECES):
            return {}
        calibration = b"".join(self._pieces[each] for each in THERMOMETER_PIECES)
        low_ohms, high_ohms, a, b, c, scale, offset, gain = _THERMOMETER.unpack_from(calibration)
        ohms = scale * (low_ohms + (high_ohms - low_ohms) * (sensor - low) / (high - low))
        celsius = (a + b * ohms + c * ohms * ohms + offset) * (1 + gain)
        return {"temperature_C": round(celsius, 1)} if -120 < celsius < 80 else {}


def example_frame(second: int) -> bytes:
    time, fix = example_flight(second)
    week, rest = divmod(time - GPS_EPOCH + timedelta(seconds=max(LEAP_SECONDS.values())), timedelta(weeks=1))
    calibration = bytes(48) + _THERMOMETER.pack(750, 1100, -243.911, 0.187654, 8.2e-6, 1.25, 0, 0)
    which = second % 51
    counts = (183_000 - 4 * second, 130_000, 190_000)
    blocks = {
        STATUS: _STATUS.pack(second, b"X0000001", 29, which, calibration[16 * which :][:16]),
        SENSORS: b"".join(each.to_bytes(3, "little") for each in counts).ljust(42, b"\0"),
        GPS_TIME: _GPS_TIME.pack(week, 1000 * int(rest.total_seconds())).ljust(30, b"\0"),
        RANGES: np.random.default_rng(second).bytes(89),
        PLACE: _PLACE.pack(*np.rint(100 * np.concatenate(fix.ecef())).astype(int)) + bytes((9, 1, 12)),
        FILLER: bytes(17),
    }
    return b"\x0f" + b"".join(bytes((kind, len(data))) + data + _crc(data) for kind, data in blocks.items())


def _crc(data: bytes) -> bytes:
    return crc_hqx(data, 0xFFFF).to_bytes(2, "little")


def _place(block: bytes) -> dict[str, float]:
    if len(block) < _PLACE.size:
        return {}
    return Fix.of_ecef(*np.reshape(_PLACE.unpack_from(block), (2, 3)) / 100).fields


def _time(blocks: dict[int, bytes]) -> dict[str, str]:
    with suppress(struct.error, ValueError):
        if PLACE_AND_UTC in blocks:
            year, month, day, hour, minute, second = _UTC.unpack_from(blocks[PLACE_AND_UTC], _PLACE.size)
            return {"time": time_text(datetime(year, month, day, hour, minute, second, tzinfo=UTC))}
        week, milliseconds = _GPS_TIME.unpack_from(blocks.get(GPS_TIME, b""))
        gps = GPS_EPOCH + timedelta(weeks=week, milliseconds=milliseconds)
        ahead = next(count for month, count in LEAP_SECONDS.items() if (gps.year, gps.month) >= month)
        return {"time": time_text(gps - timedelta(seconds=ahead))}
    return {}
