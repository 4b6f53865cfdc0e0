import os
import re
import signal
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from processes import PATIENCE, start, wait_until

from pfdemod import DataError
from pfdemod.tools.children import Children

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds children through /proc")


def children_of(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@needs_proc
def test_the_demo_beats_the_linear_receiver_and_cleans_up():
    with start("demo", "--seconds", 3) as demo:
        url = wait_until(lambda: re.search(r"http://\S+/", demo.output))[0]
        children = children_of(demo)
        get = build_opener(ProxyHandler({})).open
        wait_until(lambda: b'pfdemod_p_star_ratio{source="tcp' in get(url + "metrics").read())
        assert demo.wait(PATIENCE) == 0
        rows = re.findall(r"(\S+) +locked +\S+ +([\d.]+) +([\d.]+)% +([\d.]+)% +([\d.]+)%", demo.output)
    assert [row[0] for row in rows] == ["co-channel", "ook", "tone"]
    for p_star, ours, best, linear in (map(float, row[1:]) for row in rows):
        assert 0.5 * best < ours < linear / 5
        assert 100 * (1 - p_star) == pytest.approx(ours, abs=2)
    assert len(children) == 3
    assert not any(map(is_running, children))


@needs_proc
@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_child_outlives_an_interrupted_demo(how, status):
    with start("demo") as demo:
        wait_until(lambda: "http://" in demo.output)
        children = children_of(demo)
        os.kill(demo.pid, how)
        assert demo.wait(PATIENCE) == status
        assert "Traceback" not in demo.log
    assert len(children) == 3
    wait_until(lambda: not any(map(is_running, children)))


def test_a_failed_child_is_reported_with_its_last_words():
    with Children() as children:
        children.start("gen", "--channel", "nonsense")
        with pytest.raises(DataError, match=r"(?s)`pfdemod gen` ended with status 2.*nonsense"):
            wait_until(children.check)
