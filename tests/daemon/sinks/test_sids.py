from dataclasses import replace

import pytest
from destinations import VHF, record, sids_server, sinks_for, tally
from processes import free_port, wait_until

from pfdemod.daemon.sinks.settings import SidsSettings
from pfdemod.receiver.output import Alternative

MARCH = 1_772_600_767_250 * 10**6


def beacon(data=b"\xab\x01", **facts):
    return record(data, "usp", **{"utc_ns": MARCH, "norad": 43804} | facts)


def station(url, callsign="N0CALL"):
    return sinks_for(sids=SidsSettings(url, callsign, -0.00001, -3.25))


def test_the_form_is_as_satnogs_db_reads_it():
    """It takes any letter in a coordinate for its side, so 1e-05 would be refused."""
    with sids_server() as (url, taken), station(url, "Ünï &frame=00") as sinks:
        sinks.send(VHF, beacon())
        tally(sinks, delivered=1)
    assert taken[0].pop("version").startswith("pfdemod ")
    assert taken == [
        {
            "noradID": "43804",
            "source": "Ünï &frame=00",
            "timestamp": "2026-03-04T05:06:07.250Z",
            "frame": "AB01",
            "locator": "longLat",
            "latitude": "0.000010S",
            "longitude": "3.250000W",
        }
    ]


def test_only_sure_frames_of_a_satellite_with_a_true_time_are_submitted(caplog):
    doubtful = beacon(alternatives=(Alternative(b"\1", "geoscan"),))
    undated = beacon(utc_ns=None), replace(beacon(), is_dated_truly=False)
    with sids_server() as (url, taken), station(url) as sinks:
        for each in beacon(norad=None), doubtful, *undated, beacon(b"\7"):
            sinks.send(VHF, each)
        tally(sinks, delivered=1, dropped=2)
    assert [form["frame"] for form in taken] == ["07"]
    assert "in doubt" in caplog.text
    assert "--start-time" in caplog.text


def test_the_server_is_absent_then_fails_and_then_takes_each_frame_once():
    port, statuses = free_port(), [429, 503]
    with station(f"http://127.0.0.1:{port}/") as sinks:
        for number in range(3):
            sinks.send(VHF, beacon(bytes([number])))
        tally(sinks, waiting=3, failure="Connection refused")
        assert sinks.health()["undelivered_frames"] == 3
        with sids_server(port, lambda _: statuses.pop() if statuses else 201) as (_, taken):
            tally(sinks, delivered=3, failure=None)
    assert sorted(form["frame"] for form in taken) == ["00", "01", "02"]


@pytest.mark.parametrize(("status", "dropped"), [(400, 1), (500, 0)])
def test_a_frame_that_the_server_never_takes_holds_up_no_other(status, dropped, caplog):
    with sids_server(answer=lambda form: status if form["frame"] == "00" else 201) as (url, _):
        with station(url) as sinks:
            sinks.send(VHF, beacon(b"\0"))
            sinks.send(VHF, beacon())
            tally(sinks, delivered=1, dropped=dropped)
        assert not sinks.close()
    assert ("Invalid coordinates" in caplog.text) == bool(dropped)


def test_a_redirection_is_no_success(caplog):
    with sids_server(answer=lambda _: 301) as (url, _), station(url) as sinks:
        sinks.send(VHF, beacon())
        wait_until(lambda: "301, and points to '/elsewhere/'" in caplog.text)
        tally(sinks, delivered=0, waiting=1)
