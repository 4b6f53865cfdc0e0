import threading

from destinations import VHF, record, sids_server, sinks_for, tally
from processes import wait_until

from pfdemod.daemon.sinks import courier
from pfdemod.daemon.sinks.courier import Courier, Destination
from pfdemod.daemon.sinks.settings import SidsSettings


class Listed(Destination):
    name, longest_pause = "list", 0.02

    def __init__(self):
        self.taken, self.error = [], OSError("it is down")

    def deliver(self, entries):
        if self.error:
            raise self.error
        self.taken += entries


def finished(carrier, patience=0):
    carrier.finish(patience)
    assert carrier.join(30)
    return carrier.undelivered


def test_what_waits_is_limited_keeps_its_order_and_the_rest_is_counted(monkeypatch, caplog):
    monkeypatch.setattr(courier, "MAX_WAITING_BYTES", 3)
    carrier = Courier(place := Listed())
    for entry in b"1 2 3 4 5".split():
        carrier.put(entry)
    wait_until(lambda: carrier.tally() == ("list", 0, 3, 2, "it is down"))
    place.error = None
    assert (finished(carrier, 30), place.taken) == (2, [b"1", b"2", b"3"])
    assert caplog.text.count("list: it is down. Frames wait in memory.") == 1


def test_it_gives_up_when_its_patience_ends():
    carrier = Courier(Listed())
    carrier.put(b"1")
    assert finished(carrier, 0.1) == 1


def test_what_has_gone_stale_is_dropped_and_the_failure_still_shows():
    place = Listed()
    place.shelf_life = 0.05
    carrier = Courier(place)
    carrier.put(b"old")
    wait_until(lambda: carrier.tally() == ("list", 0, 0, 1, "it is down"))
    assert finished(carrier) == 1


def test_a_fault_of_our_own_costs_only_its_frame(caplog):
    place = Listed()
    place.error = KeyError("oops")
    carrier = Courier(place)
    carrier.put(b"1")
    wait_until(lambda: carrier.tally().dropped)
    place.error = None
    carrier.put(b"2")
    assert (finished(carrier), place.taken) == (1, [b"2"])
    assert "internal error" in caplog.text


def test_a_destination_that_hangs_holds_up_neither_the_sender_nor_another(tmp_path):
    log, released = tmp_path / "log", threading.Event()
    with (
        sids_server(answer=lambda _: released.wait(60) and 201) as (url, taken),
        sinks_for(frame_log=log, sids=SidsSettings(url, "N0CALL", 0, 0)) as sinks,
    ):
        for number in range(20):
            sinks.send(VHF, record(bytes([number]), "usp", utc_ns=10**18, norad=1))
        wait_until(lambda: log.read_text().count("\n") == 20)
        assert not taken
        released.set()
        tally(sinks, delivered=20)
