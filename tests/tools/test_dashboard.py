import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright
from processes import PATIENCE, free_endpoint, free_port, run, start, wait_until
from prometheus_client.parser import text_string_to_metric_families
from scripted_daemon import GDV, LOCKED, MARKUP, NONSENSE, ScriptedDaemon

from pfdemod.tools.dashboard.history import POINTS, History
from pfdemod.tools.watch.streams import Stream

ALERTS = Path(__file__).parents[2] / "examples/prometheus/alerts.yml"
STREAMS = {"north": LOCKED, "camera": GDV, MARKUP: LOCKED, "odd": NONSENSE}
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Debian's prometheus")
expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def dashboard(*arguments, port=0, **options):
    with start("dashboard", "--port", port, *arguments, **options) as process:
        process.wait_for_log("ready")
        yield re.search(r"http://\S+/", process.log)[0]
        assert process.stop() == 0
        assert "Traceback" not in process.log


def get(url, **headers):
    with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=PATIENCE) as response:
        return response.read().decode()


def metric(url, name, **labels):
    families = text_string_to_metric_families(get(url + "metrics"))
    samples = (sample for family in families for sample in family.samples)
    return next((s.value for s in samples if s.name == name and labels.items() <= s.labels.items()), None)


@pytest.fixture(scope="module")
def served():
    with (
        ScriptedDaemon(STREAMS) as first,
        ScriptedDaemon({"south": LOCKED}) as second,
        dashboard("--input", first.endpoint, "--input", second.endpoint) as url,
    ):
        wait_until(lambda: len(json.loads(get(url + "api/streams"))["streams"]) == 5)
        yield url


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        yield browser.new_page()
        browser.close()


def test_metrics_carry_the_stats(served):
    assert metric(served, "pfdemod_cleaned_seconds_total", stream="north", kind="tone") == 12.5
    assert metric(served, "pfdemod_snr_decibels", stream="north") == 14.2
    assert metric(served, "pfdemod_p_star_ratio", stream=MARKUP) == 0.9871
    assert metric(served, "pfdemod_daemon_up") == 1
    assert metric(served, "pfdemod_daemon_output_overruns_total") == 4
    assert metric(served, "pfdemod_symbols_total", stream="south") == 1_234_567
    assert metric(served, "pfdemod_state", stream="north", state="locked") == 1
    assert metric(served, "pfdemod_state", stream="north", state="stalled") == 0
    assert metric(served, "pfdemod_level_decibels", stream="north", channel="1") == -3.2
    assert metric(served, "pfdemod_gdv_score", stream="camera", label="<b>smooth</b>") == 0.7
    assert metric(served, "pfdemod_p_star_ratio", stream="odd") is None


@needs_promtool
def test_promtool_accepts_the_metrics(served):
    subprocess.run(["promtool", "check", "metrics"], input=get(served + "metrics"), text=True, check=True)


@needs_promtool
def test_alert_rules_fire_and_name_real_metrics(served):
    subprocess.run(["promtool", "check", "rules", ALERTS], check=True)
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True)
    for name in re.findall(r"pfdemod_\w+", ALERTS.read_text()):
        assert metric(served, name) is not None, name


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [("api/stream?name=nobody", {}, 404), ("server.py", {}, 404), ("", {"Host": "other.example"}, 403)],
)
def test_refusals(served, path, headers, status):
    with pytest.raises(HTTPError) as refusal:
        get(served + path, **headers)
    assert refusal.value.code == status


def test_serving_the_network_takes_a_flag():
    done = run("dashboard", "--host", "0.0.0.0", "--port", 0, "--input", free_endpoint())
    assert done.returncode == 2
    assert "--insecure" in done.stderr


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = run("dashboard", "--port", port, "--input", free_endpoint())
    assert done.returncode == 2
    assert f"port {port}: Address already in use" in done.stderr


def test_it_tells_systemd_that_it_is_ready_and_alive():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        address = f"pfdemod-test-{os.getpid()}"
        systemd.bind("\0" + address)
        systemd.settimeout(PATIENCE)
        environment = {"NOTIFY_SOCKET": "@" + address, "WATCHDOG_USEC": "2000000"}
        with dashboard("--input", free_endpoint(), env=environment):
            assert b"READY=1" in systemd.recv(4096)
            wait_until(lambda: b"WATCHDOG=1" in systemd.recv(4096))


def test_the_page_draws_goes_stale_and_recovers(page):
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    endpoint, port = free_endpoint(), free_port()
    north, camera = (
        page.locator("article", has=page.get_by_text(name, exact=True)) for name in ("north", "camera")
    )

    with ScriptedDaemon(STREAMS, endpoint) as daemon:
        with dashboard("--input", endpoint, port=port) as url:
            wait_until(lambda: len(json.loads(get(url + "api/streams"))["streams"]) == 4)
            assert not daemon.picture_wanted
            page.goto(url)
            expect(north.locator(".headline strong")).to_have_text("0.9871")
            expect(north.locator(".field .point")).to_have_count(50)
            expect(north.locator(".field .contourlevel path")).to_have_count(1)
            expect(north.locator(".history .js-line").first).to_be_attached()
            expect(north.locator(".hint")).to_have_text("try <i>cu8</i> Removed: tone at 1576 Hz.")
            expect(camera.locator(".headline strong")).to_have_text("<b>smooth</b>")
            expect(page.locator("h2").first).to_have_text(MARKUP)
            assert page.locator("main img, main b").count() == 0

            page.get_by_role("row", name="odd").get_by_role("checkbox").check()
            expect(page.locator("article")).to_have_count(4)
            light = page.evaluate("getComputedStyle(document.body).backgroundColor")
            page.emulate_media(color_scheme="dark")
            expect(page.locator("body")).not_to_have_css("background-color", light)

            del daemon.streams["north"]
            expect(north.locator(".state")).to_contain_text("stale")
            assert metric(url, "pfdemod_stream_up", stream="north") == 0
            assert metric(url, "pfdemod_p_star_ratio", stream="north") is None
            assert problems == []

        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        expect(camera.locator(".state")).to_contain_text("stale")
        daemon.streams["north"] = LOCKED
        with dashboard("--input", endpoint, port=port):
            expect(north.locator(".state")).to_have_text("locked")
            expect(page.get_by_role("alert")).to_be_hidden()
            wait_until(lambda: page.wait_for_timeout(50) or daemon.picture_wanted)
            page.close()
            wait_until(lambda: not daemon.picture_wanted)
    assert all(request.startswith((url, "blob:", "data:")) for request in requests)


def test_history_is_bounded_and_breaks_at_a_silence():
    history = History()
    for now in [*(tick / 4 for tick in range(8 * POINTS)), 2 * POINTS + 60]:
        history.add(Stream("", "a", LOCKED, now))
    series = history.series(2 * POINTS + 61)
    assert len(series["age"]) == POINTS
    assert series["age"][-4:] == [63, 62, 62, 1]
    assert series["p_star"][-3:] == [0.9871, None, 0.9871]
