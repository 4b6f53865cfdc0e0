"""What the monitor and the dashboard call trouble. Time is given, so nothing here waits."""

import pytest
from scripted_daemon import BROKER, GDV, LOCKED, QUIET, RADIO, REFUSING, WEAK, WRONG_BAUD

from pfdemod.daemon.endpoints import GDV_RESULTS, RESULTS
from pfdemod.protocols.messages import Message
from pfdemod.tools.watch.station import Station
from pfdemod.tools.watch.streams import labels

HERE, THERE = "tcp://127.0.0.1:1", "tcp://127.0.0.1:2"
ENDED = {"state": "stalled", "ended": True}
NO_FRAME = QUIET | {"frames": 0}


def hinted(kind):
    """The words are no guide to the kind."""
    return {"hint": "no doubt there is something to say.", "hint_kind": kind}


def report(station, now, source=HERE, session=1, **streams):
    for name, stats in streams.items():
        station.take(Message("stats", name, stats, [], source), now)
    station.take(Message("health", "demodulator", {"overruns": 4, "session": session}, [], source), now)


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
        (QUIET | hinted("was-undecoded"), "idle", "quiet"),
        (NO_FRAME | hinted("was-undecoded"), "warning", "not decoding"),
        (QUIET | hinted("undecoded"), "fault", "not decoding"),
        (QUIET | hinted("silent"), "fault", "silent input"),
        (QUIET | hinted("unknown"), "idle", "quiet"),
        (RADIO | hinted("overloaded"), "warning", "overloaded"),
        (RADIO | hinted("of a later release"), "warning", "hint"),
        (QUIET | {"signals": [{"modulation": "carrier", "frames": 0, "heard_age": 0}]}, "idle", "quiet"),
        (RADIO | ENDED, "idle", "ended"),
        (LOCKED | ENDED, "idle", "ended"),
        (QUIET | hinted("silent") | ENDED, "idle", "ended"),
        (WRONG_BAUD | ENDED, "warning", "not decoding"),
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


@pytest.mark.parametrize(
    ("streams", "overall"),
    [
        ([RADIO, QUIET, LOCKED, RADIO | ENDED], ("good", "no problem")),
        ([], ("idle", "waiting")),
        ([NO_FRAME], ("idle", "no frame yet")),
        ([RADIO, NO_FRAME], ("idle", "no frame yet on 1 stream")),
        ([LOCKED | {"state": "acquiring"}], ("idle", "acquiring")),
        ([RADIO | ENDED], ("idle", "ended")),
        ([RADIO, WEAK], ("fault", "1 problem")),
    ],
)
def test_the_whole_is_good_only_once_every_stream_has_worked(streams, overall):
    station = Station([HERE], 0)
    report(station, 0, **{f"s{number}": stats for number, stats in enumerate(streams)})
    assert station.overall(0) == overall


@pytest.mark.parametrize(("kind", "text"), [("quiet", "Check the radio"), ("no-input", "No doubt")])
def test_a_stall_is_explained_only_by_its_own_cause(kind, text):
    (finding,) = watched(lambda now: QUIET | hinted(kind) | {"state": "stalled"})[0].findings(40)
    assert finding.trouble.text.startswith(f"No input is coming. {text}")


def test_a_recording_that_the_daemon_forgets_is_not_missed():
    station, _ = watched(lambda now: RADIO | ENDED)
    report(station, 100)
    assert named(station, 100) == []


def test_a_restart_shows_at_once_and_for_a_minute():
    station = Station([HERE, THERE], 0)
    report(station, 0, a=RADIO)
    report(station, 0, THERE, b=RADIO)
    station.take(Message("starting", "demodulator", {}, [], HERE), 1)
    assert named(station, 1) == [("127.0.0.1:1", "warning", "restarting")]
    assert [station.verdict(each, 1)[0] for each in station.streams.current(1)] == ["stale", "good"]
    for now, troubles in (2, [("127.0.0.1:1", "warning", "restarted")]), (63, []):
        report(station, now, session=2, a=RADIO)
        report(station, now, THERE, b=RADIO)
        assert named(station, now) == troubles


def test_a_daemon_that_says_goodbye_is_down_at_once():
    station = Station([HERE], 0)
    report(station, 0, a=RADIO)
    station.take(Message("stopping", "demodulator", {}, [], HERE), 0)
    assert named(station, 0) == [("127.0.0.1:1", "fault", "daemon down")]


def test_the_flags_before_a_first_frame_raise_no_alarm():
    flags = RADIO | hinted("undecoded")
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


def test_a_destination_is_trouble_while_it_fails_and_for_a_minute_after_a_drop():
    station = Station([HERE], 0)
    for now, facts, expected in (
        (0, BROKER, []),  # its drops are old
        (1, REFUSING, [("warning", "not delivering")]),
        (2, REFUSING | {"dropped": 5}, [("fault", "not delivering")]),
        (3, BROKER | {"dropped": 5}, [("warning", "frames dropped")]),
        (70, BROKER | {"dropped": 5}, []),
    ):
        station.take(Message("health", "demodulator", {"destinations": [facts]}, [], HERE), now)
        assert named(station, now) == [(BROKER["name"], *each) for each in expected]


def test_a_full_disk_is_one_trouble_under_the_name_of_its_file():
    station, log = Station([HERE], 0), REFUSING | {"name": "frames.jsonl"}
    station.take(
        Message("health", "demodulator", {"unwritten_frames": 20, "destinations": [log]}, [], HERE), 0
    )
    assert named(station, 0) == [("frames.jsonl", "warning", "not delivering")]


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


def test_only_a_signal_that_gives_frames_speaks_for_a_search():
    signals = [{"heard_age": 7, "frames": 1, "snr_db": 9}, {"heard_age": 0, "frames": 0, "snr_db": 30}, 3]
    _, stream = watched(lambda now: {"state": "locked", "signals": 99 * signals[1:2] + signals})
    assert (stream.heard_age(40), stream.snr_db()) == (7, 9)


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
