"""Several radios that hear one transmitter, and share no clock, as one receiver."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from pfdemod.core.errors import SettingsError
from pfdemod.receiver.combining.clocks import Clocks
from pfdemod.receiver.combining.copies import Copies
from pfdemod.receiver.combining.joins import Heard, Joins
from pfdemod.receiver.combining.member import Member
from pfdemod.receiver.combining.quieted import Quieted
from pfdemod.receiver.combining.tapped import Report, Tapped
from pfdemod.receiver.combining.tracks import MOST_SECONDS
from pfdemod.receiver.link.run import Run
from pfdemod.receiver.output import Frame
from pfdemod.receiver.receiver import Receiver, settings_of
from pfdemod.receiver.sensors.burst import Namer, repeated_rows
from pfdemod.receiver.settings import COMBINING_NEEDS, MOST_COMBINED, ReceiverSettings

# Seconds. For how long a frame of live inputs waits for its copies, and how far apart those may arrive
LIVE_PATIENCE, LIVE_SKEW = 1, 10
ATTEND_A_GUESS, ATTEND_A_FRAME = 2, 60  # for how long the other inputs then listen for that mode

Give = Callable[[list[Frame]], None]


class Combiner:
    """Gives each frame once: what any input reads alone, and what only several can read together.

        combiner = Combiner(frames.extend)
        roof = combiner.add("roof", sample_rate=48_000, channels=1)
        garden = combiner.add("garden", sample_rate=240_000, channels=2)

    Use those like any `Receiver`, each in one thread, but their frames go to `give`. With `is_live`, samples
    that come at the same time were taken at about the same time, and no frame waits long.
    """

    def __init__(self, give: Give = lambda frames: None, *, is_live: bool = False) -> None:
        self._give = give
        self._patience, self._skew = (LIVE_PATIENCE, LIVE_SKEW) if is_live else (MOST_SECONDS, MOST_SECONDS)
        self._members: dict[str, Member] = {}
        self._receivers: dict[str, Tapped] = {}
        self._quieted: dict[str, Quieted] = {}
        self._clocks, self._copies = Clocks(), Copies(self._translate)
        self._joins = Joins(self._clocks)
        self._now, self._is_live = 0.0, is_live  # the group's time is that of whichever input is furthest
        self._frames = self._joint_frames = 0
        self._lock = threading.RLock()

    def add(self, name: str, **settings: Any) -> Receiver:
        """The settings are a `Receiver`'s."""
        return self.receiver(name, settings_of(settings), 0, repeated_rows, self._give)

    def receiver(
        self, name: str, settings: ReceiverSettings, index: int, namer: Namer, give: Give
    ) -> Receiver:
        """It replaces any other of this name. `give` takes the frames whose places count its samples."""
        if not settings.can_be_combined:
            raise SettingsError(f"combining {COMBINING_NEEDS}")
        with self._lock:
            if len({*self._members, name}) > MOST_COMBINED:
                raise SettingsError(f"at most {MOST_COMBINED} inputs can be combined")
            tapped: Tapped = Tapped(settings, index, namer, lambda report: self._take(name, tapped, report))
            self._receivers[name] = tapped
            self._admit(name, index, namer, give)
            return tapped

    def remove(self, name: str) -> None:
        """Its receiver has been flushed, and is used no more."""
        with self._lock:
            self._copies.forget(name, self._members)
            self._dismiss(name)
            del self._members[name], self._receivers[name]

    def furthest_behind(self, names: Iterable[str]) -> str:
        """The input to read next, so that recordings go through the same moments together."""
        with self._lock:
            return min(names, key=lambda name: self._moment(name, self._members[name].tracks.now))

    def stats(self) -> dict[str, Any]:
        with self._lock:
            inputs = {name: self._stats_of(member) for name, member in self._members.items()}
            counts = {"frames": self._frames, "joint_frames": self._joint_frames}
            return counts | {"p_star": self._joins.p_star, "inputs": inputs}

    def _stats_of(self, member: Member) -> dict[str, Any]:
        first, quieted = next(iter(self._members.values())), self._quieted.get(member.name)
        offset = self._clocks.translate(0, first.tracks, member.tracks)
        return {
            "frames": member.frames,
            "p_star": member.p_star,
            "offset": offset and round(offset[0], 4),
            "cancelled_db": quieted and quieted.cancelled_db,
        }

    def _admit(self, name: str, index: int, namer: Namer, give: Give) -> None:
        settings, earlier = self._receivers[name].settings, self._members.get(name)
        self._dismiss(name)
        taken = {each.tracks.column for each in self._members.values() if each is not earlier}
        member = Member(
            name, min(set(range(MOST_COMBINED)) - taken), settings, index, self._now * self._is_live
        )
        self._members[name], member.give, member.frames = member, give, earlier.frames if earlier else 0
        if member.recent:
            self._quieted[name] = Quieted(member, member.recent, settings, namer)

    def _dismiss(self, name: str) -> None:
        if member := self._members.get(name):
            member.tracks.cut()
            self._clocks.forget(member.tracks)
            self._quieted.pop(name, None)
            self._release(self._now, [])

    def _take(self, name: str, sender: Tapped, report: Report) -> None:
        with self._lock:
            member = self._members[name]
            member.frames += len(report.frames)
            if sender is self._receivers[name]:
                self._follow(member, report)
            self._enter(member, [replace(frame, inputs=(name,)) for frame in report.frames])
            for each in self._quieted.values():
                runs, frames = each.advance(self._members.values())
                self._join(each.member, runs)
                self._enter(each.member, frames)
            self._enter_joint(self._joins.advance())
            alive = (each for each in self._members.values() if each.moment > self._now - self._patience)
            is_parting = self._is_live and member.is_paused  # and may come back with another clock
            self._release(self._now, [each.name for each in alive if not (each.is_paused or is_parting)])
            if report.has_restarted:
                self._copies.forget(name, self._members)
                self._admit(name, report.stop, sender.namer, member.give)

    def _follow(self, member: Member, report: Report) -> None:
        if member.recent and report.samples is not None:
            member.recent.extend(report.stop - len(report.samples), report.samples)
        if member.is_paused and report.is_paused is False and self._is_live:
            member.origin = self._now - report.stop / member.rate
        member.is_paused = member.is_paused if report.is_paused is None else report.is_paused
        self._join(member, report.runs)
        member.tracks.now = report.stop / member.rate
        self._now = max(self._now, member.moment)
        if member.is_paused:
            member.tracks.cut()

    def _join(self, member: Member, runs: list[Run]) -> None:
        others = [each for each in self._members.values() if each is not member]
        for run in (run for run in runs if run.mode.framings):
            for other in others * run.is_likely:
                self._receivers[other.name].attended.append((run.mode, ATTEND_A_GUESS))
            self._enter_joint(self._joins.add(run, member.tracks, [each.tracks for each in others]))

    def _enter_joint(self, heard: Heard) -> None:
        members = {each.tracks.column: each for each in self._members.values()}
        for track, (frame, marks) in heard:
            if not members.keys() >= marks.keys():
                continue
            member = members[track.owner.column]
            names = tuple(dict.fromkeys((member.name, *(members[k].name for k in marks))))
            if track.owner is member.tracks and (
                frames := member.finished(replace(frame, inputs=names), track.mode)
            ):
                self._enter(member, frames)
                for k, each in marks.items():
                    members[k].add_marks(each)
                    self._receivers[members[k].name].attended.append((track.mode, ATTEND_A_FRAME))

    def _enter(self, member: Member, frames: list[Frame]) -> None:
        for frame in frames:
            member.add_frame(frame)
            start, length = (
                frame.input_index / member.rate,
                (frame.input_stop - frame.input_index) / member.rate,
            )
            self._copies.add(
                frame, (start, length), self._moment(member.name, start), self._now + self._patience
            )

    def _release(self, now: float, awaited: list[str]) -> None:
        for frame in self._copies.take(now, awaited):
            self._frames += 1
            self._joint_frames += frame.is_joint
            self._members[frame.inputs[0]].give([frame])

    def _moment(self, name: str, time: float) -> float:
        """The group's time, by way of the first input's clock where the offset is known."""
        first = next(iter(self._members.values()))
        return first.origin + self._translate(name, time, first.name)[0]

    def _translate(self, name: str, time: float, other: str) -> tuple[float, float]:
        ours, theirs = self._members[name], self._members[other]
        return self._clocks.translate(time, ours.tracks, theirs.tracks) or (
            time + ours.origin - theirs.origin,
            self._skew,
        )
