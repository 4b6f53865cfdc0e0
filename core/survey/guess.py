"""What a stretch of signal may be. Its cyclic lines give the bauds, and a classifier the modulations."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles
from pfdemod.core.survey import weights
from pfdemod.core.survey.cyclic import Line
from pfdemod.core.survey.relief import Hump
from pfdemod.core.survey.views import BEYOND_NOISE, HIGHEST_BAUD, LOWEST_BAUD, Views, look

CLASSES = "afsk", "fsk", "bpsk", "another baud"
USUAL_BAUDS = 300, 400, 600, 1200, 1250, 2400, 2500, 4800, 5000, 9600, 12_500, 19_200, 38_400
COMMONEST_BAUDS = 300.0, 1200.0, 2400.0, 4800.0, 9600.0
NEAR_USUAL, SAME_BAUD = 0.007, 0.012
AT_A_USUAL_BAUD = 12.0  # a prominence that is enough there, since there are so few
NOISE_PROMINENCE = 9.0  # that of the strongest line in a band of noise
PLAIN = math.log(BEYOND_NOISE / NOISE_PROMINENCE)
LEAST_CHANCES = 0.02, 0.1  # at an odd baud, and at a usual one
LIKELY, BY_WIDTH = 0.5, 0.15  # chances. At 0.09 for the second, lines that noise made used up the trials
MISTAKEN = 0.2  # of the best chance at a usual baud, for its other modulations: the baud is the surer part
MOST_BAUDS = 12
PLAIN_RELIEF = 4.5
AFSK_WIDTHS = 4500, 16_000  # Hz, on an FM carrier


class Guess(NamedTuple):
    chance: float
    modulation: str
    baud: float


def guesses(samples: NDArray[Any], rate: float) -> list[Guess]:
    """The likeliest first."""
    bauds, rows = candidates(views := look(samples, rate), rate)
    scores = weights.RULE.scores(rows).tolist() if bauds else []
    found = []
    for baud, features, chances in zip(bauds, rows, scores, strict=True):
        for k, modulation in enumerate(CLASSES[:3]):
            # Real signals are odder than simulated ones, so it cannot overrule a plain line.
            least = LEAST_CHANCES[baud in USUAL_BAUDS] * bool(features[k] > PLAIN)
            mistaken = MISTAKEN * max(chances[:3]) * (baud in USUAL_BAUDS)
            found.append(Guess(max(chances[k], least, mistaken), modulation, baud))
    if samples.dtype.kind == "f":
        found += _weak_in_audio(views)
    elif not views.would_show_a_clock and not any(guess.chance > LIKELY for guess in found):
        found += _weak_in_iq(views.hump)
    return sorted(found, reverse=True)


def _weak_in_audio(views: Views) -> list[Guess]:
    """Weak BPSK shows its carrier long before its clock. Then its width must do."""
    (centre, width, *_), carrier = views.hump, views.carrier
    if not carrier or carrier.prominence < BEYOND_NOISE or abs(carrier.baud / 2 - centre) > width / 4:
        return []
    return [Guess(LEAST_CHANCES[1], "bpsk", _as_wide_as(width))]


def _weak_in_iq(hump: Hump) -> list[Guess]:
    """Codes and sequence detection read a signal that shows no clock, but its hump still shows."""
    if hump.relief < PLAIN_RELIEF:
        return []
    found = [Guess(BY_WIDTH, modulation, _as_wide_as(hump.width)) for modulation in ("fsk", "bpsk")]
    return found + [Guess(BY_WIDTH, "afsk", 1200)] * (AFSK_WIDTHS[0] < hump.width < AFSK_WIDTHS[1])


def _as_wide_as(width: float) -> float:
    return min(COMMONEST_BAUDS, key=lambda baud: abs(math.log(baud / width)))


def candidates(views: Views, rate: float) -> tuple[list[float], Doubles]:
    """The bauds that are worth a thought, and a row of features for each."""
    lines = sorted([*views.fsk, *views.afsk, *views.bpsk], key=lambda line: -line.prominence)
    if views.carrier and views.carrier.prominence > BEYOND_NOISE:  # a tone at the baud shows at twice that
        lines += [Line(views.carrier.baud / 2, AT_A_USUAL_BAUD)]
    # In audio a strong hump may be the noise itself, as an FM receiver shapes it.
    enough_if_usual = BEYOND_NOISE if views.would_show_a_clock and not views.carrier else AT_A_USUAL_BAUD
    bauds: list[float] = []
    for line in lines:
        baud = rounded(line.baud)
        stands_out = line.prominence >= (enough_if_usual if baud in USUAL_BAUDS else BEYOND_NOISE)
        fits = LOWEST_BAUD <= baud <= min(HIGHEST_BAUD, rate / 2)
        if stands_out and fits and not any(is_near(baud, each) for each in bauds):
            bauds.append(baud)
    bauds = sorted(bauds, key=lambda baud: baud not in USUAL_BAUDS)[:MOST_BAUDS]
    return bauds, np.array([_features(views, lines, baud) for baud in bauds])


def rounded(baud: float) -> float:
    usual = [each for each in USUAL_BAUDS if is_near(baud, each, NEAR_USUAL)]
    return float(usual[0]) if usual else float(f"{baud:.4g}")


def is_near(baud: float, other: float, share: float = SAME_BAUD) -> bool:
    return abs(baud - other) < share * other


def _features(views: Views, lines: list[Line], baud: float) -> list[float]:
    def at(among: Iterable[Line], frequency: float) -> float:
        return _height(line for line in among if is_near(line.baud, frequency))

    hump, carrier = views.hump, views.carrier
    return [
        at(views.afsk, baud),
        at(views.fsk, baud),
        at(views.bpsk, baud),
        at(views.fsk, 2 * baud),
        at(lines, baud / 2),
        max(at(lines, baud / k) for k in (3, 4, 5)),
        _height(views.fsk),
        _height(views.afsk),
        _height(views.bpsk),
        math.log(hump.width / baud),
        math.log(max(hump.centre, hump.width / 2) / baud) if carrier else 0,
        carrier is not None,
        baud in USUAL_BAUDS,
    ]


def _height(lines: Iterable[Line]) -> float:
    return math.log(max([NOISE_PROMINENCE, *(line.prominence for line in lines)]) / NOISE_PROMINENCE)
