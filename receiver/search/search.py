"""A stream of which nothing need be known. A front detects its emissions, and listeners read them."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfdemod.core.decision.demodulator import Demodulator
from pfdemod.core.detect.emission import Emission
from pfdemod.core.errors import SettingsError
from pfdemod.core.threads import map_on_cores
from pfdemod.protocols.hints import Hint, HintKind, hint_stats
from pfdemod.receiver.band.band import Band
from pfdemod.receiver.band.delivery import Delivery, Front, Look, Tuning
from pfdemod.receiver.band.whole import Whole
from pfdemod.receiver.decoder import Decoder
from pfdemod.receiver.link import silence
from pfdemod.receiver.link.hints import NOW
from pfdemod.receiver.link.link import as_samples
from pfdemod.receiver.link.segments import MARGIN
from pfdemod.receiver.link.tuner import Tuner
from pfdemod.receiver.mode import Mode
from pfdemod.receiver.output import Frame, Reception, Signal, nothing
from pfdemod.receiver.search.hints import OVERLOADED, hint_for
from pfdemod.receiver.search.ledger import Ledger, is_believed
from pfdemod.receiver.search.listener import Listener
from pfdemod.receiver.search.repertoire import Repertoire
from pfdemod.receiver.search.scheduler import Scheduler
from pfdemod.receiver.search.source import Source
from pfdemod.receiver.search.trial import Trial
from pfdemod.receiver.search.turn import Turn
from pfdemod.receiver.sensors.burst import Namer
from pfdemod.receiver.sensors.described import namer_for
from pfdemod.receiver.sensors.sensors import Sensors
from pfdemod.receiver.settings import MAX_BAND_RATE, ReceiverSettings

BRIDGED_SECONDS = 0.005  # the longest gap that is filled in


class _Post(NamedTuple):
    """A channel, its listener, and the source that it last heard."""

    tuning: Tuning
    listener: Listener
    source: Source


class Search(Decoder):
    """Its receptions carry frames, and no bits. A step's results are entered in a fixed order, whatever the
    threads on which its channels ran.
    """

    def __init__(self, settings: ReceiverSettings, index: int, namer: Namer) -> None:
        rate, channels = settings.sample_rate, settings.channels
        if not rate or rate > MAX_BAND_RATE:
            raise SettingsError(
                f"searching for a signal needs a sample_rate, of at most {MAX_BAND_RATE:,.0f}"
            )
        self._rate, self._channels, self.demodulator = rate, channels, Demodulator(blind=True)
        self._input = Tuner(rate, rate, channels)  # at this baud it only makes floats of the samples
        self._front: Front = Band(rate, settings.carrier) if channels == 2 else Whole(rate, channels)
        self._repertoire, self._scheduler, self._ledger = Repertoire(settings), Scheduler(), Ledger(rate)
        self._posts: dict[int, _Post] = {}
        self._attended: dict[Mode, float] = {}  # and for how many more seconds
        self._sensors = None
        if settings.hears_sensors:
            self._sensors = Sensors(rate, settings.modulation, namer, self._ledger, self._scheduler)
        elif described := namer_for(settings.framings):
            self._sensors = Sensors(rate, "fsk", described, self._ledger, self._scheduler)
        self._silence = silence.Silence()
        self._state, self._active, self._ignored = "untrained", 0, 0
        self._ignored_seconds = self._undone_seconds = self._overloaded_for = 0.0
        self._begin(index)

    def process(self, samples: ArrayLike, labels: ArrayLike | None) -> Reception:
        reals = as_samples(samples, labels, self._channels)
        self._silence.see(reals, len(reals) / self._rate)
        return self._reception(self._push(reals))

    def flush(self) -> Reception:
        return self._reception(self._drain(self._index))

    def peek(self, since: int) -> list[Frame]:
        """Copies of the front and the listeners are flushed, and nothing is entered anywhere."""
        hopeless = {number for number, post in self._posts.items() if post.listener.is_hopeless}
        posts = deepcopy({number: post for number, post in self._posts.items() if number not in hopeless})
        frames: list[Frame] = []
        for look in deepcopy(self._front).flush():
            deliveries = [each for each in look.deliveries if each.tuning.number not in hopeless]
            for post, turn in self._hear(deliveries, posts, self._ledger.find):
                found = (frame for each in turn.findings for frame in each.frames)
                frames += (
                    post.tuning.outward(post.source.settled(each))
                    for each in found
                    if each.data and is_believed(each, post.source)
                )
        frames = [each for each in frames if each.input_stop > since - MARGIN * self._rate / (each.baud or 1)]
        self._state = "locked" if frames else self._state
        return sorted(frames, key=lambda frame: (frame.input_index, -frame.evidence))

    def skip(self, n: int) -> list[Frame]:
        if n <= BRIDGED_SECONDS * self._rate:
            return self._push(np.zeros((n, self._channels), np.float32))
        return self._drain(self._index + n)

    def restart(self, index: int) -> list[Frame]:
        before, frames = self._index, self._drain(index)
        self._ledger.restart(index - before)
        return frames

    @property
    def state(self) -> str:
        return self._state

    @property
    def p_star(self) -> float | None:
        framer = lead[1].chain.framer if (lead := self._lead()) else None
        return framer.p_star if framer else None

    def attend(self, mode: Mode, seconds: float) -> None:
        bare = Mode(mode.modulation, mode.baud)
        self._attended[bare] = max(self._attended.get(bare, 0), seconds)

    def signals(self) -> list[Signal]:
        return self._ledger.signals(self._index)

    def stats(self) -> dict[str, Any]:
        stats, signals = self.demodulator.stats(), self.signals()
        if lead := self._lead():
            tuning, chain = lead[0], lead[1].chain
            stats |= chain.stats(tuning.path[-1][1]) | (chain.framer.accuracy() if chain.framer else {})
        if self._channels == 2:
            stats |= {"active_signals": self._active, "ignored_signals": self._ignored}
            stats["ignored_seconds"] = round(self._ignored_seconds, 2)
        stats |= {"undone_seconds": round(self._undone_seconds, 2), "invalid": self._input.invalid}
        return stats | {"signals": list(map(asdict, signals))} | hint_stats(self._hint(signals))

    def _lead(self) -> tuple[Tuning, Trial] | None:
        """The trial that gave the last frame; or else one that hears a signal."""
        hearing = [
            (post.tuning.outer(trial.framed[-1].stop) if trial.framed else -1, post.tuning, trial)
            for post in self._posts.values()
            for trial in post.listener.trials
            if trial.framed or trial.is_present
        ]
        return max(hearing, key=lambda each: each[0])[1:] if hearing else None

    def _hint(self, signals: list[Signal]) -> Hint | None:
        if self._silence:
            return Hint(HintKind.SILENT, f"{silence.HINT} {silence.CURE}")
        return OVERLOADED if self._overloaded_for > 0 else hint_for(signals, self._repertoire)

    def _begin(self, index: int) -> None:
        self._index = self._looked_to = index
        self._front.begin(index)

    def _push(self, reals: NDArray[Any]) -> list[Frame]:
        self._index += len(reals)
        return self._take(look for floats in self._input.push(reals) for look in self._front.push(floats))

    def _drain(self, next_index: int) -> list[Frame]:
        frames = self._take(self._front.flush())
        self._begin(next_index)
        return frames

    def _reception(self, frames: list[Frame]) -> Reception:
        reception = nothing(0, self._index)
        reception.frames.extend(frames)
        return reception

    def _take(self, looks: Iterable[Look]) -> list[Frame]:
        return [frame for look in looks for frame in self._step(look)]

    def _step(self, look: Look) -> list[Frame]:
        seconds, self._looked_to = (look.stop - self._looked_to) / self._rate, look.stop
        sources = {emission: self._ledger.enter(emission) for emission in look.emissions}
        turns = self._hear(look.deliveries, self._posts, sources.__getitem__)
        frames = [frame for post, turn in turns for frame in self._enter(post, turn)]
        frames += self._sensors.see(look) if self._sensors else []
        self._scheduler.advance(seconds)
        self._attended = {mode: left - seconds for mode, left in self._attended.items() if left > seconds}
        undone = sum(turn.has_left_work for _, turn in turns)
        self._active, self._ignored = len(self._posts), look.ignored
        self._ignored_seconds += look.ignored * seconds
        self._undone_seconds += undone * seconds
        self._overloaded_for = NOW if undone or look.ignored else self._overloaded_for - seconds
        is_present = any(trial.is_present for post in self._posts.values() for trial in post.listener.trials)
        self._state = "locked" if frames or is_present else "no-signal"
        return sorted(frames, key=lambda frame: frame.input_index)

    def _hear(
        self, deliveries: list[Delivery], posts: dict[int, _Post], source_of: Callable[[Emission], Source]
    ) -> list[tuple[_Post, Turn]]:
        """The strongest first, since a frame that several channels hear belongs to that one."""
        work = []
        for each in deliveries:
            post = posts.pop(each.tuning.number, None)
            if emission := max(each.emissions, key=lambda emission: emission.energy, default=None):
                listener = post.listener if post else Listener(self._repertoire, each.tuning.rate)
                post = _Post(each.tuning, listener, source_of(emission))
            elif not post:
                listener = Listener(self._repertoire, each.tuning.rate)
                post = _Post(each.tuning, listener, self._ledger.find(Emission(0, 0)))
            work.append((post := post._replace(tuning=each.tuning), each))
            if not each.is_last:
                posts[each.tuning.number] = post
        work.sort(key=lambda pair: -(pair[0].source.emission.level or 0))

        def hear(pair: tuple[_Post, Delivery]) -> tuple[_Post, Turn]:
            post, (tuning, samples, emissions, is_last) = pair
            turn = Turn(post.source, self._ledger.met, self._scheduler, is_last, list(self._attended))
            post.listener.hear(samples, list(map(tuning.inward, emissions)), turn)
            return post, turn

        return map_on_cores(hear, work, self._scheduler.is_busy)

    def _enter(self, post: _Post, turn: Turn) -> list[Frame]:
        """Where several modems have read a frame, the one with the most open eye is the true one."""
        tuning, _, source = post
        found = [(frame, each) for each in turn.findings for frame in each.frames]
        frames, gainers = list[Frame](), set()
        for frame, each in sorted(found, key=lambda pair: -(pair[0].snr_db or 0)):
            admitted = self._ledger.admit(tuning.outward(frame), each.mode, source)
            frames += (frame for frame in admitted if frame.data)  # the others only name a private signal
            gainers.update([each.job] if admitted else [])
        for job, mode, cost, _, eyes, runs in turn.findings:
            if self._overhearer:
                for run in runs:
                    self._overhearer(run._replace(soft=tuning.placed(run.soft)))
            self._scheduler.charge(job, cost, job in gainers)
            for span, measures, bits in eyes:
                placed = measures._replace(carrier=tuning.hertz(measures.carrier, span.start))
                source.add_eye(mode, placed, range(tuning.outer(span.start), tuning.outer(span.stop)), bits)
        for job, cost in turn.surveys:
            self._scheduler.charge(job, cost, has_gained=False)
        self._front.hold(tuning.number, source.awaited_until)
        source.is_on_off |= turn.is_on_off
        for span in turn.clocked:
            source.clocked = range(tuning.outer(span.start), tuning.outer(span.stop))
        for span in turn.barren:
            self._front.dismiss(tuning.outer(span.start), tuning.outer(span.stop))
        return frames
