import os
import re
import signal
import socket
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from processes import PATIENCE, free_port, run, start, wait_until
from rich.console import Console

from pfdemod import DataError
from pfdemod.protocols.messages import decode, encode
from pfdemod.tools.children import Children
from pfdemod.tools.demo.radio import RadioScore
from pfdemod.tools.generator.bursts import burst_bits
from pfdemod.tools.generator.frames import numbered_frame

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds children through /proc")


def children_of(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@needs_proc
def test_the_demo_beats_the_linear_receiver_gets_jammed_frames_and_cleans_up():
    port = free_port()
    with start("demo", "--seconds", 5, "--port", port) as demo:
        url = wait_until(lambda: re.search(r"http://\S+/", demo.output))[0]
        assert url == f"http://127.0.0.1:{port}/"
        children = children_of(demo)
        get = build_opener(ProxyHandler({})).open
        wait_until(lambda: b'pfdemod_p_star_ratio{source="tcp' in get(url + "metrics").read())
        assert demo.wait(PATIENCE) == 0
        shown = demo.output
    rows = re.findall(r"(\S+) +locked +\S+ +([\d.]+) +([\d.]+)% +([\d.]+)% +([\d.]+)%", shown)
    assert [row[0] for row in rows] == ["co-channel", "ook", "tone"]
    for p_star, ours, best, linear in (map(float, row[1:]) for row in rows):
        assert 0.5 * best < ours < linear / 5
        assert 100 * (1 - p_star) == pytest.approx(ours, abs=2)
    assert len(children) == 7
    assert not any(map(is_running, children))
    sent, received = map(int, re.search(r"sent +(\d+)\s+frames received +(\d+), and 0 false", shown).groups())
    assert sent >= received >= max(1, 0.8 * sent - 1)
    assert re.search(r"last frame +N0CALL>CQ:pfdemod test frame \d+", shown)
    *alone, together = map(
        int, re.search(r"roof +(\d+) .*\s+garden +(\d+) .*\s+together +(\d+)", shown).groups()
    )
    assert together > 2 * sum(alone)
    assert re.search(r"removed +\w", shown)


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = run("demo", "--port", port)
    assert done.returncode == 2
    assert f"port {port}: Address already in use" in done.stderr


def test_the_radio_counts_only_frames_that_were_sent():
    def shown(*messages):
        for kind, header, *payload in messages:
            score.add(decode(encode(kind, "radio", header, *payload)))
        console = Console(width=100)
        with console.capture() as captured:
            console.print(score.panel())
        return " ".join(captured.get().split())

    score = RadioScore(seed=0)
    assert "removed - frames sent 0 frames received 0, and 0 false last frame -" in shown()
    three = sum(map(len, burst_bits(([numbered_frame(n)] for n in (1, 2, 3)), scrambled=True)))
    text = shown(
        ("decisions", {"input_index": 40 * three, "count": 8}, b"\0"),
        ("stats", {"carrier": 900.2, "baud": None, "interference": ["impulses", "tone at 5 Hz"]}),
        *(("packets", {}, numbered_frame(number)) for number in (1, 99, 3)),
    )
    assert text.endswith(
        "signal carrier +900 Hz removed impulses, tone at 5 Hz frames sent 3 frames received 2, and 1 false "
        "last frame N0CALL>CQ:pfdemod test frame 3"
    )


@needs_proc
@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_child_outlives_an_interrupted_demo(how, status):
    with start("demo") as demo:
        wait_until(lambda: "http://" in demo.output)
        children = children_of(demo)
        os.kill(demo.pid, how)
        assert demo.wait(PATIENCE) == status
        assert "Traceback" not in demo.log
    assert len(children) == 7
    wait_until(lambda: not any(map(is_running, children)))


def test_a_failed_child_is_reported_with_its_last_words():
    with Children() as children:
        children.start("gen", "--channel", "nonsense")
        with pytest.raises(DataError, match=r"(?s)`pfdemod gen` ended with status 2.*nonsense"):
            wait_until(children.check)
