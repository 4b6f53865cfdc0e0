import pytest

from pfdemod.daemon.service.logs import events
from pfdemod.daemon.sinks import courier


@pytest.fixture(autouse=True)
def quick_and_outspoken(monkeypatch):
    """The log's rate limit would carry over from one test to the next."""
    monkeypatch.setattr(events, "filters", [])
    monkeypatch.setattr(courier, "FIRST_PAUSE_SECONDS", 0.02)
    monkeypatch.setattr(courier, "IDLE_SECONDS", 0.05)
