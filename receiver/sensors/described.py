"""Packets of a description, in FSK whose tones lie too far apart for the modem. Many sensors' do."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

from pfdemod.core.coding.bits import signs
from pfdemod.core.modems.pulses.clocked import clocked
from pfdemod.core.modems.pulses.train import Train
from pfdemod.protocols.framings.framing import RISK, Framing
from pfdemod.protocols.framings.packet import Packet
from pfdemod.receiver.output import Frame, frame_of
from pfdemod.receiver.search.trial import CONVINCING
from pfdemod.receiver.sensors.burst import SURE, Burst, Namer
from pfdemod.receiver.settings import BAUD_TOLERANCE


def namer_for(framings: Iterable[Framing]) -> Namer | None:
    packets = [each for each in framings if isinstance(each, Packet) and each.modulation == "fsk"]
    return partial(_named, packets) if packets else None


def _named(packets: list[Packet], burst: Burst) -> list[Frame]:
    return [
        each
        for train in burst.trains
        for packet in packets
        for each in _frames(train, packet, burst.sample_rate)
    ]


def _frames(train: Train, packet: Packet, rate: float) -> Iterator[Frame]:
    """One wrong width shifts all that follows, so even that may fool a short check."""
    symbols, baud, doubt = clocked(train)
    miss = packet.check.miss if packet.check and not packet.is_coded else 0
    if abs(baud / packet.baud - 1) > BAUD_TOLERANCE or min(doubt, 1) * miss > RISK:
        return
    reader = packet.reader()
    for found in reader.push(SURE * signs(symbols)) + reader.flush():
        start, stop = (
            max(round((train.start + each / baud) * rate), 0) for each in (found.start, found.stop)
        )
        measured = round(baud, 1), round(train.carrier, 1), round(10 * math.log10(train.snr), 1)
        if found.evidence >= CONVINCING:
            yield frame_of(found, start, stop, start / rate, "fsk", *measured)
