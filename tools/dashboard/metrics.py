"""The streams' stats as Prometheus metrics, in base units."""

import time
from collections.abc import Iterable, Iterator, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pfdemod.tools.watch.station import Station
from pfdemod.tools.watch.streams import Stream, as_number

STATES = ("untrained", "acquiring", "locked", "no-signal", "unknown", "stalled", "ended", "rejected")

# stats key: (metric name, help). A stream has those that its stats give.
COUNTERS = {
    "symbols": ("symbols", "Symbols decided."),
    "known": ("known_symbols", "Symbols learned from."),
    "fallback": ("fallback_symbols", "Symbols decided by k-NN."),
    "invalid": ("invalid_symbols", "Symbols that were not finite."),
    "changes": ("channel_changes", "Times that the channel changed abruptly."),
    "drifts": ("channel_drifts", "Times that drift shortened the window."),
    "sync_losses": ("sync_losses", "Times that the sync word was lost."),
    "repaired": ("repaired_frames", "Frames whose CRC held only after repair."),
    "uncovered": ("uncovered_frames", "Frames found beneath other frames."),
    "gaps": ("gaps", "Gaps in the input."),
    "lost": ("lost_inputs", "Symbols, samples or images lost in gaps."),
    "dropped": ("dropped_inputs", "Input dropped because it came faster than it could be handled."),
    "restarts": ("sender_restarts", "Times that the sender began again."),
    "rejected": ("rejected_messages", "Malformed messages."),
    "frames": ("frames", "Valid frames received, or GDV frames answered."),
    "errors": ("gdv_error_frames", "GDV frames that could not be analysed."),
    "unknown": ("gdv_unknown_frames", "GDV frames unlike any trained class."),
}
GAUGES = {
    "p_star": ("p_star_ratio", "P*: the share of recent known symbols that were decided rightly."),
    "p_star_low": ("p_star_low_ratio", "The lower end of P*'s 95% interval."),
    "p_star_high": ("p_star_high_ratio", "The upper end of P*'s 95% interval."),
    "p_star_n": ("p_star_symbols", "Known symbols behind P*."),
    "p_star_age": ("p_star_age_symbols", "Symbols since the last known one."),
    "p_implied": ("p_implied_ratio", "The accuracy that the llr values imply."),
    "separation_db": ("separation_decibels", "Distance between the class means, over the noise."),
    "snr_db": ("snr_decibels", "The SNR of the signal that was last heard."),
    "carrier": ("carrier_hertz", "Its offset from the centre."),
    "baud": ("baud_hertz", "Its symbol rate."),
    "window_used": ("window_used_symbols", "Known symbols in use."),
    "rate": ("rate_hertz", "Symbols or images a second."),
    "queued_bytes": ("queued_bytes", "Input that waits to be handled."),
}
DAEMON_COUNTERS = {
    "rejected": ("rejected_messages", "Messages rejected on arrival, those of no stream included."),
    "refused_clients": ("refused_clients", "Connections refused for their key."),
    "overruns": ("output_overruns", "Times that a subscriber read too slowly, and lost messages."),
    "unnamed_bursts": ("unnamed_bursts", "Sensors' bursts on which rtl_433 failed twice."),
}
DAEMON_GAUGES = {
    "unwritten_frames": ("unwritten_frames", "Frames that wait or were lost because writing fails."),
}

DESTINATION_METRICS = {
    "failure": (GaugeMetricFamily, "failing", "1 while the destination takes no frames."),
    "waiting": (GaugeMetricFamily, "waiting_frames", "Frames that wait because it fails."),
    "delivered": (CounterMetricFamily, "delivered_frames", "Frames that it has taken."),
    "dropped": (CounterMetricFamily, "dropped_frames", "Frames that it will never get."),
}

# Whose it is, the values of the labels after source and stream, and the metric's value.
Sample = tuple[Stream, Sequence[str], float | None]


