"""Where a sonde is and how it moves, on the WGS 84 ellipsoid."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

import numpy as np

from pfdemod.core.arrays import Doubles

RADIUS, FLATTENING = 6_378_137.0, 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)
HEIGHTS = -1000, 80_000  # metres. Without a fix, a sonde sends the Earth's centre or nonsense.


class Fix(NamedTuple):
    """In degrees, metres and seconds."""

    lat: float
    lon: float
    alt: float
    vel_h: float
    heading: float
    vel_v: float

    @classmethod
    def of_ecef(cls, place: Doubles, velocity: Doubles) -> Self:
        """From Earth-centred coordinates. Each round gains more than two digits of the latitude."""
        x, y, z = place.tolist()
        lon, from_axis, lat = math.atan2(y, x), math.hypot(x, y), 0.0
        for _ in range(6):
            lat = math.atan2(z + ECCENTRICITY_SQUARED * _normal(lat) * math.sin(lat), from_axis)
        alt = from_axis * math.cos(lat) + z * math.sin(lat) - RADIUS**2 / _normal(lat)
        east, north, up = (_axes(lat, lon) @ velocity).tolist()
        heading = math.degrees(math.atan2(east, north)) % 360
        return cls(math.degrees(lat), math.degrees(lon), alt, math.hypot(east, north), heading, up)

    def ecef(self) -> tuple[Doubles, Doubles]:
        """Its place and its velocity."""
        lat, lon, heading = map(math.radians, (self.lat, self.lon, self.heading))
        axes = _axes(lat, lon)
        place = axes[2] * (_normal(lat) + self.alt)
        place[2] -= ECCENTRICITY_SQUARED * _normal(lat) * math.sin(lat)
        return place, np.array(
            [self.vel_h * math.sin(heading), self.vel_h * math.cos(heading), self.vel_v]
        ) @ axes

    @property
    def fields(self) -> dict[str, float]:
        """None for what is no place."""
        is_a_place = 0 < abs(self.lat) <= 90 and abs(self.lon) <= 180 and HEIGHTS[0] < self.alt < HEIGHTS[1]
        rounded = {
            key: round(value, 7 if key in ("lat", "lon") else 2) for key, value in self._asdict().items()
        }
        return rounded if is_a_place else {}


def time_text(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


# The flight that `gen` makes up.
LAUNCH, CLIMB, GROUND = datetime(2025, 6, 1, 11, tzinfo=UTC), 5.0, 100.0
LONGEST_FLIGHT = 7000  # seconds


def example_second(packet: bytes) -> int:
    """The number that a test packet ends in."""
    return int(b"0" + re.findall(rb"[0-9]*$", packet)[0]) % LONGEST_FLIGHT


def example_flight(second: int) -> tuple[datetime, Fix]:
    fix = Fix(52.2, 14.1 + 1.465e-4 * second, GROUND + CLIMB * second, 10, 90, CLIMB)
    return LAUNCH + timedelta(seconds=second), fix


def _normal(lat: float) -> float:
    """The radius of curvature in the prime vertical."""
    return RADIUS / math.sqrt(1 - ECCENTRICITY_SQUARED * math.sin(lat) ** 2)


def _axes(lat: float, lon: float) -> Doubles:
    """East, north and up, as rows."""
    east = np.array([-math.sin(lon), math.cos(lon), 0])
    up = np.array([math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)])
    return np.array([east, np.cross(up, east), up])
