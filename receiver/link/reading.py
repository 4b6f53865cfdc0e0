"""Reading one segment: as it came if it is calm, and otherwise as cleaning leaves it."""

import math
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.arrays import Doubles, Floats
from pfdemod.core.cleaning.clutter import ClutterMap
from pfdemod.core.cleaning.excision import excised
from pfdemod.core.cleaning.screen import Scope, Signs, screen
from pfdemod.core.cleaning.search import CHANCE, CONVINCING, Proof, Search, Trial
from pfdemod.core.cleaning.versions import Trouble, Version
from pfdemod.core.dsp.quality import slicer_llr
from pfdemod.core.dsp.verdict import judge
from pfdemod.core.modems import antennas
from pfdemod.core.modems.modem import Modem, Symbols, best_of
from pfdemod.protocols.framings.framing import Framing
from pfdemod.receiver.link.aim import without_others
from pfdemod.receiver.link.tuner import SEARCH_HZ

FAR_OFF = 0.02  # the worth of a signal beyond the band that is searched, which is read only if it is alone
LITTLE_HARM = 0.6  # of the merit, that is left
LEAST_HEARD = 0.1  # a guess is still better than none
HARMLESS = 1.01  # the most that cleaning may add to the merit, and not be used
WORTHWHILE = 1.25  # a gain in merit that is worth a search even if no frame shows for it
ENDS = 2  # blocks at each end of a segment, from which a frame may reach beyond it
VERSION_COST = 4  # of making one, in quick readings
LUCK = 1.0  # times the root of a small merit: what taking out a weak signal's own preamble may add


class Effort(IntFlag):
    QUICK = 0  # the modem's plainest reading
    THOROUGH = 1  # with sequence detection where that leaves doubt
    EXCISED = 2  # with a blind cleaning, whose cost is small even if the modem is the wrong one
    FULL = 7  # with every version that cleaning offers: all that a told link does


class Reading(NamedTuple):
    symbols: Symbols
    samples: NDArray[Any]  # in which to look for collisions
    removed: tuple[Trouble, ...] = ()


