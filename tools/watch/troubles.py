"""What is wrong with a stream or a daemon, in words for its operator."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pfdemod.tools.watch.streams import Stream

Level = Literal["fault", "warning"]

HOPELESS_P_STAR = 0.9  # about where codes of rate 1/2 give up
GRAVE_LOSS = 0.01  # of the input
COMPLAINT_SECONDS = 3.0  # a sound packet's flags come before its frame, and bring a hint for a moment
LOCK_SECONDS = 30.0  # to wait for training or a sync word

# counter: the kind of trouble, and what its rise means
_STREAM_COUNTS = {
    "rejected": ("bad messages", "Messages rejected in the last minute: {:,.0f}. The daemon's log says why."),
    "invalid": ("bad samples", "Samples that were no finite number in the last minute: {:,.0f}."),
    "errors": ("bad frames", "Frames that could not be analysed in the last minute: {:,.0f}."),
}
_STALL_CURE = "Check the radio or the sender."
_DAEMON_COUNTS = {
    "rejected": _STREAM_COUNTS["rejected"],
    "refused_clients": ("refused keys", "Connections refused for their key in the last minute: {:,.0f}."),
    "overruns": ("slow subscriber", "Times in the last minute that a subscriber lost messages: {:,.0f}."),
}


class Trouble(NamedTuple):
    level: Level
    kind: str  # a word or two, from a fixed set
    text: str


def of_stream(stream: Stream, now: float, min_p_star: float) -> list[Trouble]:
    """The gravest first."""
    if stream.is_stale(now):
        return [Trouble("warning", "stale", f"Its daemon last reported it {span(now - stream.heard)} ago.")]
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
        return [Trouble("fault", "daemon down", text)]
    found = list(_of_counts(health, now, _DAEMON_COUNTS))
    if unwritten := health.number("unwritten_frames"):  # not a total: it falls once the disk has room
        text = f"Frames that could not be written: {unwritten:,.0f}. Check the disk, and the daemon's log."
        found.insert(0, Trouble("warning", "frames not kept", text))
    return found


def span(seconds: float) -> str:
    for size, unit in (86_400, "d"), (3600, "h"), (60, "min"):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"


def _of_input(stream: Stream, now: float) -> Iterator[Trouble]:
    state, hint = stream.state(now), _as_sentence(stream.text("hint") or "")
    if state == "stalled":
        yield Trouble("fault", "stalled", f"No input is coming. {hint or _STALL_CURE}")
    elif state == "rejected":
        yield Trouble("fault", "rejected", hint or "None of its messages can be used.")
    elif hint.startswith("The input is silent"):
        yield Trouble("fault", "silent input", hint)
    elif stream.complaint and now - stream.last_calm > COMPLAINT_SECONDS:
        yield Trouble("fault" if hint.startswith("There is") else "warning", "not decoding", hint)
    elif state == "locked" or stream.carries_packets:
        return
    elif state == "no-signal":
        lost = "The frames show no corona." if stream.is_gdv else "Its decisions cannot be trusted."
        yield Trouble("fault", "no-signal", hint or lost)
    elif stream.is_gdv:
        yield Trouble("warning", "unknown", "Its frames are unlike any trained class.")
    elif now - stream.last_lock > LOCK_SECONDS:
        check = "Check --sync and --frame." if state == "acquiring" else "It needs known symbols, or --blind."
        yield Trouble("warning", "no lock", f"It has not locked for {span(now - stream.last_lock)}. {check}")


def _of_losses(stream: Stream, now: float) -> Iterator[Trouble]:
    lost, dropped, handled = (stream.recent.rise(key, now) for key in ("lost", "dropped", "handled"))
    if lost:
        share = lost / (lost + max(handled, 0))
        cause = "The daemon cannot keep up." if dropped else "Check the sender and the network."
        amount = f"{share:.0%}" if share >= GRAVE_LOSS else f"Under {GRAVE_LOSS:.0%}"
        text = f"{amount} of its input was lost in the last minute. {cause}"
        yield Trouble("fault" if share >= GRAVE_LOSS else "warning", "losing input", text)


def _of_accuracy(stream: Stream, now: float, min_p_star: float) -> Iterator[Trouble]:
    """By the interval's upper end, so that a few unlucky symbols raise nothing."""
    if (p_star := stream.p_star(now)) is None or stream.state(now) != "locked":
        return
    if (at_most := stream.number("p_star_high") or p_star) < min_p_star:
        text = f"P* is {p_star:.4f}: {1 - p_star:.1%} of known symbols are decided wrongly."
        level: Level = "fault" if at_most < HOPELESS_P_STAR else "warning"
        yield Trouble(level, "low P*", f"{text} The signal is weak or disturbed.")


def _of_counts(stream: Stream, now: float, counts: dict[str, tuple[str, str]]) -> Iterator[Trouble]:
    for key, (kind, text) in counts.items():
        if (rise := stream.recent.rise(key, now)) and stream.state(now) != key:
            yield Trouble("warning", kind, text.format(rise))


def _as_sentence(hint: str) -> str:
    return hint[:1].upper() + hint[1:]
