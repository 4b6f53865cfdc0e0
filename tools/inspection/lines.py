"""A line for each packet, and for each burst that holds none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pfdemod.core.coding.bits import bytes_of, hard
from pfdemod.protocols.inference.alignment import after_preamble
from pfdemod.protocols.inference.findings import as_hex
from pfdemod.protocols.inference.format import opening
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.devices import Device


@dataclass(frozen=True)
class Origin:
    file: str
    frequency: float | None  # to which the radio was tuned


@dataclass(frozen=True)
class Line:
    origin: Origin
    burst: Burst
    start: float  # seconds
    stop: float
    data: bytes = b""
    device: int | None = None  # its number, from 1
    sync: str | None = None
    changed: tuple[int, ...] = ()  # the bytes that differ from those of the device's packet before
    holds: bool | None = None

    @property
    def frequency(self) -> float | None:
        return self.origin.frequency and self.origin.frequency + (self.burst.carrier or 0)

    def facts(self) -> dict[str, Any]:
        burst, carrier = self.burst, self.burst.carrier
        return {
            "kind": "burst",
            "file": self.origin.file,
            "time": round(self.start, 4),
            "seconds": round(self.stop - self.start, 4),
            "carrier": carrier and round(carrier),
            "frequency": self.frequency and round(self.frequency),
            "modulation": burst.modulation,
            "baud": burst.baud and round(burst.baud, 1),
            "snr_db": round(burst.snr_db, 1),
            "coding": burst.coding,
            "repeats": burst.repeats,
            "private": burst.private,
            "device": self.device,
            "sync": self.sync,
            "bytes": self.data.hex(),
            "changed": self.changed,
            "check_holds": self.holds,
        }


def lines_of(origins: Mapping[Burst, Origin], devices: Sequence[Device]) -> list[Line]:
    """In the order of the bursts."""
    by_burst: dict[Burst, list[Line]] = {burst: [] for burst in origins}
    for number, device in enumerate(devices, 1):
        for line in _packets(device, origins):
            by_burst[line.burst].append(replace(line, device=number))
    return [line for burst, own in by_burst.items() for line in own or [_bare(burst, origins[burst])]]


def _packets(device: Device, origins: Mapping[Burst, Origin]) -> Iterator[Line]:
    sync, before = as_hex(opening(device.format.best)[1]) or None, None
    for burst, (place, stop, data, holds) in device.packets:
        times = (
            (burst.start, burst.stop) if burst.coding else (burst.time_of(place.symbol), burst.time_of(stop))
        )
        changed = [k for k, pair in enumerate(zip(data, before or b"", strict=False)) if pair[0] != pair[1]]
        changed += range(len(before or data), len(data))
        yield Line(origins[burst], burst, *times, data, None, sync, tuple(changed), holds)
        before = before if holds is False else data


def _bare(burst: Burst, origin: Origin) -> Line:
    line, heard = Line(origin, burst, burst.start, burst.stop), burst.heard
    if not heard:
        return line
    start = heard.start if burst.coding else after_preamble(heard)
    return replace(line, data=bytes_of(hard(heard.llr[start : heard.stop])))
