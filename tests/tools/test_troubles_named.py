"""What the monitor and the dashboard call trouble. Time is given, so nothing here waits."""

import pytest
from scripted_daemon import GDV, LOCKED, QUIET, RADIO, WEAK, WRONG_BAUD

from pfdemod.daemon.endpoints import GDV_RESULTS, RESULTS
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.station import Station
from pfdemod.tools.watch.streams import labels

HERE, THERE = "tcp://127.0.0.1:1", "tcp://127.0.0.1:2"
BETWEEN_PACKETS = "no fsk signal near 9600 baud. Earlier there was a signal, but not at 9600 baud."


def report(station, now, source=HERE, **streams):
    for name, stats in streams.items():
        station.take(Message("stats", name, stats, [], source), now)
    station.take(Message("health", "demodulator", {"overruns": 4}, [], source), now)


def named(station, now):
    return [(each.subject, each.trouble.level, each.trouble.kind) for each in station.findings(now)]


def watched(script, seconds=40, **options):
    """The station and its one stream, after `script` has given the stats of each second."""
    station = Station([HERE], 0, **options)
    for now in range(seconds + 1):
        report(station, now, a=script(now))
    return station, station.streams.current(seconds)[0]


@pytest.mark.parametrize(
    ("stats", "mood", "word"),
    [
        (LOCKED, "good", "locked"),
        (RADIO, "good", "receiving"),
        (QUIET | {"heard_age": 2}, "good", "receiving"),
        (GDV, "good", "locked"),
        (QUIET, "idle", "quiet"),
        (QUIET | {"state": "untrained", "frames": 0}, "idle", "no frame yet"),
        (RADIO | {"frames": 0}, "idle", "no frame yet"),
        (QUIET | {"hint": BETWEEN_PACKETS}, "idle", "quiet"),
        (QUIET | {"hint": BETWEEN_PACKETS, "frames": 0}, "warning", "not decoding"),
        (QUIET | {"hint": "the input is silent: every sample is the same."}, "fault", "silent input"),
        (WRONG_BAUD, "fault", "not decoding"),
        (WEAK, "fault", "low P*"),
        (LOCKED | {"p_star": 0.97, "p_star_high": 0.975}, "warning", "low P*"),
        (LOCKED | {"p_star": 0.97, "p_star_high": 0.995}, "good", "locked"),
        (LOCKED | {"state": "no-signal"}, "fault", "no-signal"),
        (LOCKED | {"state": "acquiring"}, "warning", "no lock"),
        (RADIO | {"state": "stalled"}, "fault", "stalled"),
        (RADIO | {"state": "rejected", "hint": "its messages are rejected: why"}, "fault", "rejected"),
        (GDV | {"state": "unknown"}, "warning", "unknown"),
    ],
)
def test_verdicts(stats, mood, word):
    station, stream = watched(lambda now: stats)
    assert station.verdict(stream, 40) == (mood, word)
    assert named(station, 40) == ([] if mood in ("good", "idle") else [("a", mood, word)])


def test_the_flags_before_a_first_frame_raise_no_alarm():
    flags = RADIO | {"hint": "there is a run of flags but no whole frame."}
    assert named(watched(lambda now: flags if now > 38 else QUIET)[0], 40) == []
    assert named(watched(lambda now: flags if now > 35 else QUIET)[0], 40) == [("a", "fault", "not decoding")]


def test_the_least_p_star_can_be_set():
    station, _ = watched(lambda now: WEAK, min_p_star=0.6)
    assert named(station, 40) == []


def test_a_loss_is_trouble_for_a_minute():
    def script(now):
        return LOCKED | {"lost": 96_000 * min(now, 20), "dropped": min(now, 20)}

    (finding,) = watched(script, 20)[0].findings(20)
    assert finding.trouble.text == "50% of its input was lost in the last minute. The daemon cannot keep up."
    assert named(watched(script, 70)[0], 70) == [("a", "fault", "losing input")]
    assert named(watched(script, 85)[0], 85) == []
    assert named(watched(lambda now: LOCKED | {"lost": now})[0], 40) == [("a", "warning", "losing input")]


def test_a_full_disk_is_trouble_for_as_long_as_frames_wait():
    station, trouble = Station([HERE], 0), [("127.0.0.1:1", "warning", "frames not kept")]
    for now, unwritten in (0, 3), (600, 3), (601, 0):
        station.take(Message("health", "demodulator", {"unwritten_frames": unwritten}, [], HERE), now)
        assert named(station, now) == (trouble if unwritten else [])


def test_a_dead_daemon_is_one_fault_for_as_long_as_it_is_dead():
    station = Station([HERE], 0)
    report(station, 0, a=LOCKED, b=WEAK)
    for now in 3.5, 700, 86_400:
        assert named(station, now) == [("127.0.0.1:1", "fault", "daemon down")]
    assert "silent for 11 min" in station.findings(700)[0].trouble.text
    report(station, 90_000)
    assert named(station, 90_000) == []


def test_a_daemon_may_take_its_time_to_start():
    station = Station([HERE], 0)
    assert (named(station, 5), station.waiting_for(5)) == ([], "Waiting for a daemon.")
    assert named(station, 11) == [("127.0.0.1:1", "fault", "no daemon")]
    station.take(Message("starting", "demodulator", {}, [], HERE), 200)
    assert named(station, 201) == []
    assert "is starting" in station.waiting_for(201)


def test_only_a_daemon_that_was_asked_for_is_missed():
    by_default, by_name = Station([RESULTS, GDV_RESULTS], 0), Station([RESULTS, THERE], 0)
    for station in by_default, by_name:
        report(station, 60, RESULTS)
    assert named(by_default, 60) == []
    assert named(by_name, 60) == [("127.0.0.1:2", "fault", "no daemon")]


def test_the_time_since_a_signal_runs_on_through_a_stall():
    _, stream = watched(lambda now: RADIO | {"heard_age": 2, "state": "locked" if now <= 10 else "stalled"})
    assert stream.heard_age(40) == 32
    assert watched(lambda now: QUIET | {"heard_age": None})[1].heard_age(40) is None
    assert watched(lambda now: {"state": "locked", "signals": [{"heard_age": 7}, 3]})[1].heard_age(40) == 7


@pytest.mark.parametrize(
    "old", [RADIO | {"state": "no-signal"}, LOCKED | {"state": "stalled"}, LOCKED | {"p_star_age": 10**6}]
)
def test_an_old_p_star_is_not_given(old):
    assert watched(lambda now: old)[1].p_star(40) is None


def test_names_sort_by_their_numbers_and_equal_ones_are_told_apart():
    station = Station([HERE, THERE], 0)
    report(station, 0, **dict.fromkeys(["rx-10", "rx-2", "Rx-3", "7"], LOCKED))
    report(station, 0, THERE, **{"rx-2": LOCKED})
    names = list(labels(station.streams.current(0)).values())
    assert names == ["7", "rx-2 @ 127.0.0.1:1", "rx-2 @ 127.0.0.1:2", "Rx-3", "rx-10"]
