"""The pulses in some part of a band's last seconds. They are placed as in the input."""

from pfdemod.core.detect.emission import Emission
from pfdemod.core.modems.pulses.on_off import read_on_off
from pfdemod.core.modems.pulses.shift import read_shifts
from pfdemod.core.modems.pulses.train import Train
from pfdemod.receiver.sensors.recent import Cut, Recent
from pfdemod.receiver.sensors.tracks import LEAST_REACH, edges

HOPELESS = 0.03  # the share of widths in doubt from which a train is of no use


def as_shifts(recent: Recent, emission: Emission) -> list[Train]:
    cut = recent.cut(emission, emission.width or 0, 2)
    return [_placed(each, cut, recent) for each in read_shifts(cut.samples, cut.rate, cut.noise)]


def as_on_off(recent: Recent, emission: Emission) -> list[Train]:
    reach = max(emission.width or 0, LEAST_REACH)
    train = _pulses(recent, emission, reach)
    if train and train.unit * reach < 1:  # too short for the cut: just their carrier was detected
        train = _pulses(recent, emission, 3 / train.unit)
    return [train] if train else []


def is_sound(train: Train) -> bool:
    return train.doubt < HOPELESS * len(train.widths) / train.copies


def _pulses(recent: Recent, emission: Emission, reach: float) -> Train | None:
    cut = recent.cut(emission, reach, 1.2)
    farthest = max(abs(edge - cut.centre) for edge in edges(emission))
    train = read_on_off(cut.samples, cut.rate, cut.noise, farthest)
    return train and _placed(train, cut, recent)


def _placed(train: Train, cut: Cut, recent: Recent) -> Train:
    return train.moved(cut.start / recent.rate, cut.centre)