class SegmentReader:
    def __init__(
        self,
        modem: Modem,
        channels: int,
        framing: Framing | None,
        effort: Effort = Effort.FULL,
        is_aimed: bool = False,
    ) -> None:
        self._modem, self._framing, self._effort, self._is_aimed = modem, framing, effort, is_aimed
        self.is_dear = channels > 1 and modem.is_thorough and modem.thorough_cost > 0
        self._quick = type(modem)(modem.baud, modem.baud * modem.period, is_thorough=False)
        self.work = 0.0  # in samples that were demodulated quickly
        self._clutter = ClutterMap(is_coded=bool(framing and framing.is_coded))
        self._scope = Scope(neighbours=channels > 1 or modem.is_linear, envelopes=modem.is_linear)
        self._was_cleaned = False  # the last segment

    def read(self, samples: NDArray[Any], scale: float) -> Reading:
        """`samples` is (antennas, n), real or complex, divided by `scale` to a level of about 1."""
        if self._effort is not Effort.FULL:
            rests = map(excised, samples if Effort.EXCISED in self._effort and len(samples) == 1 else ())
            others = (self._demodulate(rest[None], self._modem) for rest in rests if rest is not None)
            return Reading(best_of(self._demodulate(samples, self._modem), others), samples)
        version = without_others(samples, self._modem) if self._is_aimed else Version(samples)
        samples, raw = version.samples, self._try(version, self._modem)
        if self._was_cleaned and self._framing and not raw.signs and not sum(raw.proof):
            raw.signs = self._signs_despite_the_eye(raw)
        self._was_cleaned = False
        if self._clutter.spares(raw.signs, scale, raw.verdict.has_a_signal) and not self._lost_a_burst(raw):
            return Reading(raw.symbols, samples, version.removed)
        best = Search(raw, self._try_cleaned, self._modem.period).run()
        if self.is_dear and best is not raw and best.is_swamped:
            best = self._try(best.version, self._modem)
        self._learn(raw, best, scale)
        if CHANCE < best.merit < _surely_above(raw.merit, HARMLESS):
            return Reading(raw.symbols, samples, version.removed)
        symbols, (cleaned, removed, doubt, _) = best.symbols, best.version
        self._was_cleaned = bool(removed)
        if doubt is not None:
            symbols = symbols._replace(sureness=_sureness(symbols.times, doubt, self._modem.period))
        # What did little harm may be a second station's lines, without which it could not be decoded later.
        return Reading(symbols, samples if raw.merit > LITTLE_HARM * best.merit else cleaned, removed)

    def _try_cleaned(self, version: Version) -> Trial:
        """Sequence detection costs several quick readings, and can do nothing while strong lines are left."""
        self.work += VERSION_COST * version.samples.size
        if self.is_dear and (glimpse := self._try(version, self._quick)).is_swamped:
            return glimpse
        return self._try(version, self._modem)

    def _demodulate(self, samples: NDArray[Any], modem: Modem) -> Symbols:
        symbols = samples.shape[1] / modem.period
        self.work += samples.size + (self.is_dear and modem.is_thorough) * modem.thorough_cost * symbols
        return demodulate(modem, samples)

    def _signs_despite_the_eye(self, raw: Trial) -> Signs:
        """A tone can draw the carrier half a baud off, where the eye is as open but the symbols are wrong."""
        verdict = raw.verdict._replace(clear=np.zeros_like(raw.verdict.clear))
        return screen(raw.version.samples, self._modem.period, raw.symbols.times, verdict, self._scope)

    def _lost_a_burst(self, raw: Trial) -> bool:
        """Beside some trouble, a clear signal began and ended within the segment, and proved nothing."""
        clear = raw.verdict.clear
        is_whole = np.count_nonzero(clear) > 1 and not (clear[:ENDS].any() or clear[-ENDS:].any())
        return bool(self._framing and raw.signs and is_whole and not sum(raw.proof))

    def _learn(self, raw: Trial, best: Trial, scale: float) -> None:
        """A gain that is too small to be sure of teaches nothing either way."""
        gain = best.merit - _surely_above(raw.merit, WORTHWHILE)
        if gain > CONVINCING or (best.merit > CONVINCING and sum(best.proof) > sum(raw.proof)):
            self._clutter.alarm()
        elif gain <= 0 or best.merit <= CHANCE:
            if best.merit > CHANCE:
                # A trouble can pass for a faint signal, which so vouches only for lines weaker than itself.
                borne = (
                    raw.signs if best.merit > CONVINCING else Signs(raw.signs.lines, doubt=raw.signs.doubt)
                )
                self._clutter.learn(borne, scale, raw.signal_power)
            self._clutter.back_off(raw.signs, scale)

    def _prove(self, soft: Floats) -> Proof:
        if not self._framing:
            return Proof()
        idle = len(self._framing.marker().push((soft > 0).view(np.uint8)))
        frames = self._framing.reader().push(slicer_llr(soft))
        repaired = sum(len(found.symbols) for found in frames if found.repaired)
        return Proof(idle + sum(len(found.symbols) for found in frames) - repaired, repaired)

    def _try(self, version: Version, modem: Modem) -> Trial:
        symbols = self._demodulate(version.samples, modem)
        verdict = judge(symbols.soft)
        signs = screen(version.samples, self._modem.period, symbols.times, verdict, self._scope)
        if abs(symbols.carrier[len(symbols.carrier) // 2]) * self._modem.baud > SEARCH_HZ:
            whole = float(np.vdot(version.samples, version.samples).real) / version.samples.size
            return Trial(version, symbols, verdict, signs._replace(neighbours=whole), self._prove, FAR_OFF)
        return Trial(version, symbols, verdict, signs, self._prove)


def demodulate(modem: Modem, samples: NDArray[Any]) -> Symbols:
    return (
        modem.recover(samples[0]) if len(samples) == 1 else antennas.recover(samples.T, modem.recover_beams)
    )


def _surely_above(merit: float, factor: float) -> float:
    """What a merit must grow to, by this factor and by more than luck."""
    return max(factor * merit, merit + LUCK * math.sqrt(merit))


def _sureness(times: Doubles, doubt: Floats, period: float) -> Floats:
    """The cube of the share of each symbol that was really heard. The share itself saved fewer frames."""
    total = np.concatenate(([0], np.cumsum(doubt, dtype=np.float64)))
    start, stop = (
        np.interp(times + 0.5 + side * period / 2, np.arange(len(total)), total) for side in (-1, 1)
    )
    sureness: Floats = ((1 - (stop - start) / period).clip(LEAST_HEARD, 1) ** 3).astype(np.float32)
    return sureness
