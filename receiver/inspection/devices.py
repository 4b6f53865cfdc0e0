"""Sorts bursts by the devices that sent them, and works out each one's format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from pfdemod.core.errors import DataError, SettingsError
from pfdemod.protocols.framings.framing import Framing
from pfdemod.protocols.framings.registry import framing_of
from pfdemod.protocols.inference.description import Table, description
from pfdemod.protocols.inference.format import Format, Packet, work_out
from pfdemod.receiver.inspection.burst import Burst

MOST_DEVICES = 8  # that are keyed alike


@dataclass(frozen=True, eq=False)
class Device:
    format: Format
    packets: list[tuple[Burst, Packet]]

    @cached_property
    def bursts(self) -> list[Burst]:
        return list(dict.fromkeys(burst for burst, _ in self.packets))

    @property
    def baud(self) -> float:
        """To three figures."""
        return float(f"{median(each.baud or 0 for each in self.bursts):.3g}")

    def description(self) -> Table:
        """Raises `DataError`, with the cause, if there is none that reads its own bursts."""
        first = self.bursts[0]
        if first.coding:
            raise DataError("its pulses have no steady clock. `decode` reads such sensors with no flags")
        table = description(self.format.best, first.modulation, self.baud)
        try:
            framing = framing_of(table)
        except SettingsError as error:
            raise DataError(f"a description cannot say this: {error}") from None
        if not frames_in(self.bursts, framing):
            raise DataError("it would read none of these packets, which may be too weak for so short a check")
        return table


def devices_in(bursts: Sequence[Burst]) -> list[Device]:
    """First those whose check holds most often."""
    found: list[Device] = []
    waiting = [each for each in bursts if each.heard]
    while waiting:
        alike = [each for each in waiting if each.is_keyed_like(waiting[0])]
        waiting = [each for each in waiting if not each.is_keyed_like(alike[0])]
        found += _among(alike)
    return sorted(
        found, key=lambda each: (-sum(bool(packet.holds) for _, packet in each.packets), -len(each.packets))
    )


def frames_in(bursts: Sequence[Burst], framing: Framing) -> list[Framing]:
    """What each frame was read as."""
    readers = ((framing.reader(), each.heard.llr) for each in bursts if each.heard)
    return [found.framing for reader, llr in readers for found in reader.push(llr) + reader.flush()]


def _among(bursts: list[Burst]) -> Iterator[Device]:
    for _ in range(MOST_DEVICES):
        if not bursts or not (
            found := work_out([each.heard for each in bursts if each.heard], not bursts[0].coding)
        ):
            return
        yield (device := Device(found, [(bursts[each.place.burst], each) for each in found.packets()]))
        bursts = [each for each in bursts if each not in device.bursts]
