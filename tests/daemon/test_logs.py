import logging

from pfdemod.daemon.service import logs


def test_a_flood_is_cut_to_a_burst_and_the_rest_is_counted(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(logs.time, "monotonic", lambda: now[0])
    limit = logs.RateLimit()

    def passed(text):
        record = logging.makeLogRecord({"msg": text})
        return record.getMessage() if limit.filter(record) else None

    assert [passed("same") for _ in range(3)] == ["same", None, None]
    assert sum(passed(f"line {n}") is not None for n in range(100)) == logs.BURST_LINES - 1
    now[0] += logs.REPEAT_SECONDS
    assert passed("same") == f"same (lines left out before this one: {101 - logs.BURST_LINES})"