class StationCollector(Collector):
    """A stale stream reports only that it is down: its last values would pass for current ones."""

    def __init__(self, station: Station) -> None:
        self._station = station

    def collect(self) -> Iterator[Metric]:
        now = time.monotonic()
        known = self._station.streams.current(now)
        live = [stream for stream in known if not stream.is_stale(now)]
        yield from self._overall(now)
        yield from self._destinations(now)
        up = ((stream, (), float(not stream.is_stale(now))) for stream in known)
        yield _family(GaugeMetricFamily, "stream_up", "1 while the stream's stats keep coming.", up)
        yield _family(GaugeMetricFamily, "state", "1 for the stream's state.", _states(live, now), "state")
        text = "1 for each trouble that the page names."
        yield _family(GaugeMetricFamily, "trouble", text, self._troubles(live, now), "kind", "level")
        ages = ((stream, (), stream.heard_age(now)) for stream in live)
        yield _family(GaugeMetricFamily, "heard_age_seconds", "Time since a signal was last heard.", ages)
        yield _family(GaugeMetricFamily, "level_decibels", "Power in a channel.", _levels(live), "channel")
        yield _family(
            GaugeMetricFamily, "gdv_score", "The last GDV frame's score.", _by_key(live, "scores"), "label"
        )
        text = "Input from which this kind of interference was removed."
        yield _family(CounterMetricFamily, "cleaned_seconds", text, _by_key(live, "cleaned_seconds"), "kind")
        for kind, table in (GaugeMetricFamily, GAUGES), (CounterMetricFamily, COUNTERS):
            for key, (name, text) in table.items():
                yield _family(kind, name, text, ((stream, (), stream.number(key)) for stream in live))

    def _overall(self, now: float) -> Iterator[Metric]:
        daemons = {source: self._station.health(source, now) for source in self._station.sources}
        up = GaugeMetricFamily("pfdemod_daemon_up", "1 while the daemon reports.", labels=["source"])
        for source, health in daemons.items():
            up.add_metric([source], float(health is not None))
        yield up
        for kind, table in (GaugeMetricFamily, DAEMON_GAUGES), (CounterMetricFamily, DAEMON_COUNTERS):
            for key, (name, text) in table.items():
                family = kind(f"pfdemod_daemon_{name}", text, labels=["source"])
                for source, health in daemons.items():
                    if health and (value := health.number(key)) is not None:
                        family.add_metric([source], value)
                yield family
        text = "Stats messages passed over because too many streams were known."
        ignored = self._station.streams.turned_away
        yield CounterMetricFamily("pfdemod_dashboard_ignored_messages", text, ignored)

    def _destinations(self, now: float) -> Iterator[Metric]:
        routes = self._station.routes(now)
        for key, (kind, name, text) in DESTINATION_METRICS.items():
            family = kind(f"pfdemod_destination_{name}", text, labels=["source", "destination"])
            for source, _, destination, _ in routes:
                value = getattr(destination, key)
                family.add_metric(
                    [source, destination.name], float(bool(value)) if key == "failure" else value
                )
            yield family

    def _troubles(self, streams: Sequence[Stream], now: float) -> Iterator[Sample]:
        for stream in streams:
            for trouble in self._station.troubles(stream, now):
                yield stream, [trouble.kind, trouble.level], 1


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    text: str,
    samples: Iterable[Sample],
    *labels: str,
) -> Metric:
    family = kind(f"pfdemod_{name}", text, labels=["source", "stream", *labels])
    for stream, label_values, value in samples:
        if value is not None:
            family.add_metric([*stream.key, *label_values], value)
    return family


def _states(streams: Sequence[Stream], now: float) -> Iterator[Sample]:
    for stream in streams:
        current = stream.state(now)
        for state in dict.fromkeys((*STATES, current)):
            yield stream, [state], float(state == current)


def _levels(streams: Sequence[Stream]) -> Iterator[Sample]:
    for stream in streams:
        if isinstance(levels := stream.stats.get("level_db"), list):
            for channel, level in enumerate(levels, start=1):
                yield stream, [str(channel)], as_number(level)


def _by_key(streams: Sequence[Stream], key: str) -> Iterator[Sample]:
    for stream in streams:
        if isinstance(values := stream.stats.get(key), dict):
            for label, value in values.items():
                yield stream, [label], as_number(value)
