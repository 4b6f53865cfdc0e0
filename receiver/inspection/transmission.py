"""Reads one transmission in I/Q. The sensors' slicers time its pulses, and a modem reads it at that baud."""

import math
from dataclasses import replace
from typing import NamedTuple

from pfdemod.core.arrays import Bits
from pfdemod.core.coding.bits import signs
from pfdemod.core.detect.emission import Emission
from pfdemod.core.modems.pulses.clocked import baud_of, clocked
from pfdemod.core.modems.pulses.rows import commonest_row
from pfdemod.core.modems.pulses.train import Train
from pfdemod.protocols.inference.alignment import Heard
from pfdemod.receiver.inspection.burst import Burst
from pfdemod.receiver.inspection.clip import MARGIN, Clip
from pfdemod.receiver.inspection.envelope import BRIEFEST, GAP
from pfdemod.receiver.inspection.modes import Modes
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.sensors.burst import SURE
from pfdemod.receiver.sensors.recent import Recent
from pfdemod.receiver.sensors.tracks import LEAST_REACH, padded, power
from pfdemod.receiver.sensors.trains import as_on_off, as_shifts, is_sound

PLAIN = 3.0  # the level from which a burst that cannot be read is listed
LONGEST_UNREAD = 1 << 16  # samples that are kept for a second reading
LEAST_SHARE = 0.25  # of a train's pulses, that its rows must hold
LONGEST_ROW = 64  # bits. A lone row of pulse widths that is longer has room for a sync word and a check


class Reading(NamedTuple):
    bursts: list[Burst]
    power: float  # over the noise's in 1 Hz
    unread: Clip | None = None


def read(recent: Recent, parts: list[Emission], modes: Modes) -> Reading:
    """The `parts` are the pulses of one burst, or else each is a burst."""
    whole = max(parts, key=lambda each: each.length)._replace(start=parts[0].start, stop=parts[-1].stop)
    around, rate = padded(whole, min(whole.length / 4, GAP * recent.rate)), recent.rate
    if modes.allows("ook") and (train := next(filter(is_sound, as_on_off(recent, around)), None)):
        return Reading(_on_off(recent, whole, train, modes), train.snr / train.unit)
    trains, bursts = as_shifts(recent, around), list[Burst]()
    for part in (each for each in parts if each.length * (each.width or 0) > BRIEFEST * rate):
        during = [each for each in trains if each.start * rate < part.stop and part.start < each.stop * rate]
        bursts += _steady(_clip(recent, part), during, modes)
    if bursts or not whole.level or whole.level < PLAIN:
        return Reading(bursts, power(whole))
    unknown = Burst(whole.start / rate, whole.stop / rate, whole.centre, 10 * math.log10(whole.level))
    clip = _clip(recent, whole)
    return Reading([unknown], power(whole), clip if len(clip.samples) < LONGEST_UNREAD else None)


def _steady(clip: Clip, trains: list[Train], modes: Modes) -> list[Burst]:
    """Tones that lie too far apart for the modem are left to the slicer."""
    bursts = modes.read(clip, [Mode("fsk", baud_of(each)) for each in trains] + modes.surveyed(clip))
    sliced = ((train, clocked(train)) for train in trains if modes.allows("fsk") and not bursts)
    return bursts or [
        replace(_bare(train), baud=baud, heard=_heard(symbols))
        for train, (symbols, baud, doubt) in sliced
        if doubt < 1 and not clip.suits(Mode("fsk", baud))
    ]


def _on_off(recent: Recent, emission: Emission, train: Train, modes: Modes) -> list[Burst]:
    bits, coding, repeats = commonest_row(train)
    is_timed = coding == "ppm" or (coding == "pwm" and (repeats > 1 or len(bits) <= LONGEST_ROW))
    if not (is_timed and repeats * len(bits) > LEAST_SHARE * len(train.widths) / 2):
        width = max(emission.width or 0, 1 / train.unit)
        tuned = emission._replace(centre=train.carrier, width=width, level=train.snr / train.unit / width)
        if bursts := modes.read(_clip(recent, tuned), [Mode("ook", baud_of(train))]):
            return bursts
    return [
        replace(_bare(train), heard=_heard(bits), coding=coding, repeats=repeats) if repeats else _bare(train)
    ]


def _bare(train: Train) -> Burst:
    return Burst(
        train.start, train.stop, train.carrier, 10 * math.log10(train.snr), train.modulation, 1 / train.unit
    )


def _heard(bits: Bits) -> Heard:
    return Heard(SURE * signs(bits), 0, len(bits))


def _clip(recent: Recent, emission: Emission) -> Clip:
    width = emission.width or 0
    cut = recent.cut(padded(emission, MARGIN * recent.rate / width), max(2 * width, LEAST_REACH / 2), 1.25)
    start, stop = (round((each - cut.start) * cut.rate / recent.rate) for each in emission[:2])
    inner = emission._replace(start=max(start, 0), stop=stop, centre=(emission.centre or 0) - cut.centre)
    return Clip(cut.samples, cut.rate, cut.start / recent.rate, cut.centre, inner)
