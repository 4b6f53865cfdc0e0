"""What is wrong with a stream or a daemon, in words for its operator."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Literal, NamedTuple

from pfdemod.protocols.hints import HintKind
from pfdemod.tools.watch.destinations import Destination, destinations_in
from pfdemod.tools.watch.streams import Stream

Level = Literal["fault", "warning"]

HOPELESS_P_STAR = 0.9  # about where codes of rate 1/2 give up
GRAVE_LOSS = 0.01  # of the input
COMPLAINT_SECONDS = 3.0  # a sound packet's flags come before its frame, and bring a hint for a moment
LOCK_SECONDS = 30.0  # to wait for training or a sync word


class Kind(StrEnum):
    """Its value is shown, and labels a metric."""

    NO_DAEMON = "no daemon"
    DAEMON_DOWN = "daemon down"
    RESTARTING = "restarting"
    RESTARTED = "restarted"
    FRAMES_NOT_KEPT = "frames not kept"
    NOT_DELIVERING = "not delivering"
    FRAMES_DROPPED = "frames dropped"
    REFUSED_KEYS = "refused keys"
    SLOW_SUBSCRIBER = "slow subscriber"
    TOO_MANY = "too many"
    STALE = "stale"
    STALLED = "stalled"
    REJECTED = "rejected"
    SILENT_INPUT = "silent input"
    NOT_DECODING = "not decoding"
    OVERLOADED = "overloaded"
    OTHER_HINT = "hint"
    NO_SIGNAL = "no-signal"
    NO_LOCK = "no lock"
    UNKNOWN = "unknown"
    LOW_P_STAR = "low P*"
    LOSING_INPUT = "losing input"
    BAD_MESSAGES = "bad messages"
    BAD_SAMPLES = "bad samples"
    BAD_FRAMES = "bad frames"


class Trouble(NamedTuple):
    level: Level
    kind: Kind
    text: str


_COMPLAINTS: dict[str | None, tuple[Level, Kind]] = {
    HintKind.SILENT: ("fault", Kind.SILENT_INPUT),
    HintKind.UNDECODED: ("fault", Kind.NOT_DECODING),
    HintKind.WAS_UNDECODED: ("warning", Kind.NOT_DECODING),
    HintKind.OVERLOADED: ("warning", Kind.OVERLOADED),
}
# counter: the kind of trouble, and what its rise means
_STREAM_COUNTS = {
    "rejected": (
        Kind.BAD_MESSAGES,
        "Messages rejected in the last minute: {:,.0f}. The daemon's log says why.",
    ),
    "invalid": (Kind.BAD_SAMPLES, "Samples that were no finite number in the last minute: {:,.0f}."),
    "errors": (Kind.BAD_FRAMES, "Frames that could not be analysed in the last minute: {:,.0f}."),
}
_DAEMON_COUNTS = {
    "restarts": (
        Kind.RESTARTED,
        "Restarts in the last minute: {:,.0f}. If nobody asked for that, see its log.",
    ),
    "rejected": _STREAM_COUNTS["rejected"],
    "refused_clients": (Kind.REFUSED_KEYS, "Connections refused for their key in the last minute: {:,.0f}."),
    "overruns": (Kind.SLOW_SUBSCRIBER, "Times in the last minute that a subscriber lost messages: {:,.0f}."),
}


def of_stream(stream: Stream, now: float, min_p_star: float) -> list[Trouble]:
    """The gravest first."""
    if stream.state(now) == "stale":
        return [
            Trouble("warning", Kind.STALE, f"Its daemon last reported it {span(now - stream.heard)} ago.")
        ]
    found = [
        *_of_input(stream, now),
        *_of_losses(stream, now),
        *_of_accuracy(stream, now, min_p_star),
        *_of_counts(stream, now, _STREAM_COUNTS),
    ]
    return sorted(found, key=lambda trouble: trouble.level != "fault")


def of_daemon(health: Stream, now: float) -> list[Trouble]:
    if health.is_stale(now):
        text = f"It has been silent for {span(now - health.heard)}. Check that it runs, and its log."
        return [Trouble("fault", Kind.DAEMON_DOWN, text)]
    found = list(_of_counts(health, now, _DAEMON_COUNTS))
    unwritten = health.number("unwritten_frames")  # not a total: it falls once the disk has room
    is_named = any(
        each.failure and each.waiting + each.dropped == unwritten for each in destinations_in(health.stats)
    )
    if unwritten and not is_named:
        text = f"Frames that could not be written: {unwritten:,.0f}. Check the disk, and the daemon's log."
        found.insert(0, Trouble("warning", Kind.FRAMES_NOT_KEPT, text))
    return found


def of_destination(destination: Destination, health: Stream, now: float) -> Trouble | None:
    """Frames that only wait may yet get there."""
    dropped = health.recent.rise(destination.drop_counter, now)
    lost = f"Frames dropped in the last minute: {dropped:,.0f}."
    if not destination.failure:
        return (
            Trouble("warning", Kind.FRAMES_DROPPED, f"{lost} The daemon's log says why.") if dropped else None
        )
    text = f"{_as_sentence(destination.failure).rstrip('.')}. Frames waiting: {destination.waiting:,}."
    if dropped:
        return Trouble("fault", Kind.NOT_DELIVERING, f"{text} {lost}")
    return Trouble("warning", Kind.NOT_DELIVERING, text)


def span(seconds: float) -> str:
    for size, unit in (86_400, "d"), (3600, "h"), (60, "min"):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


def _of_input(stream: Stream, now: float) -> Iterator[Trouble]:
    state, hint, hint_kind = (
        stream.state(now),
        _as_sentence(stream.text("hint") or ""),
        stream.text("hint_kind"),
    )
    if state == "ended":
        # Its hint is that of its last moment, which matters only if it explains why nothing came of it.
        if hint_kind in (HintKind.UNDECODED, HintKind.WAS_UNDECODED) and not stream.number("frames"):
            yield Trouble("warning", Kind.NOT_DECODING, f"It ended without a frame. {hint}")
    elif state == "stalled":
        cause = hint if hint_kind == HintKind.NO_INPUT else "Check the radio or the sender."
        yield Trouble("fault", Kind.STALLED, f"No input is coming. {cause}")
    elif state == "rejected":
        yield Trouble("fault", Kind.REJECTED, hint or "None of its messages can be used.")
    elif stream.complaint and now - stream.last_calm > COMPLAINT_SECONDS:
        yield Trouble(*_COMPLAINTS.get(hint_kind, ("warning", Kind.OTHER_HINT)), hint)
    elif state == "locked" or stream.carries_packets:
        return
    elif state == "no-signal":
        lost = "The frames show no corona." if stream.is_gdv else "Its decisions cannot be trusted."
        yield Trouble("fault", Kind.NO_SIGNAL, hint or lost)
    elif stream.is_gdv:
        yield Trouble("warning", Kind.UNKNOWN, "Its frames are unlike any trained class.")
    elif now - stream.last_lock > LOCK_SECONDS:
        check = "Check --sync and --frame." if state == "acquiring" else "It needs known symbols, or --blind."
        yield Trouble(
            "warning", Kind.NO_LOCK, f"It has not locked for {span(now - stream.last_lock)}. {check}"
        )


def _of_losses(stream: Stream, now: float) -> Iterator[Trouble]:
    lost, dropped, handled = (stream.recent.rise(key, now) for key in ("lost", "dropped", "handled"))
    if lost:
        share = lost / (lost + max(handled, 0))
        cause = "The daemon cannot keep up." if dropped else "Check the sender and the network."
        amount = f"{share:.0%}" if share >= GRAVE_LOSS else f"Under {GRAVE_LOSS:.0%}"
        text = f"{amount} of its input was lost in the last minute. {cause}"
        yield Trouble("fault" if share >= GRAVE_LOSS else "warning", Kind.LOSING_INPUT, text)


def _of_accuracy(stream: Stream, now: float, min_p_star: float) -> Iterator[Trouble]:
    """By the interval's upper end, so that a few unlucky symbols raise nothing."""
    if (p_star := stream.p_star(now)) is None or stream.state(now) != "locked":
        return
    if (at_most := stream.number("p_star_high") or p_star) < min_p_star:
        text = f"P* is {p_star:.4f}: {1 - p_star:.1%} of known symbols are decided wrongly."
        level: Level = "fault" if at_most < HOPELESS_P_STAR else "warning"
        yield Trouble(level, Kind.LOW_P_STAR, f"{text} The signal is weak or disturbed.")


def _of_counts(stream: Stream, now: float, counts: dict[str, tuple[Kind, str]]) -> Iterator[Trouble]:
    for key, (kind, text) in counts.items():
        if (rise := stream.recent.rise(key, now)) and stream.state(now) != key:
            yield Trouble("warning", kind, text.format(rise))


def _as_sentence(hint: str) -> str:
    return hint[:1].upper() + hint[1:]
